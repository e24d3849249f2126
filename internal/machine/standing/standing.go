// Package standing reads, from a Machine API object alone, how far its sync and
// its hand-over have come. The commands and the metrics share it, and so agree.
package standing

import (
	"cmp"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
)

// Sync is the state of an object's mirror.
type Sync string

// Exempt is a control-plane Machine, whose lack of a mirror is no fault.
const (
	Synchronized Sync = "Synchronized"
	Pending      Sync = "Pending"
	Refused      Sync = "Refused"
	Exempt       Sync = "Exempt"
)

// Step is how far a hand-over has come. It is empty if there is none.
type Step string

// The steps, in order. RollingBack follows a cancellation.
const (
	Requested   Step = "Requested"
	Pausing     Step = "Pausing"
	Releasing   Step = "Releasing"
	RollingBack Step = "RollingBack"
)

// Ref names a Machine or a set.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// IsSet tells a set from a Machine.
func (r Ref) IsSet() bool { return r.Kind == machine.KindMachineSet }

// Standing is where one Machine or set stands.
type Standing struct {
	Ref
	// Set is a Machine's set, if it has one, and Node its Node.
	Set  Ref
	Node string

	// Authority is what the status says. Source is the last stable one, and Wanted is what the spec asks for.
	Authority, Source, Wanted lifecycle.API
	// Template is the authority of the Machines that a set makes. For a Machine it is Wanted.
	Template lifecycle.API

	Sync Sync
	Step Step
	// SyncCondition and Blocked are the conditions Synchronized and HandOverBlocked, or empty.
	SyncCondition, Blocked mapiv1.Condition

	ControlPlane, Deleting bool
	Generation             int64
}

// Of reads a MAPI Machine or set.
func Of(object pair.Object) Standing {
	authority := pair.AuthorityOf(object)
	s := Standing{
		Ref:    Ref{machine.KindMachine, object.GetNamespace(), object.GetName()},
		Source: authority.Source(), Wanted: authority.Requested(), Template: authority.Requested(),
		SyncCondition: authority.Condition(pair.SynchronizedCondition), Blocked: authority.Condition(pair.BlockedCondition),
		Deleting: object.GetDeletionTimestamp() != nil, Generation: object.GetGeneration(),
	}
	s.Authority = cmp.Or(authority.Current(), s.Source)
	switch object := object.(type) {
	case *mapiv1.MachineSet:
		s.Kind, s.Template = machine.KindMachineSet, cmp.Or(lifecycle.API(object.Spec.Template.Spec.AuthoritativeAPI), lifecycle.MachineAPI)
	case *mapiv1.Machine:
		s.ControlPlane = object.Labels[machine.RoleLabel] == machine.ControlPlaneRole || machine.OwnerOf(object, "ControlPlaneMachineSet") != nil
		if owner := machine.OwnerSet(object); owner != nil {
			s.Set = Ref{machine.KindMachineSet, s.Namespace, owner.Name}
		}
		if object.Status.NodeRef != nil {
			s.Node = object.Status.NodeRef.Name
		}
	}
	s.Sync, s.Step = s.sync(), s.step(authority.Condition("Paused").Status == corev1.ConditionTrue)
	return s
}

// All reads the sets and then the Machines.
func All(sets []mapiv1.MachineSet, machines []mapiv1.Machine) []Standing {
	all := make([]Standing, 0, len(sets)+len(machines))
	for i := range sets {
		all = append(all, Of(&sets[i]))
	}
	for i := range machines {
		all = append(all, Of(&machines[i]))
	}
	return all
}

func (s *Standing) sync() Sync {
	switch {
	case s.SyncCondition.Status == corev1.ConditionTrue:
		return Synchronized
	case s.ControlPlane && s.Source == lifecycle.MachineAPI:
		return Exempt
	case s.SyncCondition.Status == corev1.ConditionFalse:
		return Refused
	default:
		return Pending
	}
}

func (s *Standing) step(mapiPaused bool) Step {
	switch migrating := s.Authority == lifecycle.Migrating; {
	case !migrating && s.Wanted == s.Source:
		return ""
	case !migrating:
		return Requested
	case s.Wanted == s.Source:
		return RollingBack
	case s.Source == lifecycle.MachineAPI && mapiPaused:
		return Releasing
	default:
		return Pausing
	}
}

// IsBlocked reports whether the controller has called the hand-over refused or overdue.
func (s *Standing) IsBlocked() bool { return s.Blocked.Status == corev1.ConditionTrue }

// Under reports whether an API is in charge, of a set's future Machines too, with no hand-over under way.
func (s *Standing) Under(api lifecycle.API) bool {
	return s.Step == "" && s.Source == api && s.Template == api
}

// SyncedSince is when the mirror last became current, which every hand-over renews.
func (s *Standing) SyncedSince() time.Time { return s.SyncCondition.LastTransitionTime.Time }

// Awaits says what a hand-over, or the first sync after it, is waiting for.
func (s *Standing) Awaits() string {
	switch {
	case s.Sync == Refused && (!s.IsBlocked() || s.Blocked.Reason == string(lifecycle.NotSynchronized)):
		return s.SyncCondition.Message
	case s.IsBlocked():
		return s.Blocked.Message
	case s.Step == Pausing && s.Source == lifecycle.MachineAPI:
		return pair.Explain(lifecycle.AwaitingMAPIPause)
	case s.Step == Pausing:
		return "Cluster API's controller or the provider's has not reported Paused; check that both run"
	case s.Step == RollingBack:
		return "The side that was to take over has not reported Paused again; check that its controller runs"
	default:
		return "Keelson has not taken the next step; 'keelson status' shows whether its machines controller runs"
	}
}
