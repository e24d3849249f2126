package standin

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/fleet"
)

const providerFinalizer = "awsmachine.infrastructure.cluster.x-k8s.io"

func isPaused(object client.Object) bool {
	_, paused := object.GetAnnotations()[capiv1.PausedAnnotation]
	return paused
}

// mayAct is how CAPI's controllers behave: a pass that changes the Paused condition does nothing else.
func (m *Machines) mayAct(object client.Object, reported metav1.ConditionStatus) bool {
	return !m.options.OnlyAcknowledge && !isPaused(object) && reported == metav1.ConditionFalse
}

func pausedCondition(object client.Object) metav1.Condition {
	if isPaused(object) {
		return metav1.Condition{Type: capiv1.PausedCondition, Status: metav1.ConditionTrue, Reason: capiv1.PausedReason}
	}
	return metav1.Condition{Type: capiv1.PausedCondition, Status: metav1.ConditionFalse, Reason: capiv1.NotPausedReason}
}

// capiSet only acknowledges and lets go. Scaling is tested against the real manager.
func (m *Machines) capiSet(ctx context.Context, set *capiv1.MachineSet) error {
	switch acts := m.mayAct(set, condition.Status(set.Status.Conditions, capiv1.PausedCondition)); {
	case set.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(set, capiv1.MachineSetFinalizer):
		return edit(ctx, m.client, set, func() { controllerutil.AddFinalizer(set, capiv1.MachineSetFinalizer) })
	case acts && set.DeletionTimestamp != nil:
		return edit(ctx, m.client, set, func() { controllerutil.RemoveFinalizer(set, capiv1.MachineSetFinalizer) })
	default:
		return editStatus(ctx, m.client, set, func() { condition.Set(&set.Status.Conditions, metav1.Now(), pausedCondition(set)) })
	}
}

func (m *Machines) capiMachine(ctx context.Context, object *capiv1.Machine) error {
	if !m.mayAct(object, condition.Status(object.Status.Conditions, capiv1.PausedCondition)) {
		return editStatus(ctx, m.client, object, func() { condition.Set(&object.Status.Conditions, metav1.Now(), pausedCondition(object)) })
	}
	infraMachine := m.kinds.Machine.New()
	err := m.client.Get(ctx, client.ObjectKey{Namespace: object.Namespace, Name: object.Spec.InfrastructureRef.Name}, infraMachine)
	if object.DeletionTimestamp != nil {
		return m.deleteCAPIMachine(ctx, object, infraMachine, err == nil)
	}
	if err != nil {
		return err
	}
	providerID := jsondoc.Lenient[awsSpec](infraMachine.Content().Spec).ProviderID
	if err := edit(ctx, m.client, object, func() {
		controllerutil.AddFinalizer(object, capiv1.MachineFinalizer)
		object.Spec.ProviderID = providerID
	}); err != nil || object.Status.Phase == string(capiv1.MachinePhaseRunning) {
		return err
	}
	return editStatus(ctx, m.client, object, func() {
		if object.Status.Phase = string(capiv1.MachinePhaseProvisioning); providerID != "" {
			object.Status.Phase = string(capiv1.MachinePhaseRunning)
		}
	})
}

func (m *Machines) deleteCAPIMachine(ctx context.Context, object *capiv1.Machine, infraMachine infra.Object, infraExists bool) error {
	err := editStatus(ctx, m.client, object, func() { object.Status.Phase = string(capiv1.MachinePhaseDeleting) })
	hooked := slices.ContainsFunc(slices.Collect(maps.Keys(object.Annotations)), func(key string) bool { return strings.Contains(key, ".delete.hook.") })
	switch {
	case err != nil || hooked:
		return err
	case infraExists:
		return m.client.Delete(ctx, infraMachine)
	default:
		return edit(ctx, m.client, object, func() { controllerutil.RemoveFinalizer(object, capiv1.MachineFinalizer) })
	}
}

type awsSpec struct {
	ProviderID string `json:"providerID,omitempty"`
	InstanceID string `json:"instanceID,omitempty"`
}

type awsStatus struct {
	Ready         bool               `json:"ready,omitempty"`
	InstanceState string             `json:"instanceState,omitempty"`
	Conditions    []capiv1.Condition `json:"conditions,omitempty"`
}

// awsMachine launches an instance for an AWSMachine that has no providerID, and terminates that of one that is deleted.
func (m *Machines) awsMachine(ctx context.Context, object infra.Object) error {
	owner := machine.OwnerOf(object, machine.KindMachine)
	if owner == nil {
		return nil
	}
	body, spec := object.Content(), jsondoc.Lenient[awsSpec](object.Content().Spec)
	if !m.mayAct(object, body.Condition(capiv1.PausedCondition)) {
		m.Cloud.pause(Provider, owner.Name, spec.ProviderID)
		paused := pausedCondition(object)
		return m.editAWSStatus(ctx, object, func(status *awsStatus) {
			condition.Set(&status.Conditions, metav1.Now(), capiv1.Condition{Type: capiv1.PausedCondition, Status: corev1.ConditionStatus(paused.Status), Reason: paused.Reason})
		})
	}
	if object.GetDeletionTimestamp() != nil {
		if err := m.Cloud.terminate(ctx, Provider, owner.Name, spec.ProviderID); err != nil {
			return err
		}
		return edit(ctx, m.client, object, func() { controllerutil.RemoveFinalizer(object, providerFinalizer) })
	}
	if err := edit(ctx, m.client, object, func() { controllerutil.AddFinalizer(object, providerFinalizer) }); err != nil {
		return err
	}
	instance, err := m.Cloud.run(ctx, Provider, owner.Name, spec.ProviderID)
	if err != nil {
		return err
	}
	if err := edit(ctx, m.client, object, func() {
		body.Spec = EditJSON(body.Spec, func(spec *awsSpec) { *spec = awsSpec{fleet.ProviderID(instance), instance} })
	}); err != nil {
		return err
	}
	return m.editAWSStatus(ctx, object, func(status *awsStatus) { status.Ready, status.InstanceState = true, "running" })
}

func (m *Machines) editAWSStatus(ctx context.Context, object infra.Object, change func(*awsStatus)) error {
	return editStatus(ctx, m.client, object, func() { object.Content().Status = EditJSON(object.Content().Status, change) })
}
