package machines

import (
	"context"
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
)

const (
	// ownerIndex finds Machines by their set's name, and InfraMachines by their Machine's.
	ownerIndex    = "owner"
	templateIndex = "template"
)

func (o *observer) addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &mapiv1.Machine{}, ownerIndex, ownerName(machine.KindMachineSet)),
		indexer.IndexField(ctx, &capiv1.Machine{}, ownerIndex, ownerName(machine.KindMachineSet)),
		indexer.IndexField(ctx, o.kinds.Machine.New(), ownerIndex, ownerName(machine.KindMachine)),
		indexer.IndexField(ctx, &capiv1.MachineSet{}, templateIndex, func(object client.Object) []string {
			set, _ := object.(*capiv1.MachineSet)
			return []string{set.Spec.Template.Spec.InfrastructureRef.Name}
		}))
}

func ownerName(kind string) client.IndexerFunc {
	return func(object client.Object) []string {
		if owner := machine.OwnerOf(object, kind); owner != nil {
			return []string{owner.Name}
		}
		return nil
	}
}

// Twins share a name, so a request is a name with no namespace, and one worker at a time has both.
func (o *observer) watchMachines(mgr ctrl.Manager) *builder.Builder {
	members := inBulk(func(ctx context.Context, set client.Object) []string {
		return o.look(false).ownedBy(ctx, set.GetName())
	})
	watches := ctrl.NewControllerManagedBy(mgr).Named("machine").
		Watches(&mapiv1.Machine{}, manager.Ranked(enqueue(ownName), urgency)).
		Watches(&capiv1.Machine{}, manager.Ranked(enqueue(ownName), urgency)).
		Watches(o.kinds.Machine.New(), enqueue(func(ctx context.Context, object client.Object) []string {
			if owner := ownerName(machine.KindMachine)(object); owner != nil {
				return owner
			}
			return ownName(ctx, object)
		})).
		Watches(&mapiv1.MachineSet{}, members, onChange(pair.SetFacts)).
		Watches(&capiv1.MachineSet{}, members, onChange(pair.SetFacts))
	return o.watchCluster(watches, func(ctx context.Context, _ client.Object) []string {
		return o.look(false).names(ctx, &mapiv1.MachineList{}, &capiv1.MachineList{}, client.MatchingLabels{})
	})
}

func (o *observer) watchSets(mgr ctrl.Manager) *builder.Builder {
	waitingOwner := enqueue(func(ctx context.Context, member client.Object) []string {
		l := o.look(false)
		return slices.DeleteFunc(ownerName(machine.KindMachineSet)(member), func(set string) bool {
			return !l.twinSets(ctx, l.cache, set).NeedsMembers()
		})
	})
	watches := ctrl.NewControllerManagedBy(mgr).Named("machineset").
		Watches(&mapiv1.MachineSet{}, enqueue(ownName)).
		Watches(&capiv1.MachineSet{}, enqueue(ownName)).
		Watches(o.kinds.Template.New(), enqueue(o.setsOfTemplate)).
		Watches(&mapiv1.Machine{}, waitingOwner).
		Watches(&capiv1.Machine{}, waitingOwner)
	return o.watchCluster(watches, o.allSets)
}

func (o *observer) watchCluster(watches *builder.Builder, all nameFunc) *builder.Builder {
	type identity struct {
		generation int64
		uid        string
	}
	identify := func(object pair.Object) identity { return identity{object.GetGeneration(), string(object.GetUID())} }
	return watches.
		Watches(&capiv1.Cluster{}, inBulk(all), onChange(identify)).
		Watches(o.kinds.Cluster.New(), inBulk(all), onChange(identify)).
		Watches(&configv1.Infrastructure{}, inBulk(all), onChange(pair.Object.GetResourceVersion))
}

func (o *observer) allSets(ctx context.Context, _ client.Object) []string {
	return o.look(false).names(ctx, &mapiv1.MachineSetList{}, &capiv1.MachineSetList{}, client.MatchingLabels{})
}

// setsOfTemplate goes by reference and by label. The label of a long name is a hash, so it is compared, not read.
func (o *observer) setsOfTemplate(ctx context.Context, template client.Object) []string {
	l := o.look(false)
	label := template.GetLabels()[machine.MachineSetOpenshiftLabelKey]
	names := []string{label}
	if label == "" || l.twinSets(ctx, l.cache, label).MAPI == nil {
		names = slices.DeleteFunc(o.allSets(ctx, nil), func(set string) bool { return machine.TemplateLabel(set) != label })
	}
	var users capiv1.MachineSetList
	l.list(ctx, l.cache, l.namespaces.CAPI, &users, client.MatchingFields{templateIndex: template.GetName()})
	return append(names, namesIn(&users)...)
}

// names lists a kind of each API from the cache.
func (l *look) names(ctx context.Context, mapi, capi client.ObjectList, filter client.ListOption) []string {
	l.list(ctx, l.cache, l.namespaces.MAPI, mapi, filter)
	l.list(ctx, l.cache, l.namespaces.CAPI, capi, filter)
	return append(namesIn(mapi), namesIn(capi)...)
}

func namesIn(list client.ObjectList) []string {
	var names []string
	_ = meta.EachListItem(list, func(item runtime.Object) error { // It fails only for what is no list.
		if object, ok := item.(metav1.Object); ok {
			names = append(names, object.GetName())
		}
		return nil
	})
	return names
}

type nameFunc func(context.Context, client.Object) []string

func ownName(_ context.Context, object client.Object) []string { return []string{object.GetName()} }

func enqueue(names nameFunc) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var requests []ctrl.Request
		for _, name := range names(ctx, object) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
		}
		return requests
	})
}

func inBulk(names nameFunc) handler.EventHandler {
	return manager.Ranked(enqueue(names), func(client.Object) manager.Urgency { return manager.Bulk })
}

// urgency lets edits overtake a fleet's jobs. It also ends the jobs that have begun before more begin, so no Machine is paused for long.
func urgency(twin client.Object) manager.Urgency {
	if pair.AwaitsJob(twin) {
		return manager.Job
	}
	return manager.Prompt
}

// onChange is for a neighbour of the pairs. At start-up every pair has a pass coming anyway.
func onChange[T comparable](facts func(pair.Object) T) builder.Predicates {
	return builder.WithPredicates(
		predicate.Funcs{CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList }},
		manager.OnChange(func(object client.Object) T { return facts(object) }))
}
