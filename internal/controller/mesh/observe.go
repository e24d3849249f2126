package mesh

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// errRestarting says that a namespace has just been allowed, so that only the controller's next run can see its ConfigMaps.
var errRestarting = errors.New("the controller is about to restart")

// observer fills a World from the caches. Its objects are the caches' own, and must not be changed.
type observer struct {
	survey
	apply.Applier
	// published and given are nil until the cluster can federate. They hold what control planes publish, and peers' ConfigMaps.
	published, given cache.Cache
}

// world returns what concerns every Mesh.
func (o *observer) world(ctx context.Context) (*mesh.World, error) {
	w := &mesh.World{Cluster: o.cluster, OpenShift: o.openShift, Served: o.served}
	var namespaces []*corev1.Namespace
	err := errors.Join(
		fill(ctx, o, &w.Meshes), fill(ctx, o, &namespaces),
		fill(ctx, o, &w.Groups), fill(ctx, o, &w.Subscriptions), fill(ctx, o, &w.InstallPlans), fill(ctx, o, &w.CSVs),
		fill(ctx, o, &w.SMCPs), fill(ctx, o, &w.Rolls), fill(ctx, o, &w.Istios), fill(ctx, o, &w.CNIs))
	w.Allowed, w.Namespaces = o.allowed(namespaces), make(map[string]*corev1.Namespace, len(namespaces))
	for _, namespace := range namespaces {
		w.Namespaces[namespace.Name] = namespace
	}
	return w, err
}

// focus adds what concerns one Mesh.
func (o *observer) focus(ctx context.Context, w *mesh.World, m *meshv1.Mesh) (err error) {
	for _, kind := range o.kinds() {
		owned, err := listOf(ctx, o.Client, o.Client.Scheme(), kind, client.MatchingFields{ownerIndex: client.ObjectKeyFromObject(m).String()})
		if err != nil {
			return err
		}
		w.Owned = append(w.Owned, owned...)
	}
	plane := m.Spec.ControlPlane
	if o.published == nil || len(plane.Peers) == 0 || plane.Namespace == "" || !w.Allowed.Has(m.Namespace) {
		return nil
	}
	if !slices.Contains(o.certificateNamespaces, m.Namespace) {
		return errRestarting
	}
	scheme := o.Client.Scheme()
	roots, rootsErr := list[*corev1.ConfigMap](ctx, o.published, scheme, client.InNamespace(plane.Namespace))
	given, givenErr := list[*corev1.ConfigMap](ctx, o.given, scheme, client.InNamespace(m.Namespace))
	w.ConfigMaps = slices.Concat(roots, given)
	w.Ingresses, err = list[*corev1.Service](ctx, o.published, scheme, client.InNamespace(plane.Namespace))
	return errors.Join(rootsErr, givenErr, err)
}

// confirm reads live what the end of a teardown depends on: the caches may not yet have an object that was just made.
func (o *observer) confirm(ctx context.Context, w *mesh.World, m *meshv1.Mesh) error {
	owner, invalid := labels.ValidatedSelectorFromSet(mesh.OwnerLabels(client.ObjectKeyFromObject(m)))
	if invalid != nil {
		return nil //nolint:nilerr // No object can have such a label.
	}
	w.Owned = nil
	for _, kind := range allKinds() {
		if mesh.IsRemovable(kind) {
			owned, err := listOf(ctx, o.Live, o.Client.Scheme(), kind, client.MatchingLabelsSelector{Selector: owner})
			if ignoreNoSuchKind(err) != nil {
				return err
			}
			w.Owned = append(w.Owned, owned...)
		}
	}
	if len(w.CNIs) == 0 || len(w.Istios) > 0 {
		return nil
	}
	var err error
	w.Istios, err = list[*sail.Istio](ctx, o.Live, o.Client.Scheme())
	return ignoreNoSuchKind(err)
}

func ignoreNoSuchKind(err error) error {
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// fill lists a kind, if it is served.
func fill[T client.Object](ctx context.Context, o *observer, objects *[]T) (err error) {
	if o.serves(empty[T]()) {
		*objects, err = list[T](ctx, o.Client, o.Client.Scheme())
	}
	return err
}

func empty[T client.Object]() T {
	object, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeFor[T]().Elem()))
	return object
}

func list[T client.Object](ctx context.Context, reader client.Reader, scheme *runtime.Scheme, options ...client.ListOption) ([]T, error) {
	objects, err := listOf(ctx, reader, scheme, empty[T](), options...)
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i], _ = object.(T)
	}
	return typed, err
}

func listOf(ctx context.Context, reader client.Reader, scheme *runtime.Scheme, kind client.Object, options ...client.ListOption) ([]mesh.Object, error) {
	gvk, err := apiutil.GVKForObject(kind, scheme)
	if err != nil {
		return nil, err
	}
	made, err := scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if items, ok := made.(client.ObjectList); ok {
		err = reader.List(ctx, items, append(options, client.UnsafeDisableDeepCopy)...)
	}
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", gvk.Kind, err)
	}
	objects := make([]mesh.Object, 0, meta.LenList(made))
	err = meta.EachListItem(made, func(item runtime.Object) error {
		object, _ := item.(mesh.Object)
		objects = append(objects, object)
		return nil
	})
	return objects, err
}
