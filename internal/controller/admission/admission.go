// Package admission keeps the machine policies in place, since an OLM bundle cannot carry them.
package admission

import (
	"cmp"
	"context"

	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine/policy"
	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=selfsubjectreviews,verbs=create

// Controller is "admission" in --controllers.
type Controller struct{}

// Name implements manager.Controller.
func (Controller) Name() string { return "admission" }

// Caches implements manager.Controller.
func (Controller) Caches(settings manager.Settings) []manager.Cache {
	return append(prereq.Caches(settings), manager.Cache{Object: &admissionv1.ValidatingAdmissionPolicy{}})
}

// Prepare implements manager.Controller.
func (Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	platform, err := prereq.Migration(ctx, gate)
	if err != nil {
		return manager.Plan{}, err
	}
	var infrastructure configv1.Infrastructure
	if err := cmp.Or(
		gate.StandBy(ctx, prereq.Upstream(gate.Settings)),
		gate.Require(ctx, &admissionv1.ValidatingAdmissionPolicy{}, &admissionv1.ValidatingAdmissionPolicyBinding{}),
		gate.Get(ctx, prereq.InfrastructureKey, &infrastructure)); err != nil {
		return manager.Plan{}, err
	}
	cluster := policy.Cluster{Name: infrastructure.Status.InfrastructureName, Traits: platform.Traits(), Namespaces: prereq.Namespaces(gate.Settings)}
	return manager.Plan{Variant: cluster.Name + " " + string(cluster.Traits.Type), Setup: func(ctx context.Context, mgr ctrl.Manager) (err error) {
		if cluster.Operator, err = prereq.User(ctx, mgr.GetClient()); err != nil {
			return err
		}
		ours := builder.WithPredicates(predicate.NewPredicateFuncs(apply.Owned))
		return ctrl.NewControllerManagedBy(mgr).Named("admission").
			WatchesRawSource(manager.AtStart()).
			Watches(&admissionv1.ValidatingAdmissionPolicy{}, manager.Coalesced(), ours).
			Watches(&admissionv1.ValidatingAdmissionPolicyBinding{}, manager.Coalesced(), ours).
			Complete(&reconciler{apply.For(mgr), policy.All(cluster)})
	}}, nil
}

type reconciler struct {
	apply.Applier
	policies []policy.Policy
}

// Reconcile restores every policy. Their names are Keelson's, so one that has lost its label is taken back.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	options := apply.Options{Adopt: apply.Any}
	var failures []error
	for _, p := range r.policies {
		for _, object := range []client.Object{p.Policy, p.Binding} {
			_, _, err := apply.Apply(ctx, r.Applier, object, options)
			failures = append(failures, err)
		}
	}
	return manager.Retry(failures...)
}
