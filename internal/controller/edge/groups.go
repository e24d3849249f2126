package edge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
	"github.com/keelson-operator/keelson/internal/status"
)

// evictionPoll is how often a refused eviction is tried again. Pods and their budgets are not watched.
const evictionPoll = 5 * time.Second

// groups settles all NodeGroups in one pass, so that no two race for a node and no event reaches the wrong one.
type groups struct {
	client  client.Client
	live    client.Client
	workers int
	summary summarizer
}

func setupGroups(mgr ctrl.Manager, c client.Client, workers int, summary summarizer) error {
	live, err := liveClient(mgr, "")
	if err != nil {
		return err
	}
	all := manager.Always("all")
	return ctrl.NewControllerManagedBy(mgr).Named("nodegroups").WithOptions(manager.Backoff(firstRetry)).
		Watches(&v1alpha1.NodeGroup{}, all).
		Watches(&corev1.Node{}, all, builder.WithPredicates(manager.OnChange(nodeFacts))).
		Complete(&groups{c, live, workers, summary})
}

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

// Reconcile implements reconcile.Reconciler.
func (g *groups) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var all v1alpha1.NodeGroupList
	var nodes corev1.NodeList
	if err := errors.Join(g.client.List(ctx, &all), g.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)); err != nil {
		return ctrl.Result{}, fmt.Errorf("list groups and nodes: %w", err)
	}
	// No node is labelled for a group that could vanish without releasing it.
	if err := g.each(len(all.Items), func(i int) error { return g.protect(ctx, &all.Items[i]) }); err != nil {
		return manager.Retry(err)
	}

	index, placements := nodegroup.Index(all.Items), make([]nodegroup.Placement, len(nodes.Items))
	nodesErr := g.each(len(nodes.Items), func(i int) (err error) {
		placements[i] = index.Decide(&nodes.Items[i])
		placements[i].Node, err = g.settle(ctx, &nodes.Items[i], placements[i].Node)
		return err
	})
	if manager.IsRace(nodesErr) {
		return manager.Retry(nodesErr)
	}
	rolls := nodegroup.Rolls(placements)
	groupsErr := g.each(len(all.Items), func(i int) error { return g.report(ctx, &all.Items[i], rolls[all.Items[i].Name]) })
	if nodesErr != nil {
		return ctrl.Result{}, errors.Join(nodesErr, groupsErr)
	}
	if groupsErr == nil && slices.ContainsFunc(placements, func(p nodegroup.Placement) bool { return len(nodegroup.Evicting(p.Node)) > 0 }) {
		return ctrl.Result{RequeueAfter: evictionPoll}, nil
	}
	return manager.Retry(groupsErr)
}

// each does all the work, whatever fails, and returns the first error.
func (g *groups) each(count int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(g.workers)
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

func (g *groups) protect(ctx context.Context, group *v1alpha1.NodeGroup) error {
	if group.DeletionTimestamp != nil {
		return nil
	}
	return apply.SetFinalizer(ctx, g.client, group, nodegroup.Finalizer, true)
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

// report writes a group's status, or lets a deleted group go once nothing of it is left.
func (g *groups) report(ctx context.Context, group *v1alpha1.NodeGroup, roll nodegroup.Roll) error {
	if group.DeletionTimestamp != nil && roll.IsEmpty() {
		return apply.SetFinalizer(ctx, g.client, group, nodegroup.Finalizer, false)
	}
	marked := group.DeepCopy()
	entries, ready := roll.Status(group)
	marked.Status.NodeStatuses = entries
	g.summary.mark(&marked.Status.Summary, group.Generation, ready)
	return status.Write(ctx, g.client, group, marked)
}
