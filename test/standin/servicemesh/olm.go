package servicemesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
)

type bundle struct {
	csv  string
	crds []cluster.CRDs
}

// catalog has each package in the channels whose names start with stable.
var catalog = map[string]bundle{
	"servicemeshoperator":  {"servicemeshoperator.v2.6.0", []cluster.CRDs{MaistraCRDs}},
	"servicemeshoperator3": {"servicemeshoperator3.v3.4.0", []cluster.CRDs{SailCRDs}},
	"sailoperator":         {"sailoperator.v1.30.3", []cluster.CRDs{SailCRDs}},
	"kiali-ossm":           {csv: "kiali-operator.v1.73.0"},
	"jaeger-product":       {csv: "jaeger-operator.v1.57.0"},
}

// StepOLM resolves each Subscription, and installs it once its plan is approved.
func (s *StandIns) StepOLM(ctx context.Context) error {
	var all olm.SubscriptionList
	return each(ctx, s, &all, func(ctx context.Context, subscription *olm.Subscription) error {
		if subscription.Status.InstalledCSV != "" {
			return nil
		}
		manual := slices.ContainsFunc(all.Items, func(other olm.Subscription) bool {
			return other.Namespace == subscription.Namespace && other.GetInstallPlanApproval() == olm.ApprovalManual
		})
		status, err := s.subscribe(ctx, subscription, manual)
		status.LastUpdated = subscription.CreationTimestamp
		return errors.Join(err, s.setStatus(ctx, subscription, func() { subscription.Status = status }))
	})
}

func (s *StandIns) subscribe(ctx context.Context, subscription *olm.Subscription, manual bool) (status olm.SubscriptionStatus, err error) {
	namespace, spec := subscription.Namespace, subscription.Spec
	found, known := catalog[spec.Package]
	if !known || !strings.HasPrefix(spec.Channel, "stable") {
		status.SetCondition(olm.SubscriptionCondition{
			Type: olm.SubscriptionResolutionFailed, Status: corev1.ConditionTrue, Reason: "ConstraintsNotSatisfiable",
			Message: fmt.Sprintf("no operators found in channel %s of package %s", spec.Channel, spec.Package),
		})
		return status, nil
	}
	var groups olmv1.OperatorGroupList
	if err := s.List(ctx, &groups, client.InNamespace(namespace)); err != nil || len(groups.Items) != 1 {
		return status, err
	}

	plan := &olm.InstallPlan{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "install-" + spec.Package},
		Spec:       olm.InstallPlanSpec{ClusterServiceVersionNames: []string{found.csv}, Approval: olm.ApprovalAutomatic, Approved: !manual},
	}
	if manual {
		plan.Spec.Approval = olm.ApprovalManual
	}
	if err = s.Create(ctx, plan); apierrors.IsAlreadyExists(err) {
		err = s.Get(ctx, client.ObjectKeyFromObject(plan), plan)
	}
	if err != nil {
		return status, err
	}
	phase := olm.InstallPlanPhaseRequiresApproval
	status.InstallPlanRef, status.State = &corev1.ObjectReference{Namespace: namespace, Name: plan.Name}, olm.SubscriptionStateUpgradePending
	if plan.Spec.Approved {
		if err := errors.Join(s.Install(found.crds...), s.AddCSV(ctx, namespace, found.csv)); err != nil {
			return status, err
		}
		phase, status.InstalledCSV, status.State = olm.InstallPlanPhaseComplete, found.csv, olm.SubscriptionStateAtLatest
	}
	return status, s.setStatus(ctx, plan, func() { plan.Status = olm.InstallPlanStatus{Phase: phase, CatalogSources: []string{}} })
}

// AddCSV records an operator as installed. As in OLM, that fails if an earlier installation has left its own behind.
func (s *StandIns) AddCSV(ctx context.Context, namespace, name string) error {
	csv := &olm.ClusterServiceVersion{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: olm.ClusterServiceVersionSpec{
		DisplayName: name,
		InstallStrategy: olm.NamedInstallStrategy{
			StrategyName: olm.InstallStrategyNameDeployment, StrategySpec: olm.StrategyDetailsDeployment{DeploymentSpecs: []olm.StrategyDeploymentSpec{}},
		},
	}}
	if err := s.Create(ctx, csv); err != nil {
		return err
	}
	return s.setStatus(ctx, csv, func() { csv.Status.Phase = olm.CSVPhaseSucceeded })
}
