package maistra

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
)

// ServiceMeshPeer links the control plane beside it to another.
//
// +kubebuilder:object:root=true
type ServiceMeshPeer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              PeerSpec   `json:"spec"`
	Status            PeerStatus `json:"status,omitzero"`
}

// ServiceMeshPeerList is a list of them.
//
// +kubebuilder:object:root=true
type ServiceMeshPeerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceMeshPeer `json:"items"`
}

// PeerSpec says how to reach and recognize the peer.
type PeerSpec struct {
	Remote   Remote       `json:"remote"`
	Gateways PeerGateways `json:"gateways"`
	Security PeerSecurity `json:"security"`
}

// Remote is the peer's ingress.
type Remote struct {
	Addresses     []string `json:"addresses,omitempty"`
	DiscoveryPort int32    `json:"discoveryPort,omitempty"`
	ServicePort   int32    `json:"servicePort,omitempty"`
}

// PeerGateways are the local gateways for the peer.
type PeerGateways struct {
	Ingress corev1.LocalObjectReference `json:"ingress"`
	Egress  corev1.LocalObjectReference `json:"egress"`
}

// PeerSecurity is the peer's identity.
type PeerSecurity struct {
	TrustDomain      string    `json:"trustDomain,omitempty"`
	ClientID         string    `json:"clientID,omitempty"`
	CertificateChain Reference `json:"certificateChain,omitzero"`
}

// Reference names an object in the same namespace.
type Reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// PeerStatus is what istiod reports.
type PeerStatus struct {
	DiscoveryStatus DiscoveryStatus `json:"discoveryStatus,omitzero"`
}

// DiscoveryStatus has an entry for each istiod pod.
type DiscoveryStatus struct {
	Active   []PodDiscovery `json:"active,omitempty"`
	Inactive []PodDiscovery `json:"inactive,omitempty"`
}

// PodDiscovery is one pod's link to the peer.
type PodDiscovery struct {
	Pod   string `json:"pod"`
	Watch Watch  `json:"watch"`
}

// Watch is the outbound connection.
type Watch struct {
	Connected            bool   `json:"connected"`
	LastDisconnectStatus string `json:"lastDisconnectStatus,omitempty"`
}

// ExportedServiceSet offers services to the peer of its name.
//
// +kubebuilder:object:root=true
type ExportedServiceSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ExportSpec `json:"spec"`
}

// ExportedServiceSetList is a list of them.
//
// +kubebuilder:object:root=true
type ExportedServiceSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ExportedServiceSet `json:"items"`
}

// ExportSpec holds rules, of which the first match wins.
type ExportSpec struct {
	ExportRules []Rule `json:"exportRules,omitempty"`
}

// ImportedServiceSet takes services from the peer of its name.
//
// +kubebuilder:object:root=true
type ImportedServiceSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ImportSpec `json:"spec"`
}

// ImportedServiceSetList is a list of them.
//
// +kubebuilder:object:root=true
type ImportedServiceSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ImportedServiceSet `json:"items"`
}

// ImportSpec holds rules, of which the first match wins.
type ImportSpec struct {
	ImportRules []Rule          `json:"importRules,omitempty"`
	Locality    meshv1.Locality `json:"locality,omitzero"`
}

// Rule picks services. Only an export has a LabelSelector, and only an import the fields after it.
type Rule struct {
	Type          string         `json:"type"`
	NameSelector  *NameSelector  `json:"nameSelector,omitempty"`
	LabelSelector *LabelSelector `json:"labelSelector,omitempty"`
	ImportAsLocal bool           `json:"importAsLocal,omitempty"`
	DomainSuffix  string         `json:"domainSuffix,omitempty"`
}

// NameSelector picks services by name, and may rename them.
type NameSelector struct {
	meshv1.ServiceName `json:",inline"`
	Alias              meshv1.ServiceName `json:"alias,omitzero"`
}

// LabelSelector picks services by label.
type LabelSelector struct {
	Namespace string               `json:"namespace,omitempty"`
	Selector  metav1.LabelSelector `json:"selector"`
	Aliases   []NameSelector       `json:"aliases,omitempty"`
}
