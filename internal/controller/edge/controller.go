// Package edge serves KubeEdge's EdgeApplication and NodeGroup. It gathers and
// writes; packages override and nodegroup decide.
package edge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
)

// +kubebuilder:rbac:groups=apps.kubeedge.io,resources=edgeapplications;nodegroups,verbs=list;watch;patch
// +kubebuilder:rbac:groups=apps.kubeedge.io,resources=edgeapplications/status;nodegroups/status,verbs=patch
// +kubebuilder:rbac:groups=apps.kubeedge.io,resources=edgeapplications/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments;statefulsets;daemonsets;replicasets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs;cronjobs,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods;services;configmaps,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Controller is "edge" in --controllers.
type Controller struct {
	Policy override.Policy
	// KubeEdgeNamespace is where KubeEdge's controller manager would run.
	KubeEdgeNamespace string
}

// Name implements manager.Controller.
func (*Controller) Name() string { return "edge" }

// AddFlags adds the controller's flags to "keelson run".
func (c *Controller) AddFlags(flags *pflag.FlagSet) {
	c.Policy.AddFlags(flags)
	flags.StringVar(&c.KubeEdgeNamespace, "kubeedge-namespace", "kubeedge", "where to look for KubeEdge's controller manager, besides the namespace that its ClusterRoleBinding names")
}

// Caches implements manager.Controller. The generated objects are in a cache of their own.
func (c *Controller) Caches(manager.Settings) []manager.Cache {
	return append(kubeEdgeIn(metav1.NamespaceAll).Caches(),
		manager.Cache{Object: &rbacv1.ClusterRoleBinding{}, Field: manager.Named(kubeEdgeBinding)},
		manager.Cache{Object: &v1alpha1.EdgeApplication{}, Namespaces: []string{metav1.NamespaceAll}},
		manager.Cache{Object: &v1alpha1.NodeGroup{}},
		manager.Cache{Object: &corev1.Node{}, Transform: keepReadiness})
}

// Prepare implements manager.Controller.
func (c *Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	if err := gate.RequireAddOn(ctx, c.Name(), &v1alpha1.EdgeApplication{}, &v1alpha1.NodeGroup{}); err != nil {
		return manager.Plan{}, err
	}
	// This comes second, so that a cluster with no such CRDs is not asked for Nodes again and again.
	if err := gate.RequireAddOn(ctx, c.Name(), &corev1.Node{}, &rbacv1.ClusterRoleBinding{}); err != nil {
		return manager.Plan{}, err
	}
	if err := c.standBy(ctx, gate); err != nil {
		return manager.Plan{}, err
	}
	ofApps, appsErr := gate.HasField(ctx, "edgeapplications."+v1alpha1.GroupVersion.Group, "status.conditions")
	ofGroups, groupsErr := gate.HasField(ctx, groupCRD, "status.conditions")
	return manager.Plan{
		Variant: fmt.Sprint(ofApps, ofGroups),
		Setup: func(ctx context.Context, mgr ctrl.Manager) error {
			consistent, err := manager.ConsistentClient(mgr, mgr.GetConfig())
			if err != nil {
				return err
			}
			return errors.Join(
				setupApplications(ctx, mgr, consistent, c.Policy, summarizer(ofApps)),
				setupGroups(mgr, consistent, gate.Settings.Workers, summarizer(ofGroups)))
		},
	}, errors.Join(appsErr, groupsErr)
}

// summarizer is false under KubeEdge's own CRD, where a condition would be dropped and so written for ever.
type summarizer bool

func (hasRoom summarizer) mark(summary *v1alpha1.Summary, generation int64, ready metav1.Condition) {
	if hasRoom {
		summary.ObservedGeneration, ready.ObservedGeneration = generation, generation
		condition.Set(&summary.Conditions, metav1.Now(), ready)
	}
}

// firstRetry is long, since one pass may repeat many failed writes.
const firstRetry = time.Second
