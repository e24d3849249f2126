package manager

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// coalesceTime gathers a burst of events into one pass, and lets the caches catch up with that pass's own writes.
const coalesceTime = 250 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// OnChange drops the updates that leave some facts of an object as they were.
func OnChange[T comparable](facts func(client.Object) T) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return facts(e.ObjectOld) != facts(e.ObjectNew) }}
}

// Always turns every event into a request for one name.
func Always(name string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: name}}}
	})
}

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

// Urgency orders a queue. Without it, one change would wait behind a thousand that came together.
type Urgency int

// The urgencies, highest first.
const (
	// Prompt is for an edit, and for the next step of a job that has begun.
	Prompt Urgency = 0
	// Job is for the start of long work that was asked for, perhaps for a whole fleet.
	Job Urgency = handler.LowPriority / 2
	// Bulk is for looking at everything again, as after a start.
	Bulk Urgency = handler.LowPriority
)

// Ranked gives a handler's requests the urgency of the object that changed. Those of a first list stay Bulk.
func Ranked(requests handler.EventHandler, urgency func(client.Object) Urgency) handler.EventHandler {
	ranked := func(object client.Object, q queue) queue {
		ordered, _ := q.(priorityqueue.PriorityQueue[ctrl.Request]) // Every controller of the Manager has one.
		return rankedQueue{ordered, urgency(object)}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { requests.Create(ctx, e, ranked(e.Object, q)) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			requests.Update(ctx, e, ranked(e.ObjectNew, q))
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { requests.Delete(ctx, e, ranked(e.Object, q)) },
	}
}

type rankedQueue struct {
	priorityqueue.PriorityQueue[ctrl.Request]
	urgency Urgency
}

func (q rankedQueue) Add(request ctrl.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(int(q.urgency))}, request)
}
