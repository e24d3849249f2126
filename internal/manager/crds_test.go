package manager

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

func TestACacheSendsNothingWhileItsCRDIsAbsentAndFillsOnceItIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Bool
		var lists atomic.Int32
		absent := apierrors.NewNotFound(corev1.Resource("configmaps"), "")
		changes := &crdChanges{}
		source := &toolscache.ListWatch{
			ListWithContextFunc: changes.patient("example.com", func(context.Context, metav1.ListOptions) (runtime.Object, error) {
				if lists.Add(1); !served.Load() {
					return nil, absent
				}
				return &corev1.ConfigMapList{}, nil
			}),
			WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
				if !served.Load() {
					return nil, absent
				}
				return watch.NewFake(), nil
			},
		}
		informer := toolscache.NewSharedIndexInformer(source, &corev1.ConfigMap{}, 0, nil)
		go informer.RunWithContext(t.Context())

		changes.note("others.example.org")
		<-time.After(time.Hour)
		if lists.Load() != 1 {
			t.Errorf("it sent %d lists", lists.Load())
		}
		changes.note("things.example.com")
		<-time.After(discoveryLag)
		served.Store(true)
		if <-time.After(discoveryLag); !informer.HasSynced() {
			t.Error("the cache is still empty")
		}
	})
}
