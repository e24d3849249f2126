package pair

import (
	"cmp"
	"fmt"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// The conditions that the sync writes on MAPI objects.
const (
	SynchronizedCondition mapiv1.ConditionType = "Synchronized"
	// BlockedCondition is present only while a hand-over is refused or overdue.
	BlockedCondition mapiv1.ConditionType = "HandOverBlocked"
)

// The reasons of SynchronizedCondition that are not failures.
const (
	ReasonResourceSynchronized    = "ResourceSynchronized"
	ReasonAuthoritativeAPIChanged = "AuthoritativeAPIChanged"
	ReasonReplacingInfraMachine   = "ProgressingToCreateCAPIInfraMachine"
)

// Authority is the part that a MAPI Machine and a MAPI set have in common.
type Authority struct {
	requested  mapiv1.MachineAuthority
	current    *mapiv1.MachineAuthority
	lastStable *mapiv1.SynchronizedAPI
	generation *int64
	conditions *[]mapiv1.Condition
}

// AuthorityOf reads a MAPI Machine or set.
func AuthorityOf(object Object) Authority {
	switch o := object.(type) {
	case *mapiv1.Machine:
		return Authority{o.Spec.AuthoritativeAPI, &o.Status.AuthoritativeAPI, &o.Status.SynchronizedAPI, &o.Status.SynchronizedGeneration, &o.Status.Conditions}
	case *mapiv1.MachineSet:
		return Authority{o.Spec.AuthoritativeAPI, &o.Status.AuthoritativeAPI, &o.Status.SynchronizedAPI, &o.Status.SynchronizedGeneration, &o.Status.Conditions}
	}
	panic(fmt.Sprintf("%T is not a Machine API object", object))
}

// Requested is spec.authoritativeAPI.
func (a Authority) Requested() lifecycle.API {
	return cmp.Or(lifecycle.API(a.requested), lifecycle.MachineAPI)
}

// Current is status.authoritativeAPI.
func (a Authority) Current() lifecycle.API { return lifecycle.API(*a.current) }

// Condition returns one of the object's conditions. Its fields are empty if there is none.
func (a Authority) Condition(conditionType mapiv1.ConditionType) mapiv1.Condition {
	if found := condition.Find(*a.conditions, conditionType); found != nil {
		return *found
	}
	return mapiv1.Condition{}
}

// Source is the API that data flows from. The controller that Keelson replaces
// does not record it during a hand-over, but its last message names the direction.
func (a Authority) Source() lifecycle.API {
	if current := a.Current(); current != lifecycle.Migrating {
		return cmp.Or(current, a.Requested())
	}
	switch message := a.Condition(SynchronizedCondition).Message; {
	case strings.HasPrefix(message, successPrefix+"MAPI"):
		return lifecycle.MachineAPI
	case strings.HasPrefix(message, successPrefix+"CAPI"):
		return lifecycle.ClusterAPI
	case *a.lastStable != "":
		return lifecycle.API(*a.lastStable)
	case a.Requested() == lifecycle.MachineAPI:
		return lifecycle.ClusterAPI
	default:
		return lifecycle.MachineAPI
	}
}

func (a Authority) synchronized() corev1.ConditionStatus {
	return a.Condition(SynchronizedCondition).Status
}
