package metrics

import (
	"context"
	"fmt"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// ReasonHandOverCancelled is that of the Event for a request that was taken back.
const ReasonHandOverCancelled = "HandOverCancelled"

// Machines reports on the machines for as long as their controller runs. It reads only the cache.
type Machines struct {
	Cache     cache.Cache
	Namespace string
	Events    events.EventRecorder
}

// Start implements manager.Runnable.
func (m Machines) Start(ctx context.Context) error {
	for _, kind := range []client.Object{&mapiv1.Machine{}, &mapiv1.MachineSet{}} {
		informer, err := m.Cache.GetInformer(ctx, kind)
		if err != nil {
			return fmt.Errorf("watch hand-overs: %w", err)
		}
		registration, err := informer.AddEventHandler(&stopwatch{events: m.Events, started: map[string]time.Time{}})
		if err != nil {
			return fmt.Errorf("watch hand-overs: %w", err)
		}
		defer informer.RemoveEventHandler(registration) //nolint:errcheck // It fails only for another informer's registration.
	}
	// The registry is the process's, so of several Managers in one process only the first is counted.
	if counts := (census{m.Cache, m.Namespace}); ctrlmetrics.Registry.Register(counts) == nil {
		defer ctrlmetrics.Registry.Unregister(counts)
	}
	<-ctx.Done()
	return nil
}

// stopwatch times the hand-overs of one kind. One that began before the process did is not timed.
type stopwatch struct {
	events  events.EventRecorder
	started map[string]time.Time
}

func (*stopwatch) OnAdd(any, bool) {}

func (w *stopwatch) OnUpdate(old, updated any) {
	previous, _ := old.(client.Object)
	object, _ := updated.(client.Object)
	before, now := standing.Of(previous), standing.Of(object)
	wasAsked, isAsked := before.Wanted != before.Source, now.Wanted != now.Source
	if wasAsked && (!isAsked || now.Wanted != before.Wanted) {
		outcome := "Completed"
		if now.Source == before.Source {
			outcome = "Cancelled"
			w.events.Eventf(object, nil, corev1.EventTypeNormal, ReasonHandOverCancelled, "HandOver", "The hand-over to %s was cancelled; %s stays in charge", before.Wanted, now.Source)
		}
		if started, timed := w.started[now.Name]; timed {
			handOverDuration.WithLabelValues(now.Kind, string(before.Wanted), outcome).Observe(time.Since(started).Seconds())
		}
		delete(w.started, now.Name)
	}
	if isAsked && now.Wanted != before.Wanted {
		w.started[now.Name] = time.Now()
	}
}

func (w *stopwatch) OnDelete(object any) {
	if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
		delete(w.started, name.Name)
	}
}
