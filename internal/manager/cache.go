package manager

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/keelson-operator/keelson/internal/apply"
)

// Cache narrows what is kept of one kind. Where a controller selects
// twice, and differently, in one namespace, all of that namespace is kept.
type Cache struct {
	Object client.Object
	// Namespaces is empty for a cluster-scoped kind. metav1.NamespaceAll stands for those not named otherwise.
	Namespaces []string
	Label      labels.Selector
	Field      fields.Selector
	// Transform replaces the default, KeepOwnFields.
	Transform toolscache.TransformFunc
	// Lean is for a custom kind with thousands of objects, none of which Keelson applies. It takes no Transform.
	Lean bool
}

// Named selects one object.
func Named(name string) fields.Selector { return fields.OneTermEqualSelector("metadata.name", name) }

// KeepOwnFields drops all managed fields but the ones that apply reads.
func KeepOwnFields(object any) (any, error) {
	if accessor, ok := object.(metav1.Object); ok && accessor.GetManagedFields() != nil {
		entries := accessor.GetManagedFields()
		accessor.SetManagedFields(nil)
		if own := slices.IndexFunc(entries, apply.IsOwnEntry); own >= 0 {
			accessor.SetManagedFields([]metav1.ManagedFieldsEntry{entries[own]})
		}
	}
	return object, nil
}

// KeepAll is a Transform that keeps managed fields too.
func KeepAll(object any) (any, error) { return object, nil }

// MetadataOf returns an empty object through which only a kind's metadata is read.
func MetadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

// scopes is the union of one controller's Caches.
type scopes map[schema.GroupVersionKind]*scope

type scope struct {
	object     client.Object
	namespaced bool
	// parts holds the selectors by namespace, which is "" for a cluster-scoped kind.
	parts     map[string]cache.Config
	transform toolscache.TransformFunc
	lean      bool
}

func scopesOf(scheme *runtime.Scheme, caches []Cache) (scopes, error) {
	all := scopes{}
	for _, declared := range caches {
		kind, err := apiutil.GVKForObject(declared.Object, scheme)
		if err != nil {
			return nil, fmt.Errorf("declare a cache: %w", err)
		}
		if all[kind] == nil {
			all[kind] = &scope{object: declared.Object, namespaced: len(declared.Namespaces) > 0, parts: map[string]cache.Config{}}
		}
		all[kind].add(declared)
	}
	return all, nil
}

func (s *scope) add(declared Cache) {
	s.lean = s.lean || declared.Lean
	if declared.Transform != nil {
		s.transform = declared.Transform
	}
	namespaces := declared.Namespaces
	if !s.namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		part := cache.Config{LabelSelector: declared.Label, FieldSelector: declared.Field}
		if earlier, shared := s.parts[namespace]; shared && !reflect.DeepEqual(earlier, part) {
			part = cache.Config{}
		}
		s.parts[namespace] = part
	}
}

// options describe a cache of this scope alone.
func (s *scope) options() cache.Options {
	options := cache.Options{DefaultTransform: KeepOwnFields}
	if s.transform != nil {
		options.DefaultTransform = s.transform
	}
	if s.namespaced {
		options.DefaultNamespaces = maps.Clone(s.parts)
	} else {
		options.DefaultLabelSelector, options.DefaultFieldSelector = s.parts[""].LabelSelector, s.parts[""].FieldSelector
	}
	return options
}

func (s *scope) equal(other *scope) bool {
	return s.lean == other.lean && reflect.DeepEqual(s.parts, other.parts) && reflect.ValueOf(s.transform).Pointer() == reflect.ValueOf(other.transform).Pointer()
}
