package v1alpha1

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// Overriders say how one target's copies differ from the manifests. Rules run in list order.
type Overriders struct {
	// Replicas is set on Deployments, StatefulSets and ReplicaSets.
	Replicas            *int                   `json:"replicas,omitempty"`
	ImageOverriders     []ImageOverrider       `json:"imageOverriders,omitempty"`
	CommandOverriders   []CommandArgsOverrider `json:"commandOverriders,omitempty"`
	ArgsOverriders      []CommandArgsOverrider `json:"argsOverriders,omitempty"`
	EnvOverriders       []EnvOverrider         `json:"envOverriders,omitempty"`
	ResourcesOverriders []ResourcesOverrider   `json:"resourcesOverriders,omitempty"`
}

// Operator is what a rule does.
type Operator string

// The operators.
const (
	Add     Operator = "add"
	Remove  Operator = "remove"
	Replace Operator = "replace"
)

// ImageComponent is a part of [registry/]repository[:tag][@digest].
// +kubebuilder:validation:Enum=Registry;Repository;Tag
type ImageComponent string

// The components. Tag includes the digest.
const (
	Registry   ImageComponent = "Registry"
	Repository ImageComponent = "Repository"
	Tag        ImageComponent = "Tag"
)

// ImageOverrider changes one component of images.
type ImageOverrider struct {
	// Predicate picks one image. Without it the rule changes every container's, and a Registry rule every init container's too.
	Predicate *ImagePredicate `json:"predicate,omitempty"`
	Component ImageComponent  `json:"component"`
	// Operator add appends the value to the component.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	Value    string   `json:"value,omitempty"`
}

// ImagePredicate picks one image.
type ImagePredicate struct {
	// Path is a JSON pointer, such as /spec/template/spec/containers/0/image.
	Path string `json:"path"`
}

// CommandArgsOverrider changes a container's command or arguments.
type CommandArgsOverrider struct {
	ContainerName string `json:"containerName"`
	// Operator add appends the values, and remove deletes every element that equals one.
	// +kubebuilder:validation:Enum=add;remove
	Operator Operator `json:"operator"`
	Value    []string `json:"value,omitempty"`
}

// EnvOverrider changes a container's environment.
type EnvOverrider struct {
	ContainerName string `json:"containerName"`
	// Operator add and replace both set a variable, in its place or else at the end. Remove goes by name.
	// +kubebuilder:validation:Enum=add;remove;replace
	Operator Operator `json:"operator"`
	Value    []EnvVar `json:"value,omitempty"`
}

// EnvVar is a container's environment variable.
type EnvVar struct {
	Name      string        `json:"name"`
	Value     string        `json:"value,omitempty"`
	ValueFrom *EnvVarSource `json:"valueFrom,omitempty"`
}

// EnvVarSource says where a variable's value comes from.
type EnvVarSource struct {
	FieldRef         *corev1.ObjectFieldSelector  `json:"fieldRef,omitempty"`
	ResourceFieldRef *ResourceFieldSelector       `json:"resourceFieldRef,omitempty"`
	ConfigMapKeyRef  *corev1.ConfigMapKeySelector `json:"configMapKeyRef,omitempty"`
	SecretKeyRef     *corev1.SecretKeySelector    `json:"secretKeyRef,omitempty"`
}

// ResourceFieldSelector picks one of a container's requests or limits.
// +structType=atomic
type ResourceFieldSelector struct {
	ContainerName string   `json:"containerName,omitempty"`
	Resource      string   `json:"resource"`
	Divisor       Quantity `json:"divisor,omitempty"`
}

// ResourcesOverrider merges into a container's resources, key by key.
type ResourcesOverrider struct {
	ContainerName string               `json:"containerName"`
	Value         ResourceRequirements `json:"value"`
}

// ResourceRequirements are a container's resources.
type ResourceRequirements struct {
	Limits   map[string]Quantity `json:"limits,omitempty"`
	Requests map[string]Quantity `json:"requests,omitempty"`
	// +listType=map
	// +listMapKey=name
	Claims []corev1.ResourceClaim `json:"claims,omitempty"`
}

// Quantity is an amount, such as 500m or 2Gi.
// ---
// It is kept as text: the pattern admits values that do not parse, and one of those would fail the list of every application.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`
type Quantity string

// UnmarshalJSON takes a string or a number.
func (q *Quantity) UnmarshalJSON(raw []byte) error {
	if raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9' {
		*q = Quantity(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(q))
}
