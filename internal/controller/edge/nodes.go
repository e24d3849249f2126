package edge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
)

// keepReadiness drops what is large in a Node, or changes with each heartbeat.
func keepReadiness(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		ready := slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type != corev1.NodeReady })
		node.Status = corev1.NodeStatus{Conditions: slices.Clone(ready)}
	}
	return compact(object)
}

func nodeFacts(object client.Object) string {
	node, _ := object.(*corev1.Node)
	return fmt.Sprint(node.Labels, nodegroup.ReadyStatusOf(node), nodegroup.Evicting(node), node.Annotations[nodegroup.ZoneAnnotation])
}

// settle returns the node as it is then stored. The write that takes a node out of
// a group also notes the evictions to come, so that they outlast a restart.
func (g *groups) settle(ctx context.Context, stored, want *corev1.Node) (*corev1.Node, error) {
	stored, err := g.write(ctx, stored, want)
	if err != nil || len(nodegroup.Evicting(stored)) == 0 {
		return stored, err
	}
	if done, err := g.evict(ctx, stored); !done {
		return stored, err
	}
	want = stored.DeepCopy()
	delete(want.Annotations, nodegroup.EvictingAnnotation)
	return g.write(ctx, stored, want)
}

func (g *groups) write(ctx context.Context, stored, want *corev1.Node) (*corev1.Node, error) {
	if !nodegroup.Differs(stored, want) {
		return stored, nil
	}
	if err := apply.Patch(ctx, g.client, stored, want); err != nil {
		return stored, fmt.Errorf("label node %s: %w", stored.Name, err)
	}
	return want, nil
}

// evict reports whether every pod that must leave the node is on its way.
func (g *groups) evict(ctx context.Context, node *corev1.Node) (done bool, err error) {
	var pods corev1.PodList
	if err := g.live.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name}); err != nil {
		return false, fmt.Errorf("list the pods of node %s: %w", node.Name, err)
	}
	done = true
	for i := range pods.Items {
		pod := &pods.Items[i]
		if !nodegroup.MustLeave(pod, node) {
			continue
		}
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}}
		refusal := g.live.SubResource("eviction").Create(ctx, pod, eviction)
		if refusal == nil || apierrors.IsNotFound(refusal) {
			continue
		}
		if done = false; !apierrors.IsTooManyRequests(refusal) {
			err = errors.Join(err, fmt.Errorf("evict pod %s/%s: %w", pod.Namespace, pod.Name, refusal))
		}
	}
	return done, err
}
