package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions. Those of gateways, members and peers are present only if the Mesh has any.
const (
	// ConditionReady repeats the first of the others that is false, leaving out PeersConnected.
	ConditionReady             = "Ready"
	ConditionAccepted          = "Accepted"
	ConditionOperatorInstalled = "OperatorInstalled"
	ConditionControlPlaneReady = "ControlPlaneReady"
	ConditionGatewaysReady     = "GatewaysReady"
	ConditionMembersReady      = "MembersReady"
	ConditionPeersConnected    = "PeersConnected"
)

// MeshStatus says how far the mesh has come, and what it is waiting for.
type MeshStatus struct {
	// observedGeneration is the generation that the status is about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +optional
	Readiness Readiness `json:"readiness"`
	// peers has an entry for each peer.
	Peers []PeerStatus `json:"peers,omitempty"`
	// rootCertificate is this mesh's root certificate in PEM, which its peers must be given.
	RootCertificate string `json:"rootCertificate,omitempty"`
}

// Readiness is the state of the control plane's components.
type Readiness struct {
	// components lists their names under ready, unready and pending.
	Components map[string][]string `json:"components,omitempty"`
}

// PeerStatus is the state of the link to one peer.
type PeerStatus struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
	Reason    string `json:"reason,omitempty"`
	Message   string `json:"message,omitempty"`
	// offer is what the peer's Mesh must say of this one, in its own peers.
	// +optional
	Offer PeerDetails `json:"offer,omitzero"`
}
