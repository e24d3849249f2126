package edge

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,resourceNames=controller-manager,verbs=list;watch

// kubeEdgeBinding gives KubeEdge's controller manager its rights, in its manifests and in its Helm chart.
const kubeEdgeBinding = "controller-manager"

func kubeEdgeIn(namespace string) manager.Incumbent {
	return manager.Incumbent{
		Namespace: namespace, Name: "kubeedge-controller-manager",
		// KubeEdge's manifests and its Helm chart have only this label in common.
		PodLabels: labels.Set{"kubeedge": "controller-manager"},
		TakeOver:  "scale it to zero, as docs/edge.md shows",
	}
}

// standBy finds KubeEdge by its binding, since Helm installs it anywhere.
// Looking in every namespace would let a tenant stop the controller with one pod.
func (c *Controller) standBy(ctx context.Context, gate *manager.Gate) error {
	if err := gate.StandBy(ctx, kubeEdgeIn(c.KubeEdgeNamespace)); err != nil {
		return err
	}
	var binding rbacv1.ClusterRoleBinding
	if _, err := gate.Find(ctx, client.ObjectKey{Name: kubeEdgeBinding}, &binding); err != nil {
		return err
	}
	for _, subject := range binding.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			if err := gate.StandBy(ctx, kubeEdgeIn(subject.Namespace)); err != nil {
				return err
			}
		}
	}
	return nil
}
