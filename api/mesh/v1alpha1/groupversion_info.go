// Package v1alpha1 holds the Mesh kind, in the group of multicluster-mesh-addon.
//
// +kubebuilder:object:generate=true
// +groupName=mesh.open-cluster-management.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of Mesh.
var GroupVersion = schema.GroupVersion{Group: "mesh.open-cluster-management.io", Version: "v1alpha1"}

// AddToScheme registers Mesh.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Mesh{}, &MeshList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
