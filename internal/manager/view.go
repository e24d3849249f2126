package manager

import (
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// View returns a cache that lasts for one run of a controller. It is for a second selection of a kind,
// which in the controller's own cache would widen to all of it, and for namespaces that are not known at the start.
func View(mgr ctrl.Manager, caches ...Cache) (cache.Cache, error) {
	all, err := scopesOf(mgr.GetScheme(), caches)
	if err != nil {
		return nil, err
	}
	byObject := map[client.Object]cache.ByObject{}
	for _, s := range all {
		own := s.options()
		byObject[s.object] = cache.ByObject{Namespaces: own.DefaultNamespaces, Label: own.DefaultLabelSelector, Field: own.DefaultFieldSelector, Transform: own.DefaultTransform}
	}
	return view(mgr, cache.Options{ByObject: byObject, DefaultTransform: KeepOwnFields})
}

// Labelled is a View of the objects that have some labels, for a controller whose
// users choose the kinds and the namespaces. It watches a kind from the first GetInformer.
func Labelled(mgr ctrl.Manager, set labels.Set, transform toolscache.TransformFunc) (cache.Cache, error) {
	return view(mgr, cache.Options{DefaultLabelSelector: set.AsSelector(), DefaultTransform: transform})
}

func view(mgr ctrl.Manager, options cache.Options) (cache.Cache, error) {
	run, ok := mgr.(*scoped)
	if !ok {
		return nil, errors.New("a view needs the Manager that a Plan's Setup is given")
	}
	created, err := newCache(run, run.crds, options, false)
	if err != nil {
		return nil, err
	}
	return created, mgr.Add(created)
}
