// Package v1alpha1 holds the kinds of topology.keelson.dev.
// +kubebuilder:object:generate=true
// +groupName=topology.keelson.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is this package's API.
var GroupVersion = schema.GroupVersion{Group: "topology.keelson.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PatchLibrary{}, &PatchLibraryList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
