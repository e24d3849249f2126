package manager

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
func (p *pool) managerFor(all scopes) (ctrl.Manager, error) {
	routed, err := p.route(all)
	if err != nil {
		return nil, err
	}
	c, err := client.New(p.mgr.GetConfig(), client.Options{
		HTTPClient: p.mgr.GetHTTPClient(), Scheme: p.mgr.GetScheme(), Mapper: p.mgr.GetRESTMapper(), FieldOwner: apply.FieldOwner,
		Cache: &client.CacheOptions{Reader: routed, Unstructured: true},
	})
	return narrowed{p.mgr, routed, c}, err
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
	create, options := cache.New, wanted.options()
	options.NewInformer = p.crds.newInformer
	if wanted.lean {
		create = lean.NewCache
	}
	created, err := newCache(p.mgr, create, options)
	if err != nil {
		return nil, err
	}
	added := &pooled{Cache: created, scope: wanted, indexed: map[string]bool{}}
	p.caches[kind] = append(p.caches[kind], added)
	return added, p.mgr.Add(added)
}

func newCache(mgr ctrl.Manager, create cache.NewCacheFunc, options cache.Options) (cache.Cache, error) {
	options.HTTPClient, options.Scheme, options.Mapper = mgr.GetHTTPClient(), mgr.GetScheme(), mgr.GetRESTMapper()
	options.ReaderFailOnMissingInformer = true
	created, err := create(mgr.GetConfig(), options)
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
}

func (n narrowed) GetCache() cache.Cache { return n.cache }

func (n narrowed) GetFieldIndexer() client.FieldIndexer { return n.cache }

func (n narrowed) GetClient() client.Client { return n.client }

// router sends each call to the cache of its kind, and undeclared kinds to the one that it embeds.
type router struct {
	cache.Cache
	scheme *runtime.Scheme
	kinds  map[schema.GroupVersionKind]cache.Cache
}

func (r router) ofKind(kind schema.GroupVersionKind) cache.Cache {
	if declared, found := r.kinds[kind]; found {
		return declared
	}
	return r.Cache
}

func (r router) of(object runtime.Object) cache.Cache {
	kind, _ := apiutil.GVKForObject(object, r.scheme) // The embedded cache reports an unknown type.
	if strings.HasSuffix(kind.Kind, "List") && meta.IsListType(object) {
		kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	}
	return r.ofKind(kind)
}

func (r router) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return r.of(object).Get(ctx, key, object, options...)
}

func (r router) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return r.of(list).List(ctx, list, options...)
}

func (r router) GetInformer(ctx context.Context, object client.Object, options ...cache.InformerGetOption) (cache.Informer, error) {
	return r.of(object).GetInformer(ctx, object, options...)
}

func (r router) GetInformerForKind(ctx context.Context, kind schema.GroupVersionKind, options ...cache.InformerGetOption) (cache.Informer, error) {
	return r.ofKind(kind).GetInformerForKind(ctx, kind, options...)
}

func (r router) RemoveInformer(ctx context.Context, object client.Object) error {
	return r.of(object).RemoveInformer(ctx, object)
}

func (r router) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	return r.of(object).IndexField(ctx, object, field, extract)
}

// WaitForCacheSync keeps a watch from waiting for other kinds, one of which may be broken. It still waits for its own.
func (router) WaitForCacheSync(context.Context) bool { return true }
