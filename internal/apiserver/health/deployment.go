package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
)

const (
	// rolloutPatience is how long a rollout excuses an unavailable pod.
	rolloutPatience = 15 * time.Minute

	noDeployment     = "NoDeployment"
	deadlineExceeded = "ProgressDeadlineExceeded"
	subject          = "Deployment " + apiserver.Namespace + "/" + apiserver.DeploymentName
)

// phase is where a Deployment stands.
type phase int

const (
	steady phase = iota
	unobserved
	stuck
	updating
	scaling
)

func phaseOf(d *appsv1.Deployment) phase {
	switch reason := conditionOf(d, appsv1.DeploymentProgressing).Reason; {
	case d.Status.ObservedGeneration < d.Generation:
		return unobserved
	case reason == deadlineExceeded:
		return stuck
	case reason != "NewReplicaSetAvailable" || d.Status.Replicas > d.Status.UpdatedReplicas:
		return updating
	case d.Status.UpdatedReplicas != desired(d):
		return scaling
	}
	return steady
}

func conditionOf(d *appsv1.Deployment, conditionType appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	if i := slices.IndexFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == conditionType }); i >= 0 {
		return d.Status.Conditions[i]
	}
	return appsv1.DeploymentCondition{}
}

func desired(d *appsv1.Deployment) int32 { return ptr.Deref(d.Spec.Replicas, 1) }

func counts(d *appsv1.Deployment) string {
	return fmt.Sprintf("of %d pods, %d are updated and %d available", desired(d), d.Status.UpdatedReplicas, d.Status.AvailableReplicas)
}

func isRolledOut(d *appsv1.Deployment) bool {
	return phaseOf(d) == steady && d.Status.AvailableReplicas >= desired(d)
}

// absent is a condition of a Deployment that does not exist.
func absent(conditionType string, holds bool, pass Pass) operatorCondition {
	if len(pass.Unfulfilled) > 0 {
		return state(conditionType, holds, PreconditionNotFulfilled, pass.Unfulfilled.String())
	}
	return state(conditionType, holds, noDeployment, subject+" does not exist")
}

// available goes by the pods alone: no failure of Keelson's makes a healthy server unavailable.
func available(in *apiserver.Inputs, pass Pass) operatorCondition {
	switch {
	case in.Deployment == nil:
		return absent(DeploymentAvailable, false, pass)
	case in.Deployment.Status.AvailableReplicas == 0:
		return state(DeploymentAvailable, false, "NoPod", subject+" has no available pod")
	}
	return state(DeploymentAvailable, true, AsExpected, "")
}

func progressing(in *apiserver.Inputs, pass Pass) operatorCondition {
	d := in.Deployment
	if d == nil {
		return absent(DeploymentProgressing, len(pass.Unfulfilled) == 0, pass)
	}
	switch phaseOf(d) {
	case unobserved:
		return state(DeploymentProgressing, true, NewGeneration, fmt.Sprintf("generation %d of %s has not been acted on yet", d.Generation, subject))
	case updating:
		return state(DeploymentProgressing, true, "PodsUpdating", counts(d))
	case stuck:
		return state(DeploymentProgressing, false, deadlineExceeded, "the rollout has stopped: "+counts(d))
	case scaling:
		return state(DeploymentProgressing, false, "Scaling", counts(d))
	default:
		return state(DeploymentProgressing, false, AsExpected, "")
	}
}

// degraded reads how long the rollout has taken from the condition that progressing gave.
func degraded(in *apiserver.Inputs, pass Pass, now time.Time) (c operatorCondition, recheck time.Duration) {
	d := in.Deployment
	if d == nil || len(pass.Unfulfilled) > 0 {
		return absent(DeploymentDegraded, true, pass), 0
	}
	fine := state(DeploymentDegraded, false, AsExpected, "")
	switch phase := phaseOf(d); {
	case phase == stuck:
		return state(DeploymentDegraded, true, deadlineExceeded, details(in)), 0
	case d.Status.AvailableReplicas >= desired(d):
		return fine, 0
	case phase == unobserved || phase == updating:
		began := condition.Find(in.Operator.Status.Conditions, DeploymentProgressing).LastTransitionTime
		if left := began.Add(rolloutPatience).Sub(now); left > 0 {
			return fine, left
		}
	}
	return state(DeploymentDegraded, true, "UnavailablePod", details(in)), 0
}

// details says what is wrong with each pod, of whichever revision.
func details(in *apiserver.Inputs) string {
	var troubles []string
	for _, pod := range in.Pods {
		if trouble := troubleOf(pod); trouble != "" {
			troubles = append(troubles, finding.Printable(finding.Shorten("pod "+pod.Name+" "+trouble, 500)))
		}
	}
	slices.Sort(troubles)
	if failure := conditionOf(in.Deployment, appsv1.DeploymentReplicaFailure); failure.Status == corev1.ConditionTrue {
		troubles = append(troubles, "a pod cannot be created: "+failure.Message)
	}
	if len(troubles) == 0 {
		troubles = []string{fmt.Sprintf("%d pods exist, and none reports a problem", len(in.Pods))}
	}
	return counts(in.Deployment) + ": " + strings.Join(troubles, "; ")
}

func troubleOf(pod *corev1.Pod) string {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range pod.Status.Conditions {
		conditions[c.Type] = c
	}
	switch {
	case pod.DeletionTimestamp != nil:
		return "is terminating"
	case conditions[corev1.PodReady].Status == corev1.ConditionTrue:
		return ""
	case pod.Spec.NodeName == "":
		return because("is not scheduled", conditions[corev1.PodScheduled].Message)
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		// A termination message is the end of a log, which has no place in a status.
		switch waiting, ended := container.State.Waiting, container.State.Terminated; {
		case waiting != nil:
			return because(fmt.Sprintf("has container %s in %s", container.Name, waiting.Reason), waiting.Message)
		case ended != nil && ended.ExitCode != 0:
			return fmt.Sprintf("has container %s ended with code %d (%s)", container.Name, ended.ExitCode, ended.Reason)
		case ended == nil && !container.Ready:
			return fmt.Sprintf("has container %s running but not ready", container.Name)
		}
	}
	return because("is not ready on "+pod.Spec.NodeName, cmp.Or(pod.Status.Message, conditions[corev1.PodReady].Message))
}

func because(what, why string) string {
	if why == "" {
		return what
	}
	return what + " (" + why + ")"
}
