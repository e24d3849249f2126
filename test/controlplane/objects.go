// Package controlplane is an OpenShift control plane as the API server's operator finds it, for tests and the demo.
package controlplane

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
)

// The release that upstream's Deployment names, and the one after it.
const (
	Version             = "4.22.0"
	Image               = "registry.example.com/openshift-apiserver:4.22.0"
	CheckEndpointsImage = "registry.example.com/cluster-kube-apiserver-operator:4.22.0"
	NextVersion         = "4.22.1"
	NextImage           = "registry.example.com/openshift-apiserver:4.22.1"
)

// Confidential is part of every Secret's data, so that a leak can be searched for.
const Confidential = "do-not-show"

// Meta names an object.
func Meta(key client.ObjectKey) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}
}

// Cluster is the key of the OpenShiftAPIServer and of the config objects.
var Cluster = client.ObjectKey{Name: apiserver.ResourceName}

// Objects returns a cluster with three control-plane Nodes, whose upstream operator has been stopped for good.
func Objects() []client.Object {
	both := []configv1.ClusterVersionCapability{configv1.ClusterVersionCapabilityBuild, configv1.ClusterVersionCapabilityDeploymentConfig}
	gates := func(version string) configv1.FeatureGateDetails {
		return configv1.FeatureGateDetails{Version: version, Enabled: []configv1.FeatureGateAttributes{{Name: "RouteExternalCertificate"}}}
	}
	return []client.Object{
		&operatorv1.OpenShiftAPIServer{
			ObjectMeta: Meta(Cluster),
			Spec:       operatorv1.OpenShiftAPIServerSpec{OperatorSpec: operatorv1.OperatorSpec{ManagementState: operatorv1.Managed}},
		},
		&configv1.ClusterVersion{
			ObjectMeta: metav1.ObjectMeta{Name: apiserver.ClusterVersionName},
			Spec:       configv1.ClusterVersionSpec{ClusterID: "0b9c1d52-7e34-4f6a-8a21-5c3d9e7f1a40", Overrides: []configv1.ComponentOverride{Override()}},
			Status: configv1.ClusterVersionStatus{
				Desired: configv1.Release{Version: Version}, AvailableUpdates: []configv1.Release{},
				Capabilities: configv1.ClusterVersionCapabilitiesStatus{KnownCapabilities: both, EnabledCapabilities: both},
			},
		},
		Infrastructure(configv1.HighlyAvailableTopologyMode),
		&configv1.FeatureGate{ObjectMeta: Meta(Cluster), Status: configv1.FeatureGateStatus{FeatureGates: []configv1.FeatureGateDetails{gates(Version), gates(NextVersion)}}},
		&configv1.APIServer{ObjectMeta: Meta(Cluster)},
		&configv1.Image{ObjectMeta: Meta(Cluster)},
		&configv1.Ingress{ObjectMeta: Meta(Cluster), Spec: configv1.IngressSpec{Domain: "apps.example.com"}},
		&configv1.Project{ObjectMeta: Meta(Cluster)},
		&configv1.Proxy{ObjectMeta: Meta(Cluster)},
		Upstream(0), Node(0), Node(1), Node(2),
		ConfigMap(apiserver.EtcdEndpoints, "member", "10.0.0.3"),
		ConfigMap(apiserver.EtcdCASource, "ca-bundle.crt", "the etcd CA"),
		ConfigMap(apiserver.RegistryCAs, "image-registry.openshift-image-registry.svc..5000", "the service CA"),
		Secret(apiserver.EtcdClientSource, corev1.TLSPrivateKeyKey, "first"),
	}
}

// Override stops the cluster-version operator from restoring upstream's Deployment.
func Override() configv1.ComponentOverride {
	return configv1.ComponentOverride{Kind: "Deployment", Group: "apps", Namespace: apiserver.UpstreamName, Name: apiserver.UpstreamName, Unmanaged: true}
}

// Infrastructure returns that of a cluster with a topology.
func Infrastructure(topology configv1.TopologyMode) *configv1.Infrastructure {
	return &configv1.Infrastructure{ObjectMeta: Meta(Cluster), Status: configv1.InfrastructureStatus{
		ControlPlaneTopology: topology, InfrastructureTopology: configv1.HighlyAvailableTopologyMode,
	}}
}

// Upstream returns the Deployment of the operator that Keelson replaces.
func Upstream(replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": apiserver.UpstreamName}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: apiserver.UpstreamName, Name: apiserver.UpstreamName},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: apiserver.UpstreamName, Image: "registry.example.com/operator:4.22.0",
				Env: []corev1.EnvVar{
					{Name: "IMAGE", Value: Image}, {Name: "KUBE_APISERVER_OPERATOR_IMAGE", Value: CheckEndpointsImage}, {Name: "OPERATOR_IMAGE_VERSION", Value: Version},
				},
			}}}},
		},
	}
}

// Node returns a control-plane Node.
func Node(number int) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("master-", number), Labels: apiserver.ControlPlaneSelector()}}
}

// ConfigMap returns one with a single key.
func ConfigMap(key client.ObjectKey, name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: Meta(key), Data: map[string]string{name: value}}
}

// Secret returns one with a single key.
func Secret(key client.ObjectKey, name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Meta(key), Data: map[string][]byte{name: []byte(value + " " + Confidential)}}
}

// ServingCert returns what the service CA operator makes once the Service exists.
func ServingCert() *corev1.Secret {
	return Secret(apiserver.Own(apiserver.ServingCertName), corev1.TLSPrivateKeyKey, "serving")
}

// Bootstrapped returns the installer's word that the control plane is up.
func Bootstrapped() *corev1.ConfigMap { return ConfigMap(apiserver.Bootstrap, "status", "complete") }

// EncryptionKeys returns the Secret that upstream's key controller leaves, with one provider: aescbc, aesgcm or kms.
func EncryptionKeys(provider string) *corev1.Secret {
	return Secret(apiserver.EncryptionSource, apiserver.EncryptionName,
		fmt.Sprintf(`{"resources": [{"resources": ["routes.route.openshift.io"], "providers": [{%q: {}}, {"identity": {}}]}]} #`, provider))
}
