package fleet

import (
	"context"
	"path"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
)

// Unconvertible returns a set whose workers are behind a load balancer, which Cluster API cannot express.
func (f Fleet) Unconvertible(name string, replicas int32) *mapiv1.MachineSet {
	set := f.Set(name, replicas)
	set.Spec.Template.Spec.ProviderSpec = ProviderSpec(func(config *mapiv1.AWSMachineProviderConfig) {
		config.LoadBalancers = []mapiv1.LoadBalancerReference{{Name: "ingress", Type: "network"}}
	})
	return set
}

// AddNodes registers a ready Node for each Machine that lacks one.
func (f Fleet) AddNodes(ctx context.Context) error {
	var machines mapiv1.MachineList
	if err := f.List(ctx, &machines, client.InNamespace(f.MAPI)); err != nil {
		return err
	}
	group := cluster.Workers()
	for _, m := range machines.Items {
		if m.Spec.ProviderID == nil {
			continue
		}
		group.Go(func() error {
			return client.IgnoreAlreadyExists(f.Create(ctx, &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: NodeName(path.Base(*m.Spec.ProviderID))},
				Spec:       corev1.NodeSpec{ProviderID: *m.Spec.ProviderID},
				Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
			}))
		})
	}
	return group.Wait()
}
