package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Labels, annotations and the finalizer.
const (
	// AllowedLabel, set to "true" on a namespace, lets Keelson act on the Meshes in it.
	AllowedLabel = "mesh.keelson.dev/allowed"
	// DiscoveryLabel, set to "true", marks a Mesh as a read-only mirror.
	DiscoveryLabel = "mesh.open-cluster-management.io/discovery"
	// MirrorOfAnnotation names the control plane that a mirror shows.
	MirrorOfAnnotation = "mesh.keelson.dev/mirror-of"
	// OwnerNamespaceLabel and OwnerNameLabel name the Mesh that an object was written for.
	OwnerNamespaceLabel = "mesh.keelson.dev/owner-namespace"
	OwnerNameLabel      = "mesh.keelson.dev/owner-name"
	// AdoptedAnnotation marks an object that a Mesh manages but did not create, and so outlives it.
	AdoptedAnnotation = "mesh.keelson.dev/adopted"
	// Finalizer holds a Mesh until its objects are gone.
	Finalizer = "mesh.open-cluster-management.io/mesh-resources-cleanup"
)

// The values of meshProvider. The two Istio ones mean the same.
const (
	ProviderOpenShift      = "Openshift Service Mesh"
	ProviderUpstreamIstio  = "Upstream Istio"
	ProviderCommunityIstio = "Community Istio"
)

// Mesh is a service mesh: its operators, its control plane, its members and its peers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.controlPlane.version`
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.meshProvider`
// +kubebuilder:printcolumn:name="Peers",type=string,JSONPath=`.spec.controlPlane.peers[*].name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Mesh struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec MeshSpec `json:"spec,omitzero"`
	// +optional
	Status MeshStatus `json:"status,omitzero"`
}

// MeshList is a list of Meshes.
//
// +kubebuilder:object:root=true
type MeshList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Mesh `json:"items"`
}

// MeshSpec is the mesh that is wanted. The schema takes whatever multicluster-mesh-addon's
// took, so faults are reported in the Accepted condition.
type MeshSpec struct {
	// meshProvider is "Openshift Service Mesh", the default, or "Upstream Istio" or "Community Istio".
	MeshProvider string `json:"meshProvider,omitempty"`
	// cluster is the cluster that the Mesh is meant for. A Keelson that was given another name creates nothing.
	Cluster string `json:"cluster,omitempty"`
	// +optional
	ControlPlane ControlPlane `json:"controlPlane,omitzero"`
	// meshMemberRoll lists the member namespaces.
	MeshMemberRoll []string `json:"meshMemberRoll,omitempty"`
	// trustDomain is another place for meshConfig.trustDomain.
	TrustDomain string `json:"trustDomain,omitempty"`
	// +optional
	MeshConfig MeshConfig `json:"meshConfig,omitzero"`
	// +optional
	Operator Operator `json:"operator,omitzero"`
	// adopt lets the Mesh manage objects of the right names that exist already. They outlive it.
	Adopt bool `json:"adopt,omitempty"`
}

// ControlPlane describes the control plane.
type ControlPlane struct {
	// namespace is needed, is created if it is missing, and cannot be changed.
	// +kubebuilder:validation:XValidation:rule="size(oldSelf) == 0 || self == oldSelf",message="the control plane cannot move; create another Mesh"
	Namespace string `json:"namespace,omitempty"`
	// version is v2.Y for OpenShift Service Mesh 2, or Istio's vX.Y.Z or vX.Y-latest.
	Version string `json:"version,omitempty"`
	// profiles are the operator's presets. Istio takes one.
	Profiles []string `json:"profiles,omitempty"`
	// components lists exactly what runs. If it is empty, the profile decides.
	Components []string `json:"components,omitempty"`
	// revision names the Istio object and its revision. The default is the Mesh's name.
	Revision string `json:"revision,omitempty"`
	// peers are the meshes to federate with, on OpenShift Service Mesh 2.
	Peers []Peer `json:"peers,omitempty"`
}

// MeshConfig holds settings of the whole mesh.
type MeshConfig struct {
	// trustDomain is the domain of workloads' identities. The default is cluster.local.
	TrustDomain string `json:"trustDomain,omitempty"`
	// +optional
	ProxyConfig ProxyConfig `json:"proxyConfig,omitzero"`
}

// ProxyConfig holds settings of every proxy.
type ProxyConfig struct {
	// +optional
	AccessLogging AccessLogging `json:"accessLogging,omitzero"`
}

// AccessLogging describes the proxies' access log.
type AccessLogging struct {
	// file turns the log on, usually with /dev/stdout.
	File string `json:"file,omitempty"`
	// encoding is TEXT or JSON.
	Encoding string `json:"encoding,omitempty"`
	// format is an Envoy format string.
	Format string `json:"format,omitempty"`
}

// The values of operator.install.
const (
	InstallIfMissing = "IfMissing"
	InstallNever     = "Never"
)

// Operator says how OLM installs the mesh operator. Each default depends on the provider.
type Operator struct {
	// install is IfMissing, the default, or Never.
	Install string `json:"install,omitempty"`
	// name is the OLM package.
	Name string `json:"name,omitempty"`
	// namespace holds the Subscription.
	Namespace string `json:"namespace,omitempty"`
	// channel is the package's channel.
	Channel string `json:"channel,omitempty"`
	// source is the CatalogSource.
	Source string `json:"source,omitempty"`
	// sourceNamespace holds the CatalogSource.
	SourceNamespace string `json:"sourceNamespace,omitempty"`
	// startingCSV is the first version to install. It stays only with Manual approval.
	StartingCSV string `json:"startingCSV,omitempty"`
	// installPlanApproval is Automatic, the default, or Manual. Keelson never approves a plan.
	InstallPlanApproval string `json:"installPlanApproval,omitempty"`
}
