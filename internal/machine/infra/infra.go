// Package infra holds a provider's objects without knowing the provider. Spec
// and status stay as the API server sent them, so the cache is small and a
// field that Keelson does not know is never lost.
package infra

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Group is the API group of every provider's kinds.
const Group = "infrastructure.cluster.x-k8s.io"

// Object is an InfraMachine, InfraMachineTemplate or InfraCluster.
type Object interface {
	metav1.Object
	runtime.Object
	Content() *Body
}

// Body is everything but the metadata.
type Body struct {
	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

// Content gives access to the body.
func (b *Body) Content() *Body { return b }

// Condition returns the status of a condition, or "". Providers on the v1beta1
// contract may keep it under status.v1beta2.
func (b *Body) Condition(conditionType string) metav1.ConditionStatus {
	type conditions struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	status := jsondoc.Lenient[struct {
		conditions
		V1Beta2 conditions `json:"v1beta2"`
	}](b.Status)
	return condition.Status(slices.Concat(status.Conditions, status.V1Beta2.Conditions), conditionType)
}

// Template is the spec of an InfraMachineTemplate.
type Template struct {
	Template TemplateResource `json:"template"`
}

// TemplateResource is what a template stamps out.
type TemplateResource struct {
	Spec json.RawMessage `json:"spec"`
}

// TemplateSpec returns the InfraMachine spec inside a template.
func TemplateSpec(template Object) json.RawMessage {
	return jsondoc.Lenient[Template](template.Content().Spec).Template.Spec
}

// ObjectList is a list of one Kind.
type ObjectList interface {
	metav1.ListInterface
	runtime.Object
	Objects() []Object
}

// Kind is one of a provider's kinds.
type Kind struct {
	schema.GroupVersionKind
	New     func() Object
	NewList func() ObjectList
}

// Kinds are the three kinds that every provider has.
type Kinds struct {
	Machine, Template, Cluster Kind
	// Identity is a fourth, through which some providers' InfraClusters get their credentials.
	Identity *Kind
}

// All lists the kinds.
func (k Kinds) All() []Kind {
	all := []Kind{k.Machine, k.Template, k.Cluster}
	if k.Identity != nil {
		all = append(all, *k.Identity)
	}
	return all
}

// AddToScheme registers the kinds.
func (k Kinds) AddToScheme(scheme *runtime.Scheme) {
	for _, kind := range k.All() {
		scheme.AddKnownTypeWithName(kind.GroupVersionKind, kind.New())
		scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), kind.NewList())
		metav1.AddToGroupVersion(scheme, kind.GroupVersion())
	}
}

// KindsOf declares <prefix>Machine, <prefix>MachineTemplate and <prefix>Cluster.
// A scheme needs a Go type for each kind; P, the adapter's own type, makes them distinct.
func KindsOf[P any](prefix, version string) Kinds {
	gv := schema.GroupVersion{Group: Group, Version: version}
	return Kinds{
		Machine:  kindOf[machineOf[P]](gv.WithKind(prefix + "Machine")),
		Template: kindOf[templateOf[P]](gv.WithKind(prefix + "MachineTemplate")),
		Cluster:  kindOf[clusterOf[P]](gv.WithKind(prefix + "Cluster")),
	}
}

// KindsWithIdentity is KindsOf, and <prefix>ClusterIdentity.
func KindsWithIdentity[P any](prefix, version string) Kinds {
	kinds := KindsOf[P](prefix, version)
	kinds.Identity = new(kindOf[identityOf[P]](kinds.Cluster.GroupVersion().WithKind(prefix + "ClusterIdentity")))
	return kinds
}

type (
	identityOf[P any] struct{}
	machineOf[P any]  struct{}
	templateOf[P any] struct{}
	clusterOf[P any]  struct{}
)

func kindOf[K any](gvk schema.GroupVersionKind) Kind {
	typeMeta := metav1.TypeMeta{APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind}
	return Kind{
		GroupVersionKind: gvk,
		New:              func() Object { return &object[K]{TypeMeta: typeMeta} },
		NewList:          func() ObjectList { return &list[K]{} },
	}
}

type object[K any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Body              `json:",inline"`
}

func (o *object[K]) DeepCopyObject() runtime.Object { return o.clone() }

func (o *object[K]) clone() *object[K] {
	return &object[K]{o.TypeMeta, *o.DeepCopy(), Body{slices.Clone(o.Spec), slices.Clone(o.Status)}}
}

type list[K any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []object[K] `json:"items"`
}

func (l *list[K]) DeepCopyObject() runtime.Object {
	clone := &list[K]{l.TypeMeta, *l.DeepCopy(), make([]object[K], len(l.Items))}
	for i := range l.Items {
		clone.Items[i] = *l.Items[i].clone()
	}
	return clone
}

func (l *list[K]) Objects() []Object {
	objects := make([]Object, len(l.Items))
	for i := range l.Items {
		objects[i] = &l.Items[i]
	}
	return objects
}
