// Package cluster keeps the InfraCluster, the Cluster and its kubeconfig, and reports on the ClusterOperator.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	cpmsv1 "github.com/openshift/api/machine/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsclusters;azureclusters;gcpclusters;ibmpowervsclusters;metal3clusters;nutanixclusters;openstackclusters;vsphereclusters;azureclusteridentities,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsclusters/status;azureclusters/status;gcpclusters/status;ibmpowervsclusters/status;metal3clusters/status;nutanixclusters/status;vsphereclusters/status,verbs=patch
// +kubebuilder:rbac:groups=machine.openshift.io,resources=controlplanemachinesets,verbs=list;watch
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators,verbs=list;watch;create
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators/status,verbs=patch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingwebhookconfigurations,verbs=list;watch

const (
	upstreamLease   = "cluster-capi-operator-leader"
	upstreamWebhook = "openshift-capi-controllers"
	controlPlaneSet = "cluster"
)

// Controller is "cluster" in --controllers.
type Controller struct{}

// Name implements manager.Controller.
func (Controller) Name() string { return "cluster" }

// installer is the part of upstream that installs Cluster API. It stays, and sums up the ClusterOperator.
func installer(settings manager.Settings) manager.Incumbent {
	return manager.Incumbent{Namespace: settings.OperatorNamespace, Name: "capi-operator", PodLabels: labels.Set{"k8s-app": "capi-operator"}}
}

// Caches implements manager.Controller.
func (Controller) Caches(settings manager.Settings) []manager.Cache {
	return append(append(prereq.Caches(settings), installer(settings).Caches()...),
		manager.Cache{Object: &configv1.ClusterOperator{}, Field: manager.Named(clusterwide.ClusterOperatorName), Transform: manager.KeepAll},
		manager.Cache{Object: &cpmsv1.ControlPlaneMachineSet{}, Namespaces: []string{settings.MAPINamespace}},
		manager.Cache{Object: &admissionv1.ValidatingWebhookConfiguration{}, Field: manager.Named(upstreamWebhook)})
}

// situation is what the gate found. The reconciler starts afresh when it changes.
type situation struct {
	release                          string
	hasOperator, hasControlPlaneSets bool
	installerExists, installerRuns   bool
	// leftovers says what upstream has left that stands in the way.
	leftovers string
}

// Prepare implements manager.Controller. On an unsupported platform there is only the ClusterOperator to keep.
func (Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	var infrastructure configv1.Infrastructure
	if err := gate.Get(ctx, prereq.InfrastructureKey, &infrastructure); err != nil {
		return manager.Plan{}, err
	}
	if err := gate.StandBy(ctx, prereq.Upstream(gate.Settings)); err != nil {
		return manager.Plan{}, err
	}
	r := &reconciler{namespaces: prereq.Namespaces(gate.Settings)}
	var err error
	if _, unsupported := platforms.Of(&infrastructure); unsupported == nil {
		if r.platform, err = prereq.Platform(ctx, gate); err == nil && r.platform.Traits().Kinds.Identity != nil {
			err = gate.Require(ctx, r.platform.Traits().Kinds.Identity.New())
		}
	} else {
		err = gate.Require(ctx, &configv1.ClusterOperator{}, &capiv1.Cluster{})
	}
	if err != nil {
		return manager.Plan{}, err
	}
	plan := manager.Plan{Setup: r.setup, Leases: []client.ObjectKey{{Namespace: gate.Settings.CAPINamespace, Name: upstreamLease}}}
	err = r.look(ctx, gate)
	plan.Variant = fmt.Sprintf("%T %+v", r.platform, r.situation)
	return plan, err
}

func (s *situation) look(ctx context.Context, gate *manager.Gate) error {
	var failures [6]error
	installer := installer(gate.Settings)
	s.hasOperator, failures[0] = gate.Serves(ctx, &configv1.ClusterOperator{})
	s.hasControlPlaneSets, failures[1] = gate.Serves(ctx, &cpmsv1.ControlPlaneMachineSet{})
	s.installerRuns, failures[2] = gate.Running(ctx, installer)
	s.installerExists, failures[3] = gate.Find(ctx, client.ObjectKey{Namespace: installer.Namespace, Name: installer.Name}, &appsv1.Deployment{})
	s.leftovers, failures[4] = leftovers(ctx, gate)
	if s.release, failures[5] = gate.Release(ctx); errors.As(failures[5], new(*manager.WaitError)) {
		failures[5] = nil
	}
	return cmp.Or(failures[:]...)
}

func leftovers(ctx context.Context, gate *manager.Gate) (string, error) {
	var found []string
	_, err := prereq.Writer(ctx, gate)
	if wait, waiting := errors.AsType[*manager.WaitError](err); waiting {
		found = append(found, wait.Reason)
		gate.RunWithout(wait)
	} else if err != nil {
		return "", err
	}
	dead, err := gate.Find(ctx, client.ObjectKey{Name: upstreamWebhook}, &admissionv1.ValidatingWebhookConfiguration{})
	if dead {
		found = append(found, "the ValidatingWebhookConfiguration "+upstreamWebhook+" has stopped with its Deployment, and fails every write to the Cluster; delete it")
	}
	return strings.Join(found, ". "), err
}

func (r *reconciler) setup(_ context.Context, mgr ctrl.Manager) error {
	r.Applier, r.server = apply.For(mgr), mgr.GetConfig().Host
	if r.leftovers != "" {
		mgr.GetLogger().WithName("cluster").Info("The operator that Keelson replaces has left something in the way", "reason", r.leftovers)
	}
	pass := manager.Coalesced()
	watches := ctrl.NewControllerManagedBy(mgr).Named("cluster").WatchesRawSource(manager.AtStart())
	if r.hasOperator {
		watches.Watches(&configv1.ClusterOperator{}, pass, builder.WithPredicates(predicate.NewPredicateFuncs(func(operator client.Object) bool {
			return operator.GetName() == clusterwide.ClusterOperatorName
		})))
	}
	if r.platform == nil {
		return watches.Complete(r)
	}
	if r.hasControlPlaneSets {
		watches.Watches(&cpmsv1.ControlPlaneMachineSet{}, pass, builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	if identity := r.platform.Traits().Kinds.Identity; identity != nil {
		watches.Watches(identity.New(), pass)
	}
	concerns, userData := builder.WithPredicates(manager.OnChange(concern)), builder.WithPredicates(manager.OnChange(machines.UserDataOf))
	return watches.
		Watches(&configv1.Infrastructure{}, pass).
		Watches(r.platform.Traits().Kinds.Cluster.New(), pass).
		Watches(&capiv1.Cluster{}, pass).
		Watches(&corev1.Secret{}, pass, builder.WithPredicates(predicate.NewPredicateFuncs(r.inOwnNamespaces))).
		Watches(&mapiv1.Machine{}, pass, concerns).
		Watches(&mapiv1.MachineSet{}, pass, concerns).
		Watches(&capiv1.Machine{}, pass, userData).
		Watches(&capiv1.MachineSet{}, pass, userData).
		Complete(r)
}

func (r *reconciler) inOwnNamespaces(object client.Object) bool {
	return object.GetNamespace() == r.namespaces.MAPI || object.GetNamespace() == r.namespaces.CAPI
}

// concern is all of a MAPI Machine or set that matters here: a master's spec, and a blocked hand-over.
func concern(object client.Object) string {
	blocker := pair.AuthorityOf(object).Condition(pair.BlockedCondition).Reason
	if clusterwide.IsMaster(object) {
		return fmt.Sprint(blocker, object.GetGeneration())
	}
	return blocker
}
