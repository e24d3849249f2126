package pair

import (
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

const (
	successPrefix = "Successfully synchronized "
	maxMessage    = 8192
)

// report renders the steps that write the MAPI object's status.
func (d *Decision) report(overdue bool, now metav1.Time) {
	v := d.view
	if v.have.mapi == nil {
		if d.Outcome == lifecycle.Unconvertible && !v.onlyMissing() {
			d.notice(v.have.capi, "SynchronizationError", "No Machine API twin can be made: "+v.findings.Only(finding.Refusal).String())
		}
		return
	}
	d.After = clone(v.have.mapi)
	if v.status.mapi != nil && d.Verb != lifecycle.Claim {
		d.After = clone(v.status.mapi)
	}
	after := AuthorityOf(d.After)
	switch d.Verb {
	case lifecycle.Claim:
		*after.current = mapiv1.MachineAuthority(d.To)
		return
	case lifecycle.Commit:
		*after.current, *after.lastStable, *after.generation = mapiv1.MachineAuthority(d.To), mapiv1.SynchronizedAPI(d.To), 0
		setSynchronized(after, corev1.ConditionUnknown, ReasonAuthoritativeAPIChanged, "Waiting for the first sync under the new authority", now)
		condition.Remove(after.conditions, BlockedCondition)
		return
	case lifecycle.Announce:
		if !v.state.RecordedAhead && !v.state.Seeding() {
			v.recordSuccess(after, now)
		}
		*after.current = mapiv1.MachineAuthorityMigrating
	default:
		d.recordOutcome(after, now)
	}
	d.recordBlocker(after, overdue, now)

	if jsondoc.Equal(d.Before, d.After) {
		d.After, d.Notices = nil, nil
	} else if v.state.Authority != "" {
		*after.lastStable = mapiv1.SynchronizedAPI(v.state.Source)
	}
}

func (d *Decision) recordOutcome(after Authority, now metav1.Time) {
	v, before := d.view, AuthorityOf(d.Before)
	switch d.Outcome {
	case lifecycle.Synchronized:
		v.recordSuccess(after, now)
		news := *before.generation != *after.generation && before.Condition(SynchronizedCondition).Reason != ReasonAuthoritativeAPIChanged
		if news && len(v.findings) > 0 && !v.inherited {
			d.notice(d.Before, "ConversionWarning", v.findings.String())
		}
	case lifecycle.Unconvertible:
		d.recordFailure(after, v.refusalReason(), v.findings.Only(finding.Refusal).String(), now)
	case lifecycle.AwaitingSet:
		if v.setProblem != "" {
			setSynchronized(after, corev1.ConditionFalse, v.conversionReason(), v.setProblem, now)
		}
	case lifecycle.Replacing:
		setSynchronized(after, corev1.ConditionUnknown, ReasonReplacingInfraMachine,
			"An immutable field changed. The provider's object is replaced once its controller reports Paused and other finalizers have gone", now)
	case lifecycle.Unchanged:
	}
}

func (v *view) recordSuccess(after Authority, now metav1.Time) {
	from, to := "CAPI", "MAPI"
	if v.toCAPI() {
		from, to = to, from
	}
	*after.generation = max(*after.generation, v.source().GetGeneration())
	setSynchronized(after, corev1.ConditionTrue, ReasonResourceSynchronized, successPrefix+from+" "+v.kind+" to "+to, now)
}

// recordFailure raises an Event when the failure is new, which the stored condition tells even after a restart.
func (d *Decision) recordFailure(after Authority, reason, message string, now metav1.Time) {
	message = finding.Shorten(message, maxMessage)
	normal := slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Reason == machine.ControlPlaneMachine })
	if !normal && after.Condition(SynchronizedCondition).Message != message {
		d.notice(d.Before, reason, message)
	}
	setSynchronized(after, corev1.ConditionFalse, reason, message, now)
}

// recordBlocker says at once what only a user can cure, and anything else once it is overdue.
func (d *Decision) recordBlocker(after Authority, overdue bool, now metav1.Time) {
	stored := after.Condition(BlockedCondition)
	refused := d.Blocker == lifecycle.MachinesRefused || d.Blocker == lifecycle.AdoptionVetoed ||
		d.Blocker == lifecycle.NotSynchronized && after.synchronized() == corev1.ConditionFalse
	if d.Blocker == "" || !refused && !overdue && stored.Reason != string(d.Blocker) {
		condition.Remove(after.conditions, BlockedCondition)
		return
	}
	message := d.view.explain(d.Blocker)
	condition.Set(after.conditions, now, mapiv1.Condition{
		Type: BlockedCondition, Status: corev1.ConditionTrue, Severity: mapiv1.ConditionSeverityWarning, Reason: string(d.Blocker), Message: message,
	})
	if stored.Reason != string(d.Blocker) {
		d.notice(d.Before, string(BlockedCondition), message)
	}
}

// Failed returns the Report for a write that the API server turned down.
func (d *Decision) Failed(cause string, now metav1.Time) Decision {
	v := d.view
	failed := Decision{Step: lifecycle.Step{Verb: lifecycle.Report, Target: lifecycle.MAPI}, Before: v.have.mapi, view: v}
	if v.have.mapi == nil {
		failed.notice(v.have.capi, "SynchronizationError", cause)
		return failed
	}
	if v.state.Requested != v.state.Authority {
		failed.Blocker = lifecycle.NotSynchronized
	}
	if strings.Contains(cause, ".taints") {
		cause += "; " + machine.TaintsAdvice
	}
	failed.After = clone(v.have.mapi)
	failed.recordFailure(AuthorityOf(failed.After), d.failureReason(), cause, now)
	failed.recordBlocker(AuthorityOf(failed.After), false, now)
	return failed
}

func (d *Decision) failureReason() string {
	kind := d.view.kind
	switch {
	case d.Target == lifecycle.MAPI:
		return "FailedToUpdateMAPI" + kind
	case d.Target != lifecycle.CAPI && d.view.state.IsSet:
		return "FailedToUpdateCAPIInfraMachineTemplate"
	case d.Target == lifecycle.Infra && (d.Verb == lifecycle.Delete || d.Verb == lifecycle.Strip):
		return "FailedToUpdateCAPIInfraMachine"
	case d.Before == nil:
		return "FailedToCreateCAPI" + kind
	default:
		return "FailedToUpdateCAPI" + kind
	}
}

func (v *view) refusalReason() string {
	if v.onlyMissing() {
		return "FailedToGetCAPIInfraResources"
	}
	return v.conversionReason()
}

func (v *view) onlyMissing() bool {
	return !slices.ContainsFunc(v.findings.Only(finding.Refusal), func(f finding.Finding) bool { return f.Reason != MissingObject })
}

func (v *view) conversionReason() string {
	if v.toCAPI() {
		return "FailedToConvertMAPI" + v.kind + "ToCAPI"
	}
	return "FailedToConvertCAPI" + v.kind + "ToMAPI"
}

func (v *view) explain(blocker lifecycle.Blocker) string {
	const orCancel = "; check that it runs, or revert spec.authoritativeAPI"
	switch blocker {
	case lifecycle.AwaitingMAPIPause:
		return "The Machine API's controller has not reported Paused" + orCancel
	case lifecycle.AwaitingCAPIPause:
		return "Cluster API's controller has not reported Paused" + orCancel
	case lifecycle.AwaitingInfraPause:
		return "The provider's controller has not reported Paused" + orCancel
	case lifecycle.StalePause:
		return "A controller that should be running still reports an earlier pause; check that it runs, and that the Cluster is not paused"
	case lifecycle.AwaitingMachines, lifecycle.MachinesRefused:
		return "These Machines have no current twin in the twin set: " + finding.Summarize(v.laggards) + "; see their Synchronized condition"
	case lifecycle.AdoptionVetoed:
		return finding.Shorten("Cluster API cannot safely take over: "+v.veto.String(), maxMessage)
	case lifecycle.InstanceNotKnown:
		return "The Machine has no providerID, so the other API would create a second instance"
	case lifecycle.DeletionUnderWay:
		return "The Machine's set or its InfraMachine is being deleted"
	default:
		return "The mirror is not current; see the Synchronized condition"
	}
}

func (d *Decision) notice(object Object, reason, message string) {
	d.Notices = append(d.Notices, Notice{Object: object, Reason: reason, Message: message})
}

func setSynchronized(on Authority, status corev1.ConditionStatus, reason, message string, now metav1.Time) {
	severity := map[corev1.ConditionStatus]mapiv1.ConditionSeverity{
		corev1.ConditionFalse: mapiv1.ConditionSeverityError, corev1.ConditionUnknown: mapiv1.ConditionSeverityInfo,
	}[status]
	condition.Set(on.conditions, now, mapiv1.Condition{Type: SynchronizedCondition, Status: status, Severity: severity, Reason: reason, Message: message})
}
