package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EdgeApplication is a set of manifests, and how their workloads differ at each site.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=eapp
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type EdgeApplication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EdgeApplicationSpec   `json:"spec"`
	Status EdgeApplicationStatus `json:"status,omitempty"`
}

// EdgeApplicationSpec says what to run, and where.
type EdgeApplicationSpec struct {
	WorkloadTemplate ResourceTemplate `json:"workloadTemplate,omitempty"`
	WorkloadScope    WorkloadScope    `json:"workloadScope"`
}

// ResourceTemplate holds the application's objects.
type ResourceTemplate struct {
	// Manifests are applied in order. A workload is copied for each target; any other object is made once.
	// +kubebuilder:validation:items:XPreserveUnknownFields
	Manifests []runtime.RawExtension `json:"manifests,omitempty"`
}

// WorkloadScope lists the targets. Each gets its own copy of every workload.
type WorkloadScope struct {
	TargetNodeGroups []TargetNodeGroup `json:"targetNodeGroups,omitempty"`
	TargetNodeLabels []TargetNodeLabel `json:"targetNodeLabels,omitempty"`
}

// TargetNodeGroup places a copy on the members of a NodeGroup.
type TargetNodeGroup struct {
	// Name is the NodeGroup's.
	Name       string     `json:"name"`
	Overriders Overriders `json:"overriders,omitempty"`
}

// TargetNodeLabel places a copy on the nodes that a selector matches.
type TargetNodeLabel struct {
	LabelSelector metav1.LabelSelector `json:"labelSelector,omitempty"`
	Overriders    Overriders           `json:"overriders,omitempty"`
}

// EdgeApplicationStatus says how far the generated objects are.
type EdgeApplicationStatus struct {
	Summary `json:",inline"`
	// WorkloadStatus has an entry for each generated object, by ordinal and then name.
	WorkloadStatus []ManifestStatus `json:"workloadStatus,omitempty"`
}

// ManifestStatus is the state of one generated object.
type ManifestStatus struct {
	Identifier ResourceIdentifier `json:"identifier"`
	Condition  ManifestCondition  `json:"conditions,omitempty"`
}

// ManifestCondition is Available once an object is as rendered, and ready.
// +kubebuilder:validation:Enum=Processing;Available
type ManifestCondition string

// The states of a generated object.
const (
	Processing ManifestCondition = "Processing"
	Available  ManifestCondition = "Available"
)

// ResourceIdentifier names a generated object.
type ResourceIdentifier struct {
	// Ordinal is the index of its manifest.
	// +kubebuilder:validation:Minimum=0
	Ordinal int    `json:"ordinal"`
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind,omitempty"`
	// Resource is never filled.
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// EdgeApplicationList is a list of EdgeApplications.
// +kubebuilder:object:root=true
type EdgeApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EdgeApplication `json:"items"`
}
