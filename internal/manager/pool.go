package manager

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager/lean"
)

// pool holds a cache for each kind and scope. Controllers share one only where they
// declare the same, so none of them waits for a permission that only another needs.
type pool struct {
	mgr    ctrl.Manager
	caches map[schema.GroupVersionKind][]*pooled
	crds   crdChanges
}

func newPool(mgr ctrl.Manager) *pool {
	return &pool{mgr: mgr, caches: map[schema.GroupVersionKind][]*pooled{}}
}

// managerFor returns the Manager as a controller with these scopes sees it.
func (p *pool) managerFor(all scopes) (narrowed, error) {
	routed, err := p.route(all)
	if err != nil {
		return narrowed{}, err
	}
	c, err := client.New(p.mgr.GetConfig(), client.Options{
		HTTPClient: p.mgr.GetHTTPClient(), Scheme: p.mgr.GetScheme(), Mapper: p.mgr.GetRESTMapper(), FieldOwner: apply.FieldOwner,
		Cache: &client.CacheOptions{Reader: routed, Unstructured: true},
	})
	return narrowed{p.mgr, routed, c, &p.crds}, err
}

func (p *pool) route(all scopes) (cache.Cache, error) {
	routed := router{Cache: p.mgr.GetCache(), scheme: p.mgr.GetScheme(), kinds: map[schema.GroupVersionKind]cache.Cache{}}
	for kind, wanted := range all {
		found, err := p.cacheOf(kind, wanted)
		if err != nil {
			return nil, err
		}
		routed.kinds[kind] = found
	}
	return routed, nil
}

func (p *pool) cacheOf(kind schema.GroupVersionKind, wanted *scope) (cache.Cache, error) {
	for _, existing := range p.caches[kind] {
		if existing.scope.equal(wanted) {
			return existing, nil
		}
	}
	created, err := newCache(p.mgr, &p.crds, wanted.options(), wanted.lean)
	if err != nil {
		return nil, err
	}
	added := &pooled{Cache: created, scope: wanted, indexed: map[string]bool{}}
	p.caches[kind] = append(p.caches[kind], added)
	return added, p.mgr.Add(added)
}

func newCache(mgr ctrl.Manager, crds *crdChanges, options cache.Options, isLean bool) (cache.Cache, error) {
	config := mgr.GetConfig()
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	options.ReaderFailOnMissingInformer = true
	if isLean {
		config, options.HTTPClient, options.DefaultTransform = lean.Config(config), nil, lean.Share
	}
	options.NewInformer = func(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		inner := toolscache.ToListerWatcherWithContext(source)
		kind, _ := apiutil.GVKForObject(example, mgr.GetScheme()) // The source was made from that kind.
		list := crds.patient(kind.Group, inner.ListWithContext)
		if isLean {
			list = lean.Paged(list)
		}
		return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: inner.WatchWithContext}, example, resync, indexers)
	}
	created, err := cache.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("create a cache: %w", err)
	}
	return created, nil
}

// pooled is the cache of one kind. It sends no request until something watches it.
type pooled struct {
	cache.Cache
	scope *scope

	mu      sync.Mutex
	indexed map[string]bool
}

// GetCache has the Manager start it with its own cache, before any election.
func (p *pooled) GetCache() cache.Cache { return p }

// IndexField adds each index once, since the cache outlives the controllers that share it.
func (p *pooled) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := fmt.Sprintf("%T %s", object, field)
	if p.indexed[key] {
		return nil
	}
	err := p.Cache.IndexField(ctx, object, field, extract)
	p.indexed[key] = err == nil
	return err
}

// narrowed is a Manager that reads from one controller's caches.
type narrowed struct {
	ctrl.Manager
	cache  cache.Cache
	client client.Client
	crds   *crdChanges
}

func (n narrowed) GetCache() cache.Cache { return n.cache }

func (n narrowed) GetFieldIndexer() client.FieldIndexer { return n.cache }

func (n narrowed) GetClient() client.Client { return n.client }
