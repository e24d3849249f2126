package manager

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// View returns a cache that lasts for one run of a controller. It is for a second selection of a kind,
// which in the shared cache would widen to all of it, and for namespaces that are not known at the start.
func View(mgr ctrl.Manager, caches ...Cache) (cache.Cache, error) {
	all, err := scopesOf(mgr.GetScheme(), caches)
	if err != nil {
		return nil, err
	}
	return view(mgr, cache.Options{ByObject: all.byObject(), DefaultTransform: KeepOwnFields})
}

// Labelled is a View of the objects that have some labels, for a controller whose
// users choose the kinds and the namespaces. It watches a kind from the first GetInformer.
func Labelled(mgr ctrl.Manager, set labels.Set, transform toolscache.TransformFunc) (cache.Cache, error) {
	return view(mgr, cache.Options{DefaultLabelSelector: set.AsSelector(), DefaultTransform: transform})
}

func view(mgr ctrl.Manager, options cache.Options) (cache.Cache, error) {
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	options.ReaderFailOnMissingInformer = true
	created, err := cache.New(mgr.GetConfig(), options)
	if err != nil {
		return nil, fmt.Errorf("create a view: %w", err)
	}
	return created, mgr.Add(created)
}
