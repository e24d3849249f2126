package edge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
)

const ownerIndex = "owner"

// generated watches the objects that applications own, each kind from when it is first used.
type generated struct {
	mgr        ctrl.Manager
	cache      cache.Cache
	controller controller.Controller

	starting sync.Mutex
	indexed  map[schema.GroupVersionKind]bool

	mu sync.Mutex
	// seen holds the newest resourceVersion that the cache has of each watched kind.
	seen map[schema.GroupVersionKind]string
}

// empty is typed for the built-in kinds, which makes them smaller and cheaper to decode.
func (g *generated) empty(kind schema.GroupVersionKind) client.Object {
	if override.IsBuiltIn(kind.GroupKind()) {
		typed, _ := g.mgr.GetScheme().New(kind) // A version that it lacks is left to the API server to refuse.
		if object, ok := typed.(client.Object); ok {
			return object
		}
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

func (g *generated) kinds() []schema.GroupVersionKind {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.seen))
}

// ownedBy returns an application's objects of a kind. They are the cache's own, and must not be changed.
func (g *generated) ownedBy(ctx context.Context, app *v1alpha1.EdgeApplication, kind schema.GroupVersionKind) ([]client.Object, error) {
	if err := g.watch(ctx, kind); err != nil {
		return nil, fmt.Errorf("watch %s: %w", kind.GroupKind(), err)
	}
	return manager.List(ctx, g.cache, g.mgr.GetScheme(), g.empty(kind), client.InNamespace(app.Namespace), client.MatchingFields{ownerIndex: string(app.UID)})
}

func (g *generated) watch(ctx context.Context, kind schema.GroupVersionKind) error {
	if slices.Contains(g.kinds(), kind) {
		return nil
	}
	g.starting.Lock()
	defer g.starting.Unlock()
	if slices.Contains(g.kinds(), kind) {
		return nil
	}
	// An informer would retry a kind that is absent or forbidden for ever, and say so only in the log.
	if _, err := manager.List(ctx, g.mgr.GetAPIReader(), g.mgr.GetScheme(), manager.MetadataOf(kind), client.Limit(1)); err != nil {
		return err
	}
	if !g.indexed[kind] {
		if err := g.cache.IndexField(ctx, g.empty(kind), ownerIndex, func(object client.Object) []string { return []string{string(ownerOf(object))} }); err != nil {
			return err
		}
		g.indexed[kind] = true
	}
	informer, err := g.cache.GetInformer(ctx, g.empty(kind))
	if err != nil || !g.cache.WaitForCacheSync(ctx) {
		return errors.Join(err, ctx.Err())
	}
	g.see(kind, "")
	noteVersion := predicate.NewPredicateFuncs(func(object client.Object) bool {
		g.see(kind, object.GetResourceVersion())
		return true
	})
	return g.controller.Watch(&source.Informer{
		Informer:   informer,
		Handler:    handler.EnqueueRequestForOwner(g.mgr.GetScheme(), g.mgr.GetRESTMapper(), &v1alpha1.EdgeApplication{}, handler.OnlyControllerOwner()),
		Predicates: []predicate.Predicate{noteVersion, manager.OnChange(factsOf)},
	})
}

func (g *generated) see(kind schema.GroupVersionKind, version string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !isAfter(g.seen[kind], version) {
		g.seen[kind] = version
	}
}

// lacks reports whether the cache has yet to get a write.
func (g *generated) lacks(kind schema.GroupVersionKind, version string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	seen, watched := g.seen[kind]
	return watched && isAfter(version, seen)
}

func isAfter(a, b string) bool {
	order, _ := resourceversion.CompareResourceVersion(a, b) // Only "" is malformed.
	return order > 0 || a != "" && b == ""
}

func ownerOf(object client.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return owner.UID
	}
	return ""
}
