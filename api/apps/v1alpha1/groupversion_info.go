// Package v1alpha1 is KubeEdge's application API, with conditions added.
// +kubebuilder:object:generate=true
// +groupName=apps.kubeedge.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of both kinds.
var GroupVersion = schema.GroupVersion{Group: "apps.kubeedge.io", Version: "v1alpha1"}

// The kinds.
var (
	EdgeApplicationKind = GroupVersion.WithKind("EdgeApplication")
	NodeGroupKind       = GroupVersion.WithKind("NodeGroup")
)

// ReadyCondition is the one condition of both kinds.
const ReadyCondition = "Ready"

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &EdgeApplication{}, &EdgeApplicationList{}, &NodeGroup{}, &NodeGroupList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Summary is the part of a status that KubeEdge's own CRDs have no room for.
type Summary struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
