package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// How a ClusterClass names a library. It names a handler as <handler>.<ExtensionName>.
const (
	ExtensionName            = "keelson"
	GeneratePatchesHandler   = "generate-patches"
	DiscoverVariablesHandler = "discover-variables"
	LibrarySetting           = "library"
)

// TokenSetting is a setting of the ExtensionConfig. Cluster API sends it with every call but discovery, and so shows that it may read that object.
const TokenSetting = "keelson.dev/token" //nolint:gosec // A name, not a credential.

// ReadyCondition says whether a library can be served. When it is false, its reason is that of the first finding.
const (
	ReadyCondition = "Ready"
	ReasonValid    = "Valid"
)

// The values of Operation.Op.
const (
	OpAdd     = "add"
	OpReplace = "replace"
	OpRemove  = "remove"
	OpAppend  = "append"
)

// PatchLibrary holds variables and patches that any ClusterClass can use.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=keelson
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PatchLibrary struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec cannot change, since other output would replace the machines of every Cluster that uses it.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: create a library with a new name, and move each ClusterClass to it"
	Spec PatchLibrarySpec `json:"spec"`

	// status says whether the library is valid.
	// +optional
	Status PatchLibraryStatus `json:"status,omitzero"`
}

// PatchLibrarySpec is written as in a ClusterClass of cluster.x-k8s.io/v1beta2.
type PatchLibrarySpec struct {
	// variables are all that the patches can read, beside builtin.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Variables []capiv1.ClusterClassVariable `json:"variables,omitempty"`

	// patches are applied in order.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Patches []Patch `json:"patches"`

	// Unread holds a stored spec that does not fit this type, in place of the fields above.
	Unread []byte `json:"-"`
}

// Patch is an inline patch of a ClusterClass.
type Patch struct {
	// name is unique within the library.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// description is for people.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Description string `json:"description,omitempty"`

	// enabledIf is a Go template, rendered for each selected template. The patch applies where it gives true.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	EnabledIf string `json:"enabledIf,omitempty"`

	// definitions are applied in order.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	Definitions []Definition `json:"definitions"`
}

// Definition changes the templates that it selects.
type Definition struct {
	// selector picks templates. It need not pick any of a given ClusterClass.
	// +required
	Selector capiv1.PatchSelector `json:"selector"`

	// jsonPatches are applied in order.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	JSONPatches []Operation `json:"jsonPatches"`
}

// Operation is one change.
type Operation struct {
	// op is add, replace or remove, as in RFC 6902, or append, which adds each
	// element of a list to the list at path, and creates that if it is absent.
	// +required
	// +kubebuilder:validation:Enum=add;replace;remove;append
	Op string `json:"op"`

	// path is a JSON pointer below /spec.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path"`

	// value is taken literally.
	// +optional
	Value *apiextensionsv1.JSON `json:"value,omitempty"`

	// valueFrom takes the value from a variable or a Go template.
	// +optional
	ValueFrom *capiv1.JSONPatchValue `json:"valueFrom,omitempty"`
}

// PatchLibraryStatus is the result of Keelson's checks.
type PatchLibraryStatus struct {
	// observedGeneration is the generation that was checked.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions holds Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PatchLibraryList is a list of PatchLibraries.
// +kubebuilder:object:root=true
type PatchLibraryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PatchLibrary `json:"items"`
}
