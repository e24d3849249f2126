// Package maistra holds the fields of OpenShift Service Mesh 2's kinds that Keelson
// reads or sets. They are written by server-side apply, which leaves all others alone.
//
// +kubebuilder:object:generate=true
package maistra

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The groups and versions.
var (
	V1         = schema.GroupVersion{Group: "maistra.io", Version: "v1"}
	V2         = schema.GroupVersion{Group: "maistra.io", Version: "v2"}
	Federation = schema.GroupVersion{Group: "federation.maistra.io", Version: "v1"}
)

// Names that the operator fixes.
const (
	RollName        = "default"
	ClusterWide     = "ClusterWide"
	MemberOfLabel   = "maistra.io/member-of"
	IngressForLabel = "federation.maistra.io/ingress-for"
	EgressForLabel  = "federation.maistra.io/egress-for"
	// RootCertConfigMap holds a control plane's root certificate under RootCertKey.
	RootCertConfigMap = "istio-ca-root-cert"
	RootCertKey       = "root-cert.pem"
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(V2, &ServiceMeshControlPlane{}, &ServiceMeshControlPlaneList{})
	scheme.AddKnownTypes(V1, &ServiceMeshMemberRoll{}, &ServiceMeshMemberRollList{})
	scheme.AddKnownTypes(Federation, &ServiceMeshPeer{}, &ServiceMeshPeerList{},
		&ExportedServiceSet{}, &ExportedServiceSetList{}, &ImportedServiceSet{}, &ImportedServiceSetList{})
	for _, version := range []schema.GroupVersion{V1, V2, Federation} {
		metav1.AddToGroupVersion(scheme, version)
	}
	return nil
}
