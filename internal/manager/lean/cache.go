package lean

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// pageSize keeps a response near a megabyte.
const pageSize = 200

// NewCache returns a cache that keeps no managed fields, shares what is equal, and lists page by page.
// It builds on options.NewInformer, which must be set.
func NewCache(config *rest.Config, options cache.Options) (cache.Cache, error) {
	newInformer := options.NewInformer
	options.HTTPClient, options.DefaultTransform = nil, Share
	options.NewInformer = func(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		return newInformer(paged(toolscache.ToListerWatcherWithContext(source)), example, resync, indexers)
	}
	return cache.New(Config(config), options)
}

// paged is for an API server that cannot stream a first list. Asked for any version, it would ignore the limit and send everything at once.
func paged(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		WatchFuncWithContext: source.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
			options.Limit = min(options.Limit, pageSize)
			page, err := source.ListWithContext(ctx, options)
			if err == nil {
				_, err = Share(page)
			}
			return page, err
		},
	}
}
