package standin

import (
	"context"
	"maps"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/test/fleet"
)

// acknowledgeMAPI fills in an empty authority, or reports whether the object is paused.
func acknowledgeMAPI(requested mapiv1.MachineAuthority, current *mapiv1.MachineAuthority, conditions *[]mapiv1.Condition) {
	paused := mapiv1.Condition{Type: "Paused", Status: corev1.ConditionTrue, Reason: "AuthoritativeAPINotMachineAPI"}
	switch *current {
	case "":
		*current = requested
		return
	case mapiv1.MachineAuthorityMachineAPI:
		paused.Status, paused.Severity, paused.Reason = corev1.ConditionFalse, mapiv1.ConditionSeverityInfo, "AuthoritativeAPIMachineAPI"
	default:
	}
	condition.Set(conditions, metav1.Now(), paused)
}

// mapiMachine acts in the very pass in which it finds itself in charge, as the real controller does.
func (m *Machines) mapiMachine(ctx context.Context, object *mapiv1.Machine) error {
	providerID := ptr.Deref(object.Spec.ProviderID, "")
	inCharge := object.Status.AuthoritativeAPI == mapiv1.MachineAuthorityMachineAPI
	if !inCharge {
		m.Cloud.pause(MachineAPI, object.Name, providerID)
	}
	err := editStatus(ctx, m.client, object, func() {
		acknowledgeMAPI(object.Spec.AuthoritativeAPI, &object.Status.AuthoritativeAPI, &object.Status.Conditions)
	})
	switch {
	case err != nil || !inCharge || m.options.OnlyAcknowledge:
		return err
	case object.DeletionTimestamp != nil:
		return m.deleteMAPIMachine(ctx, object)
	case !controllerutil.ContainsFinalizer(object, mapiv1.MachineFinalizer):
		return edit(ctx, m.client, object, func() { controllerutil.AddFinalizer(object, mapiv1.MachineFinalizer) })
	case object.Status.Phase == nil:
		return editStatus(ctx, m.client, object, func() { object.Status.Phase = new(mapiv1.PhaseProvisioning) })
	}

	instance, err := m.Cloud.run(ctx, MachineAPI, object.Name, providerID)
	if err != nil || *object.Status.Phase == mapiv1.PhaseRunning {
		return err
	}
	if err := edit(ctx, m.client, object, func() { fleet.Boot(object, instance) }); err != nil {
		return err
	}
	return editStatus(ctx, m.client, object, func() { fleet.Boot(object, instance) })
}

func (m *Machines) deleteMAPIMachine(ctx context.Context, object *mapiv1.Machine) error {
	err := editStatus(ctx, m.client, object, func() { object.Status.Phase = new(mapiv1.PhaseDeleting) })
	hooks := object.Spec.LifecycleHooks
	if err != nil || len(hooks.PreDrain)+len(hooks.PreTerminate) > 0 || !controllerutil.ContainsFinalizer(object, mapiv1.MachineFinalizer) {
		return err
	}
	if err := m.Cloud.terminate(ctx, MachineAPI, object.Name, ptr.Deref(object.Spec.ProviderID, "")); err != nil {
		return err
	}
	return edit(ctx, m.client, object, func() { controllerutil.RemoveFinalizer(object, mapiv1.MachineFinalizer) })
}

func (m *Machines) mapiSet(ctx context.Context, set *mapiv1.MachineSet) error {
	inCharge := set.Status.AuthoritativeAPI == mapiv1.MachineAuthorityMachineAPI
	err := editStatus(ctx, m.client, set, func() {
		acknowledgeMAPI(set.Spec.AuthoritativeAPI, &set.Status.AuthoritativeAPI, &set.Status.Conditions)
	})
	if err != nil || !inCharge || !m.options.Scale || set.DeletionTimestamp != nil {
		return err
	}
	// The real controller waits for its cache after each change. Reading live has the same effect.
	var selected mapiv1.MachineList
	if err := m.fleet.List(ctx, &selected, client.InNamespace(set.Namespace), client.MatchingLabels(set.Spec.Selector.MatchLabels)); err != nil {
		return err
	}
	if err := m.fleet.Get(ctx, client.ObjectKeyFromObject(set), set); err != nil || set.DeletionTimestamp != nil {
		return err
	}
	members := slices.DeleteFunc(selected.Items, func(member mapiv1.Machine) bool {
		return member.DeletionTimestamp != nil || metav1.GetControllerOf(&member) != nil && !metav1.IsControlledBy(&member, set)
	})
	if err := m.scaleMAPISet(ctx, set, members); err != nil {
		return err
	}
	return editStatus(ctx, m.client, set, func() {
		count := int32(len(members)) //nolint:gosec // A test's fleet is small.
		set.Status.Replicas, set.Status.FullyLabeledReplicas, set.Status.ReadyReplicas, set.Status.AvailableReplicas = count, count, count, count
		set.Status.ObservedGeneration = set.Generation
	})
}

// scaleMAPISet makes one change. Its event brings the next pass.
func (m *Machines) scaleMAPISet(ctx context.Context, set *mapiv1.MachineSet, members []mapiv1.Machine) error {
	owners := []metav1.OwnerReference{*metav1.NewControllerRef(set, mapiv1.GroupVersion.WithKind(machine.KindMachineSet))}
	if i := slices.IndexFunc(members, func(member mapiv1.Machine) bool { return len(member.OwnerReferences) == 0 }); i >= 0 {
		return edit(ctx, m.client, &members[i], func() { members[i].OwnerReferences = owners })
	}
	switch want := int(ptr.Deref(set.Spec.Replicas, 1)); {
	case len(members) < want:
		template := set.Spec.Template.DeepCopy()
		return m.client.Create(ctx, &mapiv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, GenerateName: set.Name + "-", Labels: template.Labels, Annotations: maps.Clone(template.Annotations), OwnerReferences: owners},
			Spec:       template.Spec,
		})
	case len(members) > want:
		marked := slices.IndexFunc(members, func(member mapiv1.Machine) bool {
			return member.Annotations["machine.openshift.io/delete-machine"] != ""
		})
		return m.client.Delete(ctx, &members[max(marked, 0)])
	}
	return nil
}
