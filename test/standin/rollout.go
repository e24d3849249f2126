package standin

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RollOut stands in for the Deployment controller and the kubelets, once: it reports every Deployment of a namespace as ready.
func RollOut(ctx context.Context, c client.Client, namespace string) error {
	var deployments appsv1.DeploymentList
	err := c.List(ctx, &deployments, client.InNamespace(namespace))
	for i := 0; err == nil && i < len(deployments.Items); i++ {
		d := &deployments.Items[i]
		err = editStatus(ctx, c, d, func() {
			n := *d.Spec.Replicas
			d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
		})
	}
	return err
}
