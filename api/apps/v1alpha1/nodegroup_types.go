package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BelongingToLabel names a Node's group, and in a pod's nodeSelector the group that it runs in.
const BelongingToLabel = "apps.kubeedge.io/belonging-to"

// NodeGroup is the nodes of one site. A node belongs to at most one.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=ng
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   NodeGroupSpec   `json:"spec"`
	Status NodeGroupStatus `json:"status,omitempty"`
}

// NodeGroupSpec selects the nodes that are named, and those that match.
type NodeGroupSpec struct {
	// Nodes are selected by name.
	Nodes []string `json:"nodes,omitempty"`
	// MatchLabels selects the nodes that have all of these. If empty, it selects none.
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
	// TopologyEnabled sets each member's topology.kubernetes.io/zone to the group's name.
	TopologyEnabled bool `json:"topologyEnabled,omitempty"`
}

// NodeGroupStatus says which of the selected nodes are members.
type NodeGroupStatus struct {
	Summary `json:",inline"`
	// NodeStatuses has an entry for each selected node, by name.
	NodeStatuses []NodeStatus `json:"nodeStatuses,omitempty"`
}

// NodeStatus is the state of one selected node.
type NodeStatus struct {
	NodeName              string          `json:"nodeName"`
	ReadyStatus           ReadyStatus     `json:"readyStatus"`
	SelectionStatus       SelectionStatus `json:"selectionStatus"`
	SelectionStatusReason string          `json:"selectionStatusReason,omitempty"`
}

// ReadyStatus is Ready, NotReady or Unknown, after the node's Ready condition.
type ReadyStatus string

// The states of a node.
const (
	NodeReady    ReadyStatus = "Ready"
	NodeNotReady ReadyStatus = "NotReady"
	NodeUnknown  ReadyStatus = "Unknown"
)

// SelectionStatus is Succeeded for a member, and otherwise Failed.
type SelectionStatus string

// The outcomes of selecting a node.
const (
	SelectionSucceeded SelectionStatus = "Succeeded"
	SelectionFailed    SelectionStatus = "Failed"
)

// NodeGroupList is a list of NodeGroups.
// +kubebuilder:object:root=true
type NodeGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeGroup `json:"items"`
}
