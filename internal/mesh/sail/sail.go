// Package sail holds the fields of the Sail operator's kinds that Keelson reads or
// sets. They are written by server-side apply, which leaves all others alone.
//
// +kubebuilder:object:generate=true
package sail

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// V1 is the group and version, in OpenShift Service Mesh 3 too.
var V1 = schema.GroupVersion{Group: "sailoperator.io", Version: "v1"}

// Names that the operator, Istio or their manuals fix.
const (
	CNIName         = "default"
	CNINamespace    = "istio-cni"
	DefaultRevision = "default"
	RevisionLabel   = "istio.io/rev"
	InjectionLabel  = "istio-injection"
	DiscoveryLabel  = "istio-discovery"
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(V1, &Istio{}, &IstioList{}, &IstioCNI{}, &IstioCNIList{})
	metav1.AddToGroupVersion(scheme, V1)
	return nil
}

// Istio is a control plane. It is cluster-scoped.
//
// +kubebuilder:object:root=true
type Istio struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// IstioList is a list of them.
//
// +kubebuilder:object:root=true
type IstioList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Istio `json:"items"`
}

// IstioCNI is the network plugin that all control planes share. It is cluster-scoped.
//
// +kubebuilder:object:root=true
type IstioCNI struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// IstioCNIList is a list of them.
//
// +kubebuilder:object:root=true
type IstioCNIList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []IstioCNI `json:"items"`
}

// Spec is the spec of either kind.
type Spec struct {
	Namespace string `json:"namespace,omitempty"`
	Version   string `json:"version,omitempty"`
	Profile   string `json:"profile,omitempty"`
	Values    Values `json:"values,omitzero"`
}

// Values are an Istio's Helm values.
type Values struct {
	MeshConfig MeshConfig `json:"meshConfig,omitzero"`
	Pilot      Pilot      `json:"pilot,omitzero"`
}

// MeshConfig holds settings of the whole mesh.
type MeshConfig struct {
	TrustDomain        string                 `json:"trustDomain,omitempty"`
	AccessLogFile      string                 `json:"accessLogFile,omitempty"`
	AccessLogEncoding  string                 `json:"accessLogEncoding,omitempty"`
	AccessLogFormat    string                 `json:"accessLogFormat,omitempty"`
	DiscoverySelectors []metav1.LabelSelector `json:"discoverySelectors,omitempty"`
}

// Pilot configures istiod.
type Pilot struct {
	CNI CNI `json:"cni,omitzero"`
}

// CNI says whether pods rely on the plugin. Unset, they do on OpenShift alone.
type CNI struct {
	Enabled *bool `json:"enabled,omitempty"`
}

// Status is the status of either kind.
type Status struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ActiveRevisionName string             `json:"activeRevisionName,omitempty"`
}
