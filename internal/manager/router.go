package manager

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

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
