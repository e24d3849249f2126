package machine

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capierrors "sigs.k8s.io/cluster-api/api/deprecated/errors"

	"github.com/keelson-operator/keelson/internal/condition"
)

// SetStatusToCAPI brings the mirror's status up to date, once the source's controller has seen its latest spec.
func SetStatusToCAPI(from *mapiv1.MachineSet, mirror *capiv1.MachineSet, now metav1.Time) {
	if from.Status.ObservedGeneration != from.Generation {
		return
	}
	have, want := from.Status, ptr.Deref(from.Spec.Replicas, 1)
	status := &mirror.Status
	status.Replicas = &have.Replicas
	status.ReadyReplicas = NilIfZero(have.ReadyReplicas)
	status.AvailableReplicas = NilIfZero(have.AvailableReplicas)
	status.UpToDateReplicas = new(int32(0))
	status.ObservedGeneration = mirror.Generation
	if selector, err := metav1.LabelSelectorAsSelector(&mirror.Spec.Selector); err == nil {
		status.Selector = selector.String()
	}

	created, ready := have.Replicas == want, have.ReadyReplicas == want
	setObserved(&status.Conditions, mirror.Generation, now,
		either(capiv1.ScalingUpCondition, want > have.Replicas, capiv1.ScalingUpReason, capiv1.NotScalingUpReason),
		either(capiv1.ScalingDownCondition, want < have.Replicas, capiv1.ScalingDownReason, capiv1.NotScalingDownReason),
		either(capiv1.MachinesReadyCondition, ready, capiv1.ReadyReason, capiv1.NotReadyReason),
		either(capiv1.MachinesUpToDateCondition, have.FullyLabeledReplicas == want, capiv1.UpToDateReason, capiv1.NotUpToDateReason),
		either(capiv1.DeletingCondition, from.DeletionTimestamp != nil, capiv1.DeletingReason, capiv1.NotDeletingReason),
	)

	older := mirror.GetV1Beta1Conditions()
	condition.Set((*[]capiv1.Condition)(&older), now,
		olderCondition(capiv1.ReadyV1Beta1Condition, created && ready, capiv1.ConditionSeverityWarning, ""),
		olderCondition(capiv1.ResizedV1Beta1Condition, created, capiv1.ConditionSeverityWarning, ""),
		olderCondition(capiv1.MachinesCreatedV1Beta1Condition, created, capiv1.ConditionSeverityWarning, ""),
		olderCondition(capiv1.MachinesReadyV1Beta1Condition, ready, capiv1.ConditionSeverityWarning, ""),
	)
	status.Deprecated = &capiv1.MachineSetDeprecatedStatus{V1Beta1: &capiv1.MachineSetV1Beta1DeprecatedStatus{
		Conditions:           older,
		FailureReason:        (*capierrors.MachineSetStatusError)(have.ErrorReason),
		FailureMessage:       have.ErrorMessage,
		FullyLabeledReplicas: have.FullyLabeledReplicas,
		ReadyReplicas:        have.ReadyReplicas,
		AvailableReplicas:    have.AvailableReplicas,
	}}
}

// SetStatusToMAPI is the other direction. It prefers CAPI's current counts to its deprecated ones.
func SetStatusToMAPI(from *capiv1.MachineSet, mirror *mapiv1.MachineSet) {
	if from.Status.ObservedGeneration != from.Generation {
		return
	}
	status := &mirror.Status
	status.Replicas = ptr.Deref(from.Status.Replicas, 0)
	older := ptr.Deref(ptr.Deref(from.Status.Deprecated, capiv1.MachineSetDeprecatedStatus{}).V1Beta1,
		capiv1.MachineSetV1Beta1DeprecatedStatus{FullyLabeledReplicas: status.Replicas})
	status.ReadyReplicas = ptr.Deref(from.Status.ReadyReplicas, older.ReadyReplicas)
	status.AvailableReplicas = ptr.Deref(from.Status.AvailableReplicas, older.AvailableReplicas)
	status.FullyLabeledReplicas = older.FullyLabeledReplicas
	status.LabelSelector = from.Status.Selector
	status.ObservedGeneration = mirror.Generation
	status.ErrorReason, status.ErrorMessage = (*mapiv1.MachineSetStatusError)(older.FailureReason), older.FailureMessage
}
