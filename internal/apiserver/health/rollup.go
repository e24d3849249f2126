package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/condition"
)

const (
	// degradedInertia is how long a problem must last before the cluster hears of it.
	degradedInertia = 2 * time.Minute
	// rebootInertia lets a Node reboot, where others serve meanwhile.
	rebootInertia = 30 * time.Minute
)

// RollUp folds the marked conditions into the ClusterOperator's status. It returns when time alone will change that, or zero.
func RollUp(status *configv1.ClusterOperatorStatus, in *apiserver.Inputs, pass Pass, now time.Time) (recheck time.Duration) {
	for _, conditionType := range []configv1.ClusterStatusConditionType{
		configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded, configv1.OperatorUpgradeable,
	} {
		folded, wait := fold(conditionType, in, now)
		condition.Set(&status.Conditions, metav1.NewTime(now), folded)
		recheck = Sooner(recheck, wait)
	}
	if len(status.RelatedObjects) == 0 {
		status.RelatedObjects = relatedObjects()
	}
	if version := in.Release().Version; version != "" && pass.Synced {
		setVersion(status, "operator", version)
		if in.ControlPlaneNodes > 0 && isRolledOut(in.Deployment) {
			setVersion(status, apiserver.Namespace, version)
		}
	}
	return recheck
}

// Sooner returns the shorter of two waits, of which zero is none.
func Sooner(a, b time.Duration) time.Duration { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// maintained leaves out the conditions of upstream's other controllers, which are frozen.
func maintained(in *apiserver.Inputs, suffix string) []operatorCondition {
	own := append(steps(), DeploymentAvailable, DeploymentProgressing, DeploymentDegraded, ConfigProgressing, APIServicesAvailable, OverridesUpgradeable)
	conditions := slices.DeleteFunc(slices.Clone(in.Operator.Status.Conditions), func(c operatorCondition) bool {
		return !slices.Contains(own, c.Type) || !strings.HasSuffix(c.Type, suffix)
	})
	slices.SortFunc(conditions, func(a, b operatorCondition) int { return cmp.Compare(a.Type, b.Type) })
	return conditions
}

func fold(conditionType configv1.ClusterStatusConditionType, in *apiserver.Inputs, now time.Time) (configv1.ClusterOperatorStatusCondition, time.Duration) {
	folded := configv1.ClusterOperatorStatusCondition{Type: conditionType, Status: configv1.ConditionUnknown, Reason: "NoData"}
	if in.Operator.Spec.ManagementState == operatorv1.Unmanaged {
		folded.Reason = string(apiserver.Unmanaged)
		return folded, 0
	}
	conditions := maintained(in, string(conditionType))
	if len(conditions) == 0 {
		return folded, 0
	}
	good := conditionType == configv1.OperatorAvailable || conditionType == configv1.OperatorUpgradeable
	var reasons, messages []string
	var overdue bool
	var wait time.Duration
	for _, c := range conditions {
		if c.Status == condition.Of[operatorv1.ConditionStatus](good) {
			continue
		}
		reasons = append(reasons, strings.TrimSuffix(c.Type, string(conditionType))+"_"+c.Reason)
		messages = append(messages, c.Type+": "+c.Message)
		left := c.LastTransitionTime.Add(inertia(c.Type, in)).Sub(now)
		overdue, wait = overdue || conditionType != configv1.OperatorDegraded || left <= 0, Sooner(wait, left)
	}
	folded.Status, folded.Reason, folded.Message = condition.Of[configv1.ConditionStatus](good), AsExpected, strings.Join(messages, "\n")
	if !overdue {
		return folded, wait
	}
	slices.Sort(reasons)
	folded.Status, folded.Reason = condition.Of[configv1.ConditionStatus](!good), strings.Join(reasons, "::")
	return folded, 0
}

func inertia(conditionType string, in *apiserver.Inputs) time.Duration {
	if conditionType == DeploymentDegraded && in.Topology() != configv1.SingleReplicaTopologyMode {
		return rebootInertia
	}
	return degradedInertia
}

func setVersion(status *configv1.ClusterOperatorStatus, name, version string) {
	if i := slices.IndexFunc(status.Versions, func(v configv1.OperandVersion) bool { return v.Name == name }); i >= 0 {
		status.Versions[i].Version = version
	} else {
		status.Versions = append(status.Versions, configv1.OperandVersion{Name: name, Version: version})
	}
}

// relatedObjects is what must-gather collects.
func relatedObjects() []configv1.ObjectReference {
	related := []configv1.ObjectReference{
		{Group: operatorv1.GroupName, Resource: "openshiftapiservers", Name: apiserver.ResourceName},
		{Resource: "namespaces", Name: apiserver.Namespace},
		{Resource: "namespaces", Name: apiserver.ConfigNamespace},
	}
	for _, group := range apiserver.Groups() {
		related = append(related, configv1.ObjectReference{Group: apiregistrationv1.GroupName, Resource: "apiservices", Name: apiserver.APIServiceName(group)})
	}
	return related
}
