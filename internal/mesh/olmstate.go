package mesh

import (
	"cmp"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

func csvState(csv *olm.ClusterServiceVersion) State {
	switch csv.Status.Phase {
	case olm.CSVPhaseSucceeded:
		return met("%s is installed", csv.Name)
	case olm.CSVPhaseFailed:
		return Unmet(ReasonInstallFailed, "%s has failed with %s: %s", Describe(csv), csv.Status.Reason, csv.Status.Message)
	}
	return Unmet(ReasonInstalling, "%s is %s", Describe(csv), cmp.Or(csv.Status.Phase, olm.CSVPhasePending))
}

// subscriptionFailures are the conditions for which True is bad news, the most telling first.
var subscriptionFailures = []olm.SubscriptionConditionType{
	olm.SubscriptionResolutionFailed, olm.SubscriptionInstallPlanFailed, olm.SubscriptionBundleUnpackFailed,
	olm.SubscriptionInstallPlanMissing, olm.SubscriptionCatalogSourcesUnhealthy,
}

func subscriptionState(s *olm.Subscription, w *World) State {
	state := Unmet(ReasonInstalling, "waiting for OLM to install %s", s.Spec.Package)
	if csv := named(w.CSVs, s.Namespace, s.Status.InstalledCSV); csv != nil {
		state = csvState(csv)
	}
	// The plan's own phase counts: one Manual Subscription makes its neighbours manual too.
	var waiting *olm.InstallPlan
	if ref := s.Status.InstallPlanRef; ref != nil {
		waiting = find(w.InstallPlans, func(plan *olm.InstallPlan) bool {
			return plan.Namespace == s.Namespace && plan.Name == ref.Name && plan.Status.Phase == olm.InstallPlanPhaseRequiresApproval && !plan.Spec.Approved
		})
	}
	switch {
	case state.Met && waiting != nil:
		return met("%s, and %s waits for approval", state.Message, Describe(waiting))
	case state.Met: // A failure can linger long after OLM has recovered.
		return state
	case waiting != nil:
		return Unmet(ReasonApprovalRequired, "%s waits for approval to install %s; set its spec.approved to true",
			Describe(waiting), strings.Join(waiting.Spec.ClusterServiceVersionNames, ", "))
	}
	for _, failure := range subscriptionFailures {
		if c := s.Status.GetCondition(failure); c.Status == corev1.ConditionTrue {
			return Unmet(string(failure), "%s: %s", Describe(s), cmp.Or(c.Message, c.Reason))
		}
	}
	return state
}
