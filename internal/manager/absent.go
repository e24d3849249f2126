package manager

import (
	"context"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
)

// crdChanges lets a cache sit out the absence of its CRD. Left to itself it would log an error
// for ever, and back off so far that it stayed empty for a minute after its controller had started again.
type crdChanges struct{ lastUnix atomic.Int64 }

func (c *crdChanges) note() { c.lastUnix.Store(time.Now().Unix()) }

func (c *crdChanges) recent() bool {
	return time.Since(time.Unix(c.lastUnix.Load(), 0)) < 2*discoveryLag
}

func (c *crdChanges) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	inner := toolscache.ToListerWatcherWithContext(source)
	patient := &toolscache.ListWatch{
		WatchFuncWithContext: inner.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := inner.ListWithContext(ctx, options)
			_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) { // err tells.
				if apierrors.IsNotFound(err) && c.recent() {
					list, err = inner.ListWithContext(ctx, options)
				}
				return !apierrors.IsNotFound(err), nil
			})
			return list, err
		},
	}
	return toolscache.NewSharedIndexInformer(patient, example, resync, indexers)
}
