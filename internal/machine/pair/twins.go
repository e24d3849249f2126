package pair

import (
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// TwinMachines are the Machines of one name.
type TwinMachines struct {
	MAPI *mapiv1.Machine
	CAPI *capiv1.Machine
}

// OwnerNames lists the sets that own either Machine.
func (m TwinMachines) OwnerNames() []string {
	var names []string
	for _, twin := range []Object{orNil(m.MAPI), orNil(m.CAPI)} {
		if twin != nil && machine.OwnerSet(twin) != nil {
			names = append(names, machine.OwnerSet(twin).Name)
		}
	}
	return slices.Compact(names)
}

// TwinSets are the sets of one name.
type TwinSets struct {
	MAPI *mapiv1.MachineSet
	CAPI *capiv1.MachineSet
}

// NeedsMembers reports whether the next decision can depend on the set's Machines.
func (s TwinSets) NeedsMembers() bool {
	if s.MAPI == nil {
		return false
	}
	authority, capi := AuthorityOf(s.MAPI), factsOf(orNil(s.CAPI))
	heldBack := authority.Source() == lifecycle.ClusterAPI && (capi.Life == lifecycle.Absent || capi.Marked)
	return heldBack || authority.Requested() != authority.Current() || s.MAPI.DeletionTimestamp != nil || capi.Life == lifecycle.Deleting
}

// MirrorDeletedAlone names the mirror if it is being deleted and its source is not, and is otherwise empty.
func (m TwinMachines) MirrorDeletedAlone() lifecycle.Target {
	return mirrorDeletedAlone(orNil(m.MAPI), orNil(m.CAPI))
}

// MirrorDeletedAlone is the same for sets.
func (s TwinSets) MirrorDeletedAlone() lifecycle.Target {
	return mirrorDeletedAlone(orNil(s.MAPI), orNil(s.CAPI))
}

func mirrorDeletedAlone(mapi, capi Object) lifecycle.Target {
	switch mapiDeleting, capiDeleting := lifeOf(mapi) == lifecycle.Deleting, lifeOf(capi) == lifecycle.Deleting; {
	case mapi == nil:
	case mapiDeleting && !capiDeleting && AuthorityOf(mapi).Source() == lifecycle.ClusterAPI:
		return lifecycle.MAPI
	case capiDeleting && !mapiDeleting && AuthorityOf(mapi).Source() == lifecycle.MachineAPI:
		return lifecycle.CAPI
	}
	return ""
}

// FactsForMachines is all of a set that its Machines' decisions depend on.
type FactsForMachines struct {
	uid    types.UID
	life   lifecycle.Life
	source lifecycle.API
	failed bool
	// running is the generation of a CAPI set that is not paused.
	running int64
}

// SetFacts reads a set of either API. Its Machines need a pass only when the result changes.
func SetFacts(set Object) FactsForMachines {
	facts := FactsForMachines{uid: set.GetUID(), life: lifeOf(set)}
	if _, isMAPI := set.(*mapiv1.MachineSet); isMAPI {
		facts.source, facts.failed = AuthorityOf(set).Source(), AuthorityOf(set).synchronized() == corev1.ConditionFalse
	} else if !factsOf(set).Paused {
		facts.running = set.GetGeneration()
	}
	return facts
}

// AwaitsJob reports whether a Machine of either API needs several writes: it is new, being deleted, or asked to change hands.
func AwaitsJob(twin Object) bool {
	if lifeOf(twin) == lifecycle.Deleting || !slices.Contains(twin.GetFinalizers(), machine.SyncFinalizer) {
		return true
	}
	if _, isMAPI := twin.(*mapiv1.Machine); !isMAPI {
		return false
	}
	authority := AuthorityOf(twin)
	return authority.Current() != lifecycle.Migrating && authority.Current() != authority.Requested()
}
