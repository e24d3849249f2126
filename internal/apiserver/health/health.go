// Package health decides what the OpenShiftAPIServer's status and its ClusterOperator say.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The conditions that say how the server is. Their names are upstream's.
const (
	DeploymentAvailable   = "APIServerDeploymentAvailable"
	DeploymentProgressing = "APIServerDeploymentProgressing"
	DeploymentDegraded    = "APIServerDeploymentDegraded"
	ConfigProgressing     = "OperatorConfigProgressing"
	APIServicesAvailable  = "APIServicesAvailable"
	OverridesUpgradeable  = "UnsupportedConfigOverridesUpgradeable"
)

// The conditions that say how each step of a pass went.
const (
	StaticResourcesDegraded = "APIServerStaticResourcesDegraded"
	ResourceSyncDegraded    = "ResourceSyncControllerDegraded"
	AuditPolicyDegraded     = "AuditPolicyDegraded"
	RevisionDegraded        = "RevisionControllerDegraded"
	ObservationDegraded     = "ConfigObservationDegraded"
	WorkloadDegraded        = "APIServerWorkloadDegraded"
	APIServicesDegraded     = "APIServicesDegraded"
)

// Warnings holds the findings that degrade nothing.
const Warnings = "KeelsonWarnings"

// Reasons that several conditions use.
const (
	AsExpected               = "AsExpected"
	PreconditionNotFulfilled = "PreconditionNotFulfilled"
	SyncError                = "SyncError"
	NewGeneration            = "NewGeneration"
)

// Outcome is how one step went.
type Outcome struct {
	Findings finding.List
	Err      error
}

// Pass is what one reconcile did.
type Pass struct {
	// Steps holds the outcomes by condition. A step that did not run keeps its condition.
	Steps map[string]Outcome
	// Unfulfilled holds the preconditions that kept the workload from its sync.
	Unfulfilled finding.List
	// Synced is set if the Deployment among the inputs is the one that they ask for.
	Synced bool
}

type operatorCondition = operatorv1.OperatorCondition

func state(conditionType string, holds bool, reason, message string) operatorCondition {
	return operatorCondition{
		Type: conditionType, Status: condition.Of[operatorv1.ConditionStatus](holds), Reason: reason, Message: finding.Shorten(message, condition.MaxMessage),
	}
}

// MarkStandby says why Keelson is not in charge, and touches nothing else.
func MarkStandby(operator *operatorv1.OpenShiftAPIServer, standby apiserver.Standby, now time.Time) {
	condition.Set(&operator.Status.Conditions, metav1.NewTime(now), state(apiserver.InCharge, false, standby.Reason, standby.Message))
	condition.Remove(&operator.Status.Conditions, Warnings)
}

// Mark records a pass in the status of in.Operator. It returns when time alone will change that, or zero.
func Mark(in *apiserver.Inputs, pass Pass, now time.Time) time.Duration {
	operator, status := in.Operator, &in.Operator.Status
	if operator.Spec.ManagementState == operatorv1.Unmanaged {
		MarkStandby(operator, apiserver.Standby{Reason: string(apiserver.Unmanaged), Message: "spec.managementState is Unmanaged"}, now)
		return 0
	}
	set := func(conditions ...operatorCondition) {
		condition.Set(&status.Conditions, metav1.NewTime(now), conditions...)
	}
	status.LatestAvailableRevision = in.LatestRevision()
	if pass.Synced {
		status.ObservedGeneration = operator.Generation
		status.Generations = withGeneration(status.Generations, in.Deployment)
	}
	set(state(apiserver.InCharge, true, AsExpected, ""), available(in, pass), progressing(in, pass))
	degraded, recheck := degraded(in, pass, now)
	set(degraded, apiServicesAvailable(in), upgradeable(operator))
	set(stepConditions(pass)...)
	if len(pass.Unfulfilled) == 0 {
		set(configProgressing(operator))
	}
	return recheck
}

func steps() []string {
	return []string{StaticResourcesDegraded, ResourceSyncDegraded, AuditPolicyDegraded, RevisionDegraded, ObservationDegraded, WorkloadDegraded, APIServicesDegraded}
}

func stepConditions(pass Pass) []operatorCondition {
	var conditions []operatorCondition
	var warnings finding.List
	for _, step := range steps() {
		outcome, ran := pass.Steps[step]
		if !ran {
			continue
		}
		harmful := slices.DeleteFunc(outcome.Findings.Sorted(), isHarmless)
		warnings = append(warnings, slices.DeleteFunc(outcome.Findings.Sorted(), func(f finding.Finding) bool { return !isHarmless(f) })...)
		switch {
		case step == WorkloadDegraded && len(pass.Unfulfilled) > 0:
			conditions = append(conditions, state(step, true, PreconditionNotFulfilled, pass.Unfulfilled.String()))
		case outcome.Err != nil:
			conditions = append(conditions, state(step, true, SyncError, strings.TrimSpace(outcome.Err.Error()+"\n"+harmful.String())))
		case len(harmful) > 0:
			conditions = append(conditions, state(step, true, harmful.Reason(), harmful.String()))
		default:
			conditions = append(conditions, state(step, false, AsExpected, ""))
		}
	}
	if len(warnings) == 0 {
		return append(conditions, state(Warnings, false, AsExpected, ""))
	}
	return append(conditions, state(Warnings, true, warnings.Reason(), warnings.String()))
}

// isHarmless tells a remark from a sign that the server is not as the cluster asks.
func isHarmless(f finding.Finding) bool {
	return f.Severity == finding.Warning &&
		!slices.Contains([]finding.Reason{apiserver.MissingInput, apiserver.InvalidInput, apiserver.NoControlPlaneNodes}, f.Reason)
}

func configProgressing(operator *operatorv1.OpenShiftAPIServer) operatorCondition {
	if operator.Generation == operator.Status.ObservedGeneration {
		return state(ConfigProgressing, false, AsExpected, "")
	}
	return state(ConfigProgressing, true, NewGeneration, fmt.Sprintf("generation %d has not reached the Deployment", operator.Generation))
}

func upgradeable(operator *operatorv1.OpenShiftAPIServer) operatorCondition {
	if config.IsEmpty(operator.Spec.UnsupportedConfigOverrides.Raw) {
		return state(OverridesUpgradeable, true, "NoUnsupportedConfigOverrides", "")
	}
	return state(OverridesUpgradeable, false, "UnsupportedConfigOverridesSet", config.Overrides+" is set")
}

// apiServicesAvailable passes on the verdict of the aggregator, which probes each group.
func apiServicesAvailable(in *apiserver.Inputs) operatorCondition {
	var unregistered, unavailable []string
	var cause string
	groups := in.ServedGroups()
	for _, group := range groups {
		service := in.APIService(group)
		if service == nil {
			unregistered = append(unregistered, string(group))
			continue
		}
		var verdict apiregistrationv1.APIServiceCondition
		if i := slices.IndexFunc(service.Status.Conditions, func(c apiregistrationv1.APIServiceCondition) bool { return c.Type == apiregistrationv1.Available }); i >= 0 {
			verdict = service.Status.Conditions[i]
		}
		if verdict.Status != apiregistrationv1.ConditionTrue {
			unavailable, cause = append(unavailable, string(group)), cmp.Or(cause, verdict.Message)
		}
	}
	switch waiting := in.RegistrationWaitsFor(); {
	case waiting != "" && (len(unregistered) > 0 || len(groups) == 0):
		return state(APIServicesAvailable, false, "PreconditionNotReady", "registering the API groups waits for "+waiting)
	case len(unregistered) > 0:
		return state(APIServicesAvailable, false, "Error", "not registered: "+finding.Summarize(unregistered))
	case len(unavailable) > 0:
		return state(APIServicesAvailable, false, "Error", fmt.Sprintf("not available: %s: %s", finding.Summarize(unavailable), cmp.Or(cause, "not probed yet")))
	}
	return state(APIServicesAvailable, true, AsExpected, "")
}

func generationOf(deployment *appsv1.Deployment) operatorv1.GenerationStatus {
	return operatorv1.GenerationStatus{
		Group: appsv1.GroupName, Resource: "deployments", Namespace: deployment.Namespace, Name: deployment.Name, LastGeneration: deployment.Generation,
	}
}

func withGeneration(generations []operatorv1.GenerationStatus, deployment *appsv1.Deployment) []operatorv1.GenerationStatus {
	current := generationOf(deployment)
	for i, recorded := range generations {
		if recorded.LastGeneration, recorded.Hash = current.LastGeneration, ""; recorded == current {
			generations[i] = current
			return generations
		}
	}
	return append(generations, current)
}

// IsAsLastWritten reports whether the stored Deployment is known to have the wanted spec and no more.
// The generation tells of an edit by hand, and the hash of one by upstream, which records generations too.
func IsAsLastWritten(in *apiserver.Inputs, want apiserver.Object) bool {
	return slices.Contains(in.Operator.Status.Generations, generationOf(in.Deployment)) &&
		in.Deployment.Annotations[apiserver.SpecHashAnnotation] == want.GetAnnotations()[apiserver.SpecHashAnnotation]
}
