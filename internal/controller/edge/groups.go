package edge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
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

var groupCRD = "nodegroups." + v1alpha1.GroupVersion.Group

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

// Reconcile implements reconcile.Reconciler.
func (g *groups) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var all v1alpha1.NodeGroupList
	var nodes corev1.NodeList
	if err := errors.Join(g.client.List(ctx, &all), g.client.List(ctx, &nodes, client.UnsafeDisableDeepCopy)); err != nil {
		return ctrl.Result{}, fmt.Errorf("list groups and nodes: %w", err)
	}
	// Whoever deletes the CRD is uninstalling, not asking for every site's pods to be evicted.
	if uninstalling, err := g.isUninstalling(ctx, all.Items); err != nil {
		return ctrl.Result{}, err
	} else if uninstalling {
		return manager.Retry(g.each(len(all.Items), func(i int) error { return apply.SetFinalizer(ctx, g.client, &all.Items[i], nodegroup.Finalizer, false) }))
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

func (g *groups) isUninstalling(ctx context.Context, all []v1alpha1.NodeGroup) (bool, error) {
	if !slices.ContainsFunc(all, func(group v1alpha1.NodeGroup) bool { return group.DeletionTimestamp != nil }) {
		return false, nil
	}
	return manager.CRDDeleting(ctx, g.live, groupCRD)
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
