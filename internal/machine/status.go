package machine

import (
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capierrors "sigs.k8s.io/cluster-api/api/deprecated/errors"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

var (
	sharedPhases = []string{mapiv1.PhaseProvisioning, mapiv1.PhaseProvisioned, mapiv1.PhaseRunning, mapiv1.PhaseDeleting, mapiv1.PhaseFailed}
	addressTypes = []string{"Hostname", "InternalIP", "ExternalIP", "InternalDNS", "ExternalDNS"}
)

// MachineStatusToCAPI brings the mirror's status up to date. Conditions that it does not compute are kept.
func MachineStatusToCAPI(from *mapiv1.Machine, mirror *capiv1.Machine, now metav1.Time) {
	status := &mirror.Status
	phase := ptr.Deref(from.Status.Phase, "")
	running, deleting := phase == mapiv1.PhaseRunning, phase == mapiv1.PhaseDeleting
	booted := running || deleting
	provisioned := booted || phase == mapiv1.PhaseProvisioned

	status.Phase, status.Initialization = "", capiv1.MachineInitializationStatus{}
	if slices.Contains(sharedPhases, phase) {
		status.Phase = phase
		status.Initialization = capiv1.MachineInitializationStatus{InfrastructureProvisioned: &provisioned, BootstrapDataSecretCreated: &booted}
	}
	status.NodeRef.Name = ptr.Deref(from.Status.NodeRef, corev1.ObjectReference{}).Name
	status.Addresses = AddressesToCAPI(from.Status.Addresses)
	status.LastUpdated = ptr.Deref(from.Status.LastUpdated, metav1.Time{})
	status.ObservedGeneration = mirror.Generation

	setObserved(&status.Conditions, mirror.Generation, now,
		either(capiv1.AvailableCondition, running, capiv1.AvailableReason, capiv1.NotAvailableReason),
		either(capiv1.ReadyCondition, running, capiv1.ReadyReason, capiv1.NotReadyReason),
		either(capiv1.BootstrapConfigReadyCondition, booted, capiv1.ReadyReason, capiv1.NotReadyReason),
		either(capiv1.InfrastructureReadyCondition, provisioned, capiv1.ReadyReason, capiv1.NotReadyReason),
		either(capiv1.MachineNodeReadyCondition, booted && status.NodeRef.IsDefined(), capiv1.MachineNodeReadyReason, capiv1.MachineNodeNotReadyReason),
		either(capiv1.DeletingCondition, deleting, capiv1.DeletingReason, capiv1.NotDeletingReason),
	)

	older := mirror.GetV1Beta1Conditions()
	condition.Set((*[]capiv1.Condition)(&older), now,
		olderCondition(capiv1.ReadyV1Beta1Condition, running, capiv1.ConditionSeverityError, ""),
		olderCondition(capiv1.BootstrapReadyV1Beta1Condition, booted, capiv1.ConditionSeverityInfo, ""),
		olderCondition(capiv1.InfrastructureReadyV1Beta1Condition, provisioned, capiv1.ConditionSeverityInfo, capiv1.WaitingForInfrastructureFallbackV1Beta1Reason),
	)
	status.Deprecated = &capiv1.MachineDeprecatedStatus{V1Beta1: &capiv1.MachineV1Beta1DeprecatedStatus{
		Conditions:     older,
		FailureReason:  (*capierrors.MachineStatusError)(from.Status.ErrorReason),
		FailureMessage: from.Status.ErrorMessage,
	}}
}

// MachineStatusToMAPI is the other direction. infraMachine is nil once it has gone.
func MachineStatusToMAPI(platform Platform, from *capiv1.Machine, infraMachine infra.Object, mirror *mapiv1.Machine, now metav1.Time) {
	status := &mirror.Status
	switch phase := from.Status.Phase; {
	case phase == string(capiv1.MachinePhaseDeleted):
		status.Phase = new(mapiv1.PhaseDeleting)
	case slices.Contains(sharedPhases, phase):
		status.Phase = &phase
	default:
		status.Phase = nil
	}
	// CAPI knows only the Node's name, so a fuller reference to the same Node stays.
	if node := from.Status.NodeRef.Name; node == "" {
		status.NodeRef = nil
	} else if status.NodeRef == nil || status.NodeRef.Name != node {
		status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node}
	}
	status.Addresses = nil
	for _, address := range from.Status.Addresses {
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeAddressType(address.Type), Address: address.Address})
	}
	status.LastUpdated = NilIfZero(from.Status.LastUpdated)

	older := ptr.Deref(ptr.Deref(from.Status.Deprecated, capiv1.MachineDeprecatedStatus{}).V1Beta1, capiv1.MachineV1Beta1DeprecatedStatus{})
	status.ErrorReason, status.ErrorMessage = (*mapiv1.MachineStatusError)(older.FailureReason), older.FailureMessage

	if infraMachine != nil {
		stored := ptr.Deref(status.ProviderStatus, runtime.RawExtension{}).Raw
		if updated := platform.ProviderStatus(*infraMachine.Content(), stored, now); len(updated) > 0 {
			status.ProviderStatus = &runtime.RawExtension{Raw: updated}
		}
	}
}

// AddressesToCAPI leaves out what CAPI's schema rejects, such as the empty address of a NIC with no IP.
func AddressesToCAPI(addresses []corev1.NodeAddress) capiv1.MachineAddresses {
	var converted capiv1.MachineAddresses
	for _, address := range addresses {
		if address.Address != "" && slices.Contains(addressTypes, string(address.Type)) {
			converted = append(converted, capiv1.MachineAddress{Type: capiv1.MachineAddressType(address.Type), Address: address.Address})
		}
	}
	return converted
}

func refuseAddresses(addresses []corev1.NodeAddress, at finding.Field) {
	for i, address := range addresses {
		if !slices.Contains(addressTypes, string(address.Type)) {
			at.Index(i).Child("type").RefuseValue(string(address.Type), addressTypes...)
		}
	}
}

func setObserved(list *[]metav1.Condition, generation int64, now metav1.Time, conditions ...metav1.Condition) {
	for i := range conditions {
		conditions[i].ObservedGeneration = generation
	}
	condition.Set(list, now, conditions...)
}

func either(conditionType string, holds bool, reasonIfTrue, reasonIfFalse string) metav1.Condition {
	if holds {
		return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reasonIfTrue}
	}
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reasonIfFalse}
}

func olderCondition(conditionType capiv1.ConditionType, holds bool, severityIfFalse capiv1.ConditionSeverity, reasonIfFalse string) capiv1.Condition {
	if holds {
		return capiv1.Condition{Type: conditionType, Status: corev1.ConditionTrue}
	}
	return capiv1.Condition{Type: conditionType, Status: corev1.ConditionFalse, Severity: severityIfFalse, Reason: reasonIfFalse}
}
