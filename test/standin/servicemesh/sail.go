package servicemesh

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// StepSail answers Istios and the IstioCNI, and reports a pod for each injected gateway.
func (s *StandIns) StepSail(ctx context.Context) error {
	return errors.Join(
		each(ctx, s, &sail.IstioCNIList{}, func(ctx context.Context, cni *sail.IstioCNI) error {
			return s.setStatus(ctx, cni, func() { cni.Status = s.sailStatus(ctx, cni.Generation, cni.Spec) })
		}),
		each(ctx, s, &sail.IstioList{}, func(ctx context.Context, istio *sail.Istio) error {
			return s.setStatus(ctx, istio, func() {
				istio.Status = s.sailStatus(ctx, istio.Generation, istio.Spec)
				istio.Status.ActiveRevisionName = istio.Name
			})
		}),
		each(ctx, s, &appsv1.DeploymentList{}, func(ctx context.Context, d *appsv1.Deployment) error {
			if d.Spec.Template.Annotations["inject.istio.io/templates"] != "gateway" {
				return nil
			}
			return s.setStatus(ctx, d, func() { d.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1} })
		}))
}

func (s *StandIns) sailStatus(ctx context.Context, generation int64, spec sail.Spec) sail.Status {
	status := sail.Status{ObservedGeneration: generation, Conditions: readyCondition("Healthy", "")}
	if err := s.Get(ctx, client.ObjectKey{Name: spec.Namespace}, &corev1.Namespace{}); err != nil {
		status.Conditions = readyCondition("ReconcileError", err.Error())
	}
	return status
}
