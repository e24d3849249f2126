// Package mesh decides what a Mesh needs of a cluster, in which order, and what
// it is waiting for. It is given the cluster as a World, and writes nothing.
package mesh

import (
	"reflect"
	"slices"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// AddToScheme registers Mesh and the custom kinds that it leads to.
func AddToScheme(scheme *runtime.Scheme) error {
	builder := runtime.NewSchemeBuilder(meshv1.AddToScheme, maistra.AddToScheme, sail.AddToScheme, olm.AddToScheme, olmv1.AddToScheme)
	return builder.AddToScheme(scheme)
}

// Object is a Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// World is the cluster as a decision sees it. Nothing in it is changed.
type World struct {
	// Cluster is the name that Keelson was given for the cluster, if any.
	Cluster   string
	OpenShift bool
	// Allowed holds the namespaces whose Meshes count.
	Allowed sets.Set[string]
	// Served holds the kinds that can be read and written, as KindOf names them.
	Served sets.Set[string]
	// Preview stands for an empty cluster that serves every kind, and has the members and OpenShift's operator namespace.
	Preview bool

	Meshes     []*meshv1.Mesh
	Namespaces map[string]*corev1.Namespace

	Groups        []*olmv1.OperatorGroup
	Subscriptions []*olm.Subscription
	InstallPlans  []*olm.InstallPlan
	// CSVs leaves out OLM's copies.
	CSVs []*olm.ClusterServiceVersion
	// Operators holds the Deployments that have one of the Signatures.
	Operators []*metav1.PartialObjectMetadata

	SMCPs  []*maistra.ServiceMeshControlPlane
	Rolls  []*maistra.ServiceMeshMemberRoll
	Istios []*sail.Istio
	CNIs   []*sail.IstioCNI

	// The rest need only cover the Mesh that is being decided.

	// Owned holds the objects that name it as their owner.
	Owned []Object
	// ConfigMaps holds its own root certificate and those that its peers name.
	ConfigMaps []*corev1.ConfigMap
	// Ingresses holds the Services of its federation ingresses.
	Ingresses []*corev1.Service

	memo             *roster
	ownedByName      map[string]Object
	configMapsByName map[types.NamespacedName]*corev1.ConfigMap
}

// Fork returns a copy for deciding one Mesh, beside others. They share the work of settling who gets what.
func (w *World) Fork() *World {
	w.roster()
	return new(*w)
}

// Mesh returns the one of a name, or nil.
func (w *World) Mesh(key types.NamespacedName) *meshv1.Mesh { return w.roster().meshes[key] }

func (w *World) serves(object Object) bool { return w.Preview || w.Served.Has(KindOf(object)) }

// KindOf returns an object's kind, which a typed object that was read no longer says itself.
func KindOf(object Object) string { return reflect.TypeOf(object).Elem().Name() }

// Describe returns "Kind namespace/name".
func Describe(object Object) string {
	return KindOf(object) + " " + strings.TrimPrefix(keyOf(object).String(), "/")
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// OwnerOf returns the Mesh that an object was written for, or the zero value.
// An owner reference could not cross namespaces.
func OwnerOf(object metav1.Object) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[meshv1.OwnerNamespaceLabel], Name: labels[meshv1.OwnerNameLabel]}
}

// OwnerLabels returns the labels that OwnerOf reads.
func OwnerLabels(owner types.NamespacedName) map[string]string {
	return map[string]string{meshv1.OwnerNamespaceLabel: owner.Namespace, meshv1.OwnerNameLabel: owner.Name}
}

// IsAdopted reports whether an object's Mesh found it rather than made it.
func IsAdopted(object metav1.Object) bool {
	return object.GetAnnotations()[meshv1.AdoptedAnnotation] == "true"
}

// IsMirror reports whether a Mesh only shows a control plane.
func IsMirror(m *meshv1.Mesh) bool {
	return m.Labels[meshv1.DiscoveryLabel] == "true" || m.Annotations[meshv1.MirrorOfAnnotation] != ""
}

// MayAdopt reports whether a Mesh asks for an object that no other Mesh has.
func (w *World) MayAdopt(m *meshv1.Mesh, object metav1.Object) bool {
	return m.Spec.Adopt && !w.hasOwner(object)
}

func (w *World) hasOwner(object metav1.Object) bool {
	owner := w.roster().meshes[OwnerOf(object)]
	return owner != nil && !IsMirror(owner)
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// named returns the object of a name, or nil.
func named[T metav1.Object](objects []T, namespace, name string) (none T) {
	for _, object := range objects {
		if object.GetName() == name && object.GetNamespace() == namespace {
			return object
		}
	}
	return none
}

// stored returns the owned object of want's kind and name, or nil.
func stored[T Object](w *World, want T) T {
	if w.ownedByName == nil {
		w.ownedByName = make(map[string]Object, len(w.Owned))
		for _, object := range w.Owned {
			w.ownedByName[Describe(object)] = object
		}
	}
	object, _ := w.ownedByName[Describe(want)].(T)
	return object
}

// configMap is indexed, since a preview's World holds those of every Mesh.
func (w *World) configMap(namespace, name string) *corev1.ConfigMap {
	if w.configMapsByName == nil {
		w.configMapsByName = make(map[types.NamespacedName]*corev1.ConfigMap, len(w.ConfigMaps))
		for _, configMap := range w.ConfigMaps {
			w.configMapsByName[keyOf(configMap)] = configMap
		}
	}
	return w.configMapsByName[types.NamespacedName{Namespace: namespace, Name: name}]
}

// typed fills in an object's apiVersion and kind.
func typed[T Object](version schema.GroupVersion, object T) T {
	object.GetObjectKind().SetGroupVersionKind(version.WithKind(KindOf(object)))
	return object
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
