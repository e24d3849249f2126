package manager

import (
	"context"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// discoveryLag is how long after a CRD's event its API may still be missing from discovery.
const discoveryLag = 5 * time.Second

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// crdCache tells the gates of new APIs. An annotation may hold a CRD's whole schema.
var crdCache = Cache{Object: MetadataOf(crdKind), Transform: func(object any) (any, error) {
	if crd, ok := object.(metav1.Object); ok {
		crd.SetAnnotations(nil)
		crd.SetManagedFields(nil)
	}
	return object, nil
}}

// crdChanges holds when a CRD of each API group last changed.
type crdChanges struct{ byGroup sync.Map }

// note records a change of the named CRD, and returns its group.
func (c *crdChanges) note(crd string) string {
	_, group, _ := strings.Cut(crd, ".")
	c.byGroup.Store(group, time.Now())
	return group
}

func (c *crdChanges) within(span time.Duration, group string) bool {
	stored, _ := c.byGroup.Load(group)
	changed, _ := stored.(time.Time)
	return time.Since(changed) < span
}

// patient lets a cache sit out the absence of its CRD. Left to itself it would log an error
// for ever, and back off so far that it stayed empty for a minute after its controller had started again.
func (c *crdChanges) patient(group string, list toolscache.ListWithContextFunc) toolscache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		listed, err := list(ctx, options)
		_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) { // err tells.
			if apierrors.IsNotFound(err) && c.within(2*discoveryLag, group) {
				listed, err = list(ctx, options)
			}
			return !apierrors.IsNotFound(err), nil
		})
		return listed, err
	}
}

// CRDDeleting reports, from a live read, whether a CRD is being deleted, which deletes all its objects.
func CRDDeleting(ctx context.Context, live client.Reader, name string) (bool, error) {
	crd := MetadataOf(crdKind)
	err := live.Get(ctx, client.ObjectKey{Name: name}, crd)
	return crd.DeletionTimestamp != nil, err
}
