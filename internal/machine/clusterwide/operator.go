package clusterwide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/pair"
)

// The ClusterOperator, and the name of its version.
const (
	ClusterOperatorName = "cluster-api"
	OperatorVersionKey  = "operator"
)

// installerOwner is the field manager with which upstream's installer writes the top-level conditions.
const installerOwner = "capi-operator.openshift.io/ClusterOperatorController"

const maxMessage = 4096

// Part is something that the ClusterOperator reports on, as <Part>Available and <Part>Degraded.
type Part string

// The parts.
const (
	InfraClusterPart Part = "InfraClusterController"
	ClusterPart      Part = "CoreClusterController"
	KubeconfigPart   Part = "KubeconfigController"
	UserDataPart     Part = "SecretSyncController"
	HandOverPart     Part = "MachineHandOver"
	TakeOverPart     Part = "TakeOver"
)

// The reasons, which are upstream's.
const (
	AsExpected        = "AsExpected"
	WaitingOnExternal = "WaitingOnExternal"
	EphemeralError    = "EphemeralError"
	NonRetryableError = "NonRetryableError"
)

var bySeverity = []string{AsExpected, WaitingOnExternal, EphemeralError, NonRetryableError}

// Problem is what is wrong with a part. The zero value is nothing.
type Problem struct{ Reason, Message string }

// Refused is the Problem of some findings, if they refuse.
func Refused(found finding.List) Problem {
	if !found.Refused() {
		return Problem{}
	}
	return Problem{NonRetryableError, found.Only(finding.Refusal).String()}
}

// HandOvers is the Problem of the hand-overs that are refused or overdue, grouped by their blocker.
func HandOvers(objects []pair.Object) Problem {
	names, since := map[string][]string{}, map[string]metav1.Time{}
	for _, object := range objects {
		if blocked := pair.AuthorityOf(object).Condition(pair.BlockedCondition); blocked.Reason != "" {
			names[blocked.Reason] = append(names[blocked.Reason], object.GetName())
			if earliest, known := since[blocked.Reason]; !known || blocked.LastTransitionTime.Before(&earliest) {
				since[blocked.Reason] = blocked.LastTransitionTime
			}
		}
	}
	var lines []string
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[reason])
		lines = append(lines, fmt.Sprintf("%s since %s: %s", reason, since[reason].UTC().Format("2006-01-02 15:04:05Z"), finding.Summarize(names[reason])))
	}
	if len(lines) == 0 {
		return Problem{}
	}
	return Problem{WaitingOnExternal, "Hand-overs are blocked; see each object's HandOverBlocked condition. " + strings.Join(lines, ". ")}
}

// InstallerWrites reports whether upstream's installer has written the top-level conditions. It needs the managed fields.
func InstallerWrites(operator *configv1.ClusterOperator) bool {
	return slices.ContainsFunc(operator.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == installerOwner })
}

// MarkParts sets Keelson's own conditions.
func MarkParts(status *configv1.ClusterOperatorStatus, problems map[Part]Problem, now metav1.Time) {
	for _, part := range slices.Sorted(maps.Keys(problems)) {
		problem := problems[part]
		condition.Set(&status.Conditions, now, problem.condition(string(part)+"Available", problem.Reason == ""), problem.condition(string(part)+"Degraded", problem.Reason != ""))
	}
}

// MarkTopLevel sums the parts up, and records the release. Only a missing Cluster or InfraCluster makes the operator unavailable.
func MarkTopLevel(status *configv1.ClusterOperatorStatus, problems map[Part]Problem, release string, now metav1.Time) {
	outage := worst(problems, InfraClusterPart, ClusterPart)
	trouble := worst(problems, slices.Sorted(maps.Keys(problems))...)
	condition.Set(&status.Conditions, now,
		outage.condition(string(configv1.OperatorAvailable), outage.Reason == ""),
		trouble.condition(string(configv1.OperatorDegraded), trouble.Reason != ""),
		Problem{}.condition(string(configv1.OperatorProgressing), false),
		Problem{}.condition(string(configv1.OperatorUpgradeable), true))

	version := configv1.OperandVersion{Name: OperatorVersionKey, Version: release}
	if release != "" && !slices.Contains(status.Versions, version) {
		status.Versions = append(slices.DeleteFunc(status.Versions, func(v configv1.OperandVersion) bool { return v.Name == OperatorVersionKey }), version)
	}
}

func worst(problems map[Part]Problem, parts ...Part) Problem {
	var sum Problem
	for _, part := range parts {
		if problem := problems[part]; problem.Reason != "" {
			sum.Message = strings.TrimSpace(sum.Message + "\n" + string(part) + ": " + problem.Message)
			if slices.Index(bySeverity, problem.Reason) > slices.Index(bySeverity, sum.Reason) {
				sum.Reason = problem.Reason
			}
		}
	}
	return sum
}

func (p Problem) condition(conditionType string, holds bool) configv1.ClusterOperatorStatusCondition {
	return configv1.ClusterOperatorStatusCondition{
		Type: configv1.ClusterStatusConditionType(conditionType), Status: condition.Of[configv1.ConditionStatus](holds),
		Reason: cmp.Or(p.Reason, AsExpected), Message: finding.Shorten(p.Message, maxMessage),
	}
}
