package manager

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// List returns the objects that have the kind and the Go type of an empty one. Those from a cache are its own, and must not be changed.
func List[T client.Object](ctx context.Context, reader client.Reader, scheme *runtime.Scheme, like T, options ...client.ListOption) ([]T, error) {
	list, err := listFor(like, scheme)
	if err != nil {
		return nil, err
	}
	if err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		kind, _ := apiutil.GVKForObject(like, scheme) // listFor has found it.
		return nil, fmt.Errorf("list %s: %w", kind.Kind, err)
	}
	objects := make([]T, 0, meta.LenList(list))
	err = meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(T)
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

func listFor(like client.Object, scheme *runtime.Scheme) (list client.ObjectList, err error) {
	kind, err := apiutil.GVKForObject(like, scheme)
	if err != nil {
		return nil, err
	}
	kind.Kind += "List"
	switch like.(type) {
	case *unstructured.Unstructured:
		list = &unstructured.UnstructuredList{}
	case *metav1.PartialObjectMetadata:
		list = &metav1.PartialObjectMetadataList{}
	default:
		typed, err := scheme.New(kind)
		list, _ = typed.(client.ObjectList)
		return list, err
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list, nil
}

// Indexed returns a request for each cached object that has one of some values in an index. It is for a handler, which cannot fail.
func Indexed(ctx context.Context, mgr ctrl.Manager, like client.Object, index string, values ...string) (requests []ctrl.Request) {
	for _, value := range values {
		objects, err := List(ctx, mgr.GetCache(), mgr.GetScheme(), like, client.MatchingFields{index: value})
		if err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot tell which objects a change concerns", index, value)
		}
		for _, object := range objects {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
		}
	}
	return requests
}

// IsAbsent reports whether an error says that an object, or its whole API, is not there.
func IsAbsent(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// IgnoreAbsent drops such an error.
func IgnoreAbsent(err error) error {
	if IsAbsent(err) {
		return nil
	}
	return err
}
