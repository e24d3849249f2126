package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/test/fleet"
)

const editLabel = "example.com/edited"

// watcher follows the fleet through the stand-ins' watches, so that measuring adds no load.
type watcher struct {
	mu      sync.Mutex
	changed *sync.Cond
	settled map[mapiv1.MachineAuthority]sets.Set[string]
	// edited holds each mirror's editLabel.
	edited  map[string]string
	deleted sets.Set[string]
	// gone counts objects of all three kinds.
	gone int
	// history holds each change of who may run a Machine, by name.
	history map[string][]change
}

// change is ordered by resourceVersion, which one etcd makes comparable across kinds.
type change struct {
	version string
	kind    string
	runs    bool
}

func watch(ctx context.Context, informers cache.Cache) (*watcher, error) {
	w := &watcher{
		edited: map[string]string{}, deleted: sets.Set[string]{}, history: map[string][]change{},
		settled: map[mapiv1.MachineAuthority]sets.Set[string]{mapiv1.MachineAuthorityMachineAPI: {}, mapiv1.MachineAuthorityClusterAPI: {}},
	}
	w.changed = sync.NewCond(&w.mu)
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: w.see, UpdateFunc: func(_, updated any) { w.see(updated) }, DeleteFunc: w.seeGone}
	for _, kind := range []client.Object{&mapiv1.Machine{}, &capiv1.Machine{}, fleet.Kinds.Machine.New()} {
		informer, err := informers.GetInformer(ctx, kind)
		if err == nil {
			_, err = informer.AddEventHandler(handler)
		}
		if err != nil {
			return nil, err
		}
	}
	if !informers.WaitForCacheSync(ctx) {
		return nil, errors.New("the stand-ins did not start")
	}
	return w, nil
}

func (w *watcher) see(seen any) {
	object, _ := seen.(client.Object)
	name := object.GetName()
	w.mu.Lock()
	defer w.mu.Unlock()
	_, paused := object.GetAnnotations()[capiv1.PausedAnnotation]
	kind := "infra"
	switch object := object.(type) {
	case *mapiv1.Machine:
		kind = "mapi"
		paused = object.Status.AuthoritativeAPI != mapiv1.MachineAuthorityMachineAPI && condition.Status(object.Status.Conditions, "Paused") == "True"
		for authority, names := range w.settled {
			if names.Delete(name); fleet.Settled(object, authority) == nil {
				names.Insert(name)
			}
		}
	case *capiv1.Machine:
		kind = "capi"
		w.edited[name] = object.Labels[editLabel]
	}
	if object.GetDeletionTimestamp() != nil {
		w.deleted.Insert(name)
	}
	w.history[name] = append(w.history[name], change{object.GetResourceVersion(), kind, !paused})
	w.changed.Broadcast()
}

func (w *watcher) seeGone(any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gone++
	w.changed.Broadcast()
}

func (w *watcher) await(ctx context.Context, done func() bool) error {
	defer context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.changed.Broadcast()
	})()
	w.mu.Lock()
	defer w.mu.Unlock()
	for !done() && ctx.Err() == nil {
		w.changed.Wait()
	}
	return ctx.Err()
}

func (w *watcher) awaitAll(ctx context.Context, authority mapiv1.MachineAuthority, count int) error {
	return w.await(ctx, func() bool { return w.settled[authority].Len() == count })
}

// harmed counts the Machines that were ever unpaused on both sides, or deleted.
func (w *watcher) harmed() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	var both int
	for _, changes := range w.history {
		slices.SortFunc(changes, func(a, b change) int {
			order, _ := resourceversion.CompareResourceVersion(a.version, b.version) // The API server made both.
			return order
		})
		running := map[string]bool{}
		if slices.ContainsFunc(changes, func(c change) bool {
			running[c.kind] = c.runs
			return running["mapi"] && (running["capi"] || running["infra"])
		}) {
			both++
		}
	}
	return both + w.deleted.Len()
}
