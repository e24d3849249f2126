// Package apiserver decides what the OpenShift API server needs: its
// configuration, its Deployment and the objects around them.
package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-operator/keelson/internal/finding"
)

// The names are upstream's, so that either operator can carry on from the other.
const (
	// Namespace is the server's, and the name of its ClusterOperator.
	Namespace = "openshift-apiserver"
	// ResourceName is that of the OpenShiftAPIServer, and of each of the cluster's config objects.
	ResourceName = "cluster"
	// UpstreamName is that of the operator that Keelson replaces, and of its namespace.
	UpstreamName = "openshift-apiserver-operator"

	ConfigNamespace  = "openshift-config"
	managedNamespace = "openshift-config-managed"

	ClusterVersionName   = "version"
	DeploymentName       = "apiserver"
	ServiceName          = "api"
	ServiceAccountName   = "openshift-apiserver-sa"
	BindingName          = "system:openshift:openshift-apiserver"
	DisruptionBudgetName = "openshift-apiserver-pdb"

	ConfigName        = "config"
	ConfigKey         = "config.yaml"
	ImageImportCAName = "image-import-ca"
	TrustedCAName     = "trusted-ca-bundle"
	EtcdClientName    = "etcd-client"
	EtcdCAName        = "etcd-serving-ca"
	ServingCertName   = "serving-cert"
	AuditName         = "audit"
	EncryptionName    = "encryption-config"

	// ControlPlaneLabel, with an empty value, marks the Nodes that run the server.
	ControlPlaneLabel = "node-role.kubernetes.io/master"
)

// What other operators provide.
var (
	EtcdClientSource = types.NamespacedName{Namespace: ConfigNamespace, Name: EtcdClientName}
	EtcdCASource     = types.NamespacedName{Namespace: ConfigNamespace, Name: EtcdCAName}
	EtcdEndpoints    = types.NamespacedName{Namespace: "openshift-etcd", Name: "etcd-endpoints"}
	RegistryCAs      = types.NamespacedName{Namespace: managedNamespace, Name: "merged-trusted-image-registry-ca"}
	EncryptionSource = types.NamespacedName{Namespace: managedNamespace, Name: "encryption-config-openshift-apiserver"}
	Bootstrap        = types.NamespacedName{Namespace: "kube-system", Name: "bootstrap"}
	UpstreamLease    = types.NamespacedName{Namespace: UpstreamName, Name: UpstreamName + "-lock"}
)

// The reasons of this package's findings.
const (
	MissingInput         finding.Reason = "MissingInput"
	InvalidInput         finding.Reason = "InvalidInput"
	NoControlPlaneNodes  finding.Reason = "NoControlPlaneNodes"
	UntestedRelease      finding.Reason = "UntestedRelease"
	EncryptionNotManaged finding.Reason = "EncryptionNotManaged"
	KMSEncryption        finding.Reason = "KMSEncryption"
	RemovalRefused       finding.Reason = "RemovalRefused"
	Unmanaged            finding.Reason = "Unmanaged"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// PodSelector is the Deployment's selector, which cannot be changed.
func PodSelector() labels.Set { return labels.Set{"app": "openshift-apiserver-a", "apiserver": "true"} }

// ControlPlaneSelector picks the Nodes that run the server.
func ControlPlaneSelector() labels.Set { return labels.Set{ControlPlaneLabel: ""} }

// Own names an object in the server's namespace.
func Own(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: Namespace, Name: name}
}

func ownMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name}
}
