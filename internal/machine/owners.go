package machine

import (
	"fmt"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
)

// The reasons for refusing an owner.
const (
	UnsupportedOwner finding.Reason = "UnsupportedOwner"
	// ControlPlaneMachine is the normal state of a control-plane Machine, not a fault.
	ControlPlaneMachine finding.Reason = "ControlPlaneMachine"
)

// OwnerSet returns a Machine's reference to its set, in either API, or nil.
func OwnerSet(machine metav1.Object) *metav1.OwnerReference { return OwnerOf(machine, KindMachineSet) }

// OwnerOf returns an object's reference to an owner of one kind, or nil.
func OwnerOf(object metav1.Object, kind string) *metav1.OwnerReference {
	owners := object.GetOwnerReferences()
	for i := range owners {
		if owners[i].Kind == kind {
			return &owners[i]
		}
	}
	return nil
}

// IsClusterOwner reports whether a reference is to a CAPI Cluster.
func IsClusterOwner(owner metav1.OwnerReference) bool {
	return owner.Kind == capiv1.ClusterKind && inCAPI(owner)
}

func inCAPI(owner metav1.OwnerReference) bool {
	return owner.APIVersion == capiv1.GroupVersion.String() || owner.APIVersion == capiv1.GroupVersion.Group+"/v1beta1"
}

// mapiOwnerSet returns the name of the Machine's set, or "", and refuses any other owner.
func mapiOwnerSet(machine *mapiv1.Machine, at finding.Field) string {
	switch owners := machine.OwnerReferences; {
	case len(owners) == 0:
	case len(owners) > 1:
		at.Refuse(UnsupportedOwner, "a Machine with several owners is not converted", "keep only its MachineSet")
	case owners[0].Kind == "ControlPlaneMachineSet":
		at.Refuse(ControlPlaneMachine, "Cluster API has no ControlPlaneMachineSet, so this Machine stays with the Machine API", "")
	case owners[0].Kind != KindMachineSet || owners[0].APIVersion != mapiv1.GroupVersion.String():
		refuseOwner(owners[0], at)
	default:
		return owners[0].Name
	}
	return ""
}

// refuseCAPIOwners allows the Cluster and, for a Machine, one set. CAPI leaves both on a Machine that a set adopts.
func refuseCAPIOwners(owners []metav1.OwnerReference, setAllowed bool, at finding.Field) {
	for _, owner := range owners {
		switch {
		case IsClusterOwner(owner):
		case setAllowed && owner.Kind == KindMachineSet && inCAPI(owner):
			setAllowed = false
		default:
			refuseOwner(owner, at)
		}
	}
}

func refuseOwner(owner metav1.OwnerReference, at finding.Field) {
	at.Refuse(UnsupportedOwner, fmt.Sprintf("the owner %s %s (%s) has no counterpart in the other API", owner.Kind, owner.Name, owner.APIVersion), "remove the owner")
}
