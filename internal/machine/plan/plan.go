package plan

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/client-go/util/workqueue"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Verdict says whether an object can move.
type Verdict string

// Warning can move, and loses or assumes something. Skipped is not meant to move.
const (
	Ready   Verdict = "Ready"
	Warning Verdict = "Warning"
	Blocked Verdict = "Blocked"
	Skipped Verdict = "Skipped"
)

// The reasons that a plan adds to those of the conversion.
const (
	AlreadyMoved   finding.Reason = "AlreadyMoved"
	BeingDeleted   finding.Reason = "BeingDeleted"
	NoTwin         finding.Reason = "NoTwin"
	SetRefused     finding.Reason = "SetRefused"
	MachineBlocked finding.Reason = finding.Reason(lifecycle.MachinesRefused)
)

// Item is the verdict on one Machine or set.
type Item struct {
	standing.Ref
	Verdict  Verdict      `json:"verdict"`
	Findings finding.List `json:"findings"`

	// Standing is empty for an object that only Cluster API has.
	Standing standing.Standing `json:"-"`
	labels   map[string]string
}

// Movable reports whether the item is meant to be under the plan's API, and nothing stands in the way.
func (i *Item) Movable() bool {
	return i.Verdict == Ready || i.Verdict == Warning || i.Verdict == Skipped && i.Findings[0].Reason == AlreadyMoved
}

// Make judges a move of every object to an API. Sets come first, and each kind is in order of name.
func Make(fleet *Fleet, to lifecycle.API) []Item {
	p := fleet.pairs()
	objects := make([]pair.Object, 0, len(fleet.Sets)+len(fleet.Machines))
	for i := range fleet.Sets {
		objects = append(objects, &fleet.Sets[i])
	}
	for i := range fleet.Machines {
		objects = append(objects, &fleet.Machines[i])
	}
	items := make([]Item, len(objects))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(objects), func(i int) { items[i] = p.judge(objects[i], to) })

	items = append(items, p.withoutTwins(items)...)
	slices.SortFunc(items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	p.relate(items)
	for i := range items {
		items[i].conclude()
	}
	return items
}

func (p *pairs) judge(object pair.Object, to lifecycle.API) Item {
	s := standing.Of(object)
	item := Item{Ref: s.Ref, Standing: s, labels: p.labelsOf(object, &s)}
	switch {
	case s.ControlPlane && s.Source == lifecycle.MachineAPI:
		item.skip(machine.ControlPlaneMachine, "control-plane Machines stay with the Machine API")
	case s.Deleting:
		item.skip(BeingDeleted, "nothing moves while it is being deleted")
	case p.Misread[s.Ref].Refused():
		item.Findings = slices.Clone(p.Misread[s.Ref])
	case s.Source == to:
		item.skip(AlreadyMoved, string(to)+" is in charge already")
	default:
		item.Findings = append(p.preview(object, &s), p.Misread[s.Ref]...)
	}
	return item
}

func (i *Item) skip(reason finding.Reason, why string) {
	i.Verdict = Skipped
	i.Findings.At("").Warn(reason, why, "")
}

func (p *pairs) preview(object pair.Object, s *standing.Standing) finding.List {
	var found finding.List
	around, ok := p.surroundings(object, &found)
	if !ok {
		return found
	}
	switch object := object.(type) {
	case *mapiv1.MachineSet:
		found = append(found, pair.Preview(p.ofSet(object, around))...)
	case *mapiv1.Machine:
		found = append(found, pair.Preview(p.ofMachine(object, around))...)
	}
	// Only the controller can know that the API server turned a mirror down.
	if stored := s.SyncCondition; s.Sync == standing.Refused && !found.Refused() && isRejection(stored.Reason) {
		found.At("").Refuse(finding.Reason(stored.Reason), stored.Message, "")
	}
	return found
}

func preventsMirror(f finding.Finding) bool {
	return f.Severity == finding.Refusal && f.Reason != machine.UnsafeAdoption
}

func isRejection(reason string) bool {
	return strings.HasPrefix(reason, "FailedToCreate") || strings.HasPrefix(reason, "FailedToUpdate")
}

// withoutTwins lists what only Cluster API has.
func (p *pairs) withoutTwins(twinned []Item) []Item {
	known := map[[2]string]bool{}
	for i := range twinned {
		known[[2]string{twinned[i].Kind, twinned[i].Name}] = true
	}
	var items []Item
	add := func(kind string, object pair.Object) {
		if !known[[2]string{kind, object.GetName()}] {
			item := Item{Ref: standing.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}, labels: object.GetLabels()}
			item.skip(NoTwin, "with no twin in the Machine API, there is nothing to hand over")
			items = append(items, item)
		}
	}
	for _, set := range p.capiSets {
		add(machine.KindMachineSet, set)
	}
	for _, m := range p.capiMachines {
		add(machine.KindMachine, m)
	}
	return items
}

// relate adds what follows from ownership: a Machine's mirror needs its set's, and a set needs all its Machines.
func (p *pairs) relate(items []Item) {
	sets, culprits := map[standing.Ref]*Item{}, map[*Item][]string{}
	for i := range items {
		item, s := &items[i], &items[i].Standing
		if item.IsSet() {
			sets[item.Ref] = item
		}
		set, at := sets[s.Set], item.Findings.At("metadata.ownerReferences")
		switch {
		case s.Set.Name == "":
		case item.Verdict == Skipped:
			if s.Sync == standing.Refused && !s.Deleting && set != nil {
				culprits[set] = append(culprits[set], item.Name)
			}
		case set == nil:
			if !p.Partial {
				at.Refuse(pair.MissingObject, "its MachineSet was not found", "remove the owner")
			}
		case set.Standing.Deleting:
			at.Refuse(BeingDeleted, "its MachineSet is being deleted", "")
		case item.Findings.Refused():
			culprits[set] = append(culprits[set], item.Name)
		case p.capiSets[set.Name] == nil && slices.ContainsFunc(set.Findings, preventsMirror):
			at.Refuse(SetRefused, "its MachineSet cannot be mirrored, so nothing could own its mirror", "mend the set")
		}
	}
	for set, names := range culprits {
		if set.Verdict != Skipped && !set.Findings.Refused() {
			set.Findings.At("").Refuse(MachineBlocked, "a set moves only with all its Machines, and these cannot: "+finding.Summarize(names), "mend or delete them")
		}
	}
}

func (i *Item) conclude() {
	i.Findings = append(finding.List{}, i.Findings.Sorted()...)
	switch {
	case i.Verdict == Skipped:
	case i.Findings.Refused():
		i.Verdict = Blocked
	case len(i.Findings) > 0:
		i.Verdict = Warning
	default:
		i.Verdict = Ready
	}
}
