package manager

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// coalesceTime gathers a burst of events into one pass, and lets the caches catch up with that pass's own writes.
const coalesceTime = 250 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// AtStart asks for one pass of a reconciler that has a single job, and so an empty request.
func AtStart() source.Source {
	return source.Func(func(_ context.Context, q queue) error {
		q.Add(ctrl.Request{})
		return nil
	})
}

// Coalesced asks for such a pass shortly after an event.
func Coalesced() handler.EventHandler {
	add := func(q queue) { q.AddAfter(ctrl.Request{}, coalesceTime) }
	return handler.Funcs{
		CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { add(q) },
		UpdateFunc: func(_ context.Context, _ event.UpdateEvent, q queue) { add(q) },
		DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { add(q) },
	}
}

// IsRace reports whether a write failed only because someone else wrote first.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Retry ends a pass. A lost race is no error: the write that won it brings another pass, which a timer backs up.
func Retry(errs ...error) (ctrl.Result, error) {
	raced := slices.ContainsFunc(errs, IsRace)
	if err := errors.Join(slices.DeleteFunc(errs, IsRace)...); err != nil || !raced {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Second}, nil
}
