package health_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
)

const complete = "NewReplicaSetAvailable"

// server is a healthy server of three pods, and a clock.
type server struct {
	*apiserver.Inputs
	pass     health.Pass
	operator configv1.ClusterOperatorStatus
	now      time.Time
}

func newServer() *server {
	s := &server{now: time.Unix(1_800_000_000, 0), pass: health.Pass{Synced: true, Steps: map[string]health.Outcome{health.WorkloadDegraded: {}}}}
	s.Inputs = &apiserver.Inputs{
		Operator: &operatorv1.OpenShiftAPIServer{}, ClusterVersion: &configv1.ClusterVersion{}, Chosen: apiserver.Release{Version: "4.22.0"},
		ControlPlaneNodes: 3, Deployment: &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(3))}},
	}
	for _, group := range apiserver.Groups() {
		s.Add(&apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: apiserver.APIServiceName(group)}, Status: apiregistrationv1.APIServiceStatus{
			Conditions: []apiregistrationv1.APIServiceCondition{{Type: apiregistrationv1.Available, Status: apiregistrationv1.ConditionTrue}},
		}})
	}
	s.pods(complete, 3, 3, 3)
	return s
}

func (s *server) pods(reason string, all, updated, available int32) {
	s.Deployment.Status = appsv1.DeploymentStatus{
		Replicas: all, UpdatedReplicas: updated, AvailableReplicas: available,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Reason: reason}},
	}
}

// after lets time go by, reports, and returns when to look again.
func (s *server) after(wait time.Duration) time.Duration {
	s.now = s.now.Add(wait)
	return health.Sooner(health.Mark(s.Inputs, s.pass, s.now), health.RollUp(&s.operator, s.Inputs, s.pass, s.now))
}

func (s *server) states(types ...string) string {
	var states []string
	for _, conditionType := range types {
		if c := condition.Find(s.Operator.Status.Conditions, conditionType); c != nil {
			states = append(states, string(c.Status)+"/"+c.Reason)
		} else if c := condition.Find(s.operator.Conditions, conditionType); c != nil {
			states = append(states, string(c.Status)+"/"+c.Reason)
		}
	}
	return strings.Join(states, " ")
}

func TestTheDeploymentsConditionsAndVersionFollowItsPods(t *testing.T) {
	unfulfilled := func(s *server) { s.pass = health.Pass{Unfulfilled: finding.List{{Severity: finding.Refusal}}} }
	failed := func(s *server) {
		s.pass = health.Pass{Steps: map[string]health.Outcome{health.WorkloadDegraded: {Err: errors.New("timeout")}}}
	}
	for name, c := range map[string]struct {
		edit    func(*server)
		want    string
		version bool
	}{
		"healthy":              {func(*server) {}, "True/AsExpected False/AsExpected False/AsExpected", true},
		"a failed write":       {failed, "True/AsExpected False/AsExpected False/AsExpected", false},
		"no Nodes":             {func(s *server) { s.ControlPlaneNodes = 0 }, "True/AsExpected False/AsExpected False/AsExpected", false},
		"a precondition":       {unfulfilled, "True/AsExpected False/AsExpected True/PreconditionNotFulfilled", false},
		"not observed":         {func(s *server) { s.Deployment.Generation = 2 }, "True/AsExpected True/NewGeneration False/AsExpected", false},
		"updating":             {func(s *server) { s.pods("ReplicaSetUpdated", 3, 3, 2) }, "True/AsExpected True/PodsUpdating False/AsExpected", false},
		"an old pod is left":   {func(s *server) { s.pods(complete, 4, 3, 3) }, "True/AsExpected True/PodsUpdating False/AsExpected", false},
		"scaling down":         {func(s *server) { s.pods(complete, 4, 4, 4) }, "True/AsExpected False/Scaling False/AsExpected", false},
		"past the deadline":    {func(s *server) { s.pods("ProgressDeadlineExceeded", 3, 1, 2) }, "True/AsExpected False/ProgressDeadlineExceeded True/ProgressDeadlineExceeded", false},
		"no pod":               {func(s *server) { s.pods(complete, 3, 3, 0) }, "False/NoPod False/AsExpected True/UnavailablePod", false},
		"no Deployment":        {func(s *server) { failed(s); s.Deployment = nil }, "False/NoDeployment True/NoDeployment True/NoDeployment", false},
		"nothing to start yet": {func(s *server) { unfulfilled(s); s.Deployment = nil }, "False/PreconditionNotFulfilled False/PreconditionNotFulfilled True/PreconditionNotFulfilled", false},
	} {
		s := newServer()
		c.edit(s)
		s.after(0)
		if got := s.states(health.DeploymentAvailable, health.DeploymentProgressing, health.DeploymentDegraded); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
		if reported := len(s.operator.Versions) == 2; reported != c.version {
			t.Errorf("%s: the versions are %v", name, s.operator.Versions)
		}
	}
}

func TestEachTimeLimitHasItsTimer(t *testing.T) {
	s := newServer()
	s.pods("ReplicaSetUpdated", 3, 1, 2)
	var wait time.Duration
	for _, step := range []struct {
		want string
		next time.Duration
	}{
		{"False/AsExpected False/AsExpected", 15 * time.Minute},
		{"True/UnavailablePod False/AsExpected", 30 * time.Minute},
		{"True/UnavailablePod True/APIServerDeployment_UnavailablePod", 0},
	} {
		if wait = s.after(wait); wait != step.next || s.states(health.DeploymentDegraded, "Degraded") != step.want {
			t.Fatalf("want %+v, got %s and %s", step, s.states(health.DeploymentDegraded, "Degraded"), wait)
		}
	}
}

func TestTheRollUpJoinsWhatIsWrong(t *testing.T) {
	s := newServer()
	all := []string{"Available", "Progressing", "Degraded", "Upgradeable"}
	if wait := s.after(0); wait != 0 || s.states(all...) != "True/AsExpected False/AsExpected False/AsExpected True/AsExpected" {
		t.Errorf("a healthy server is %s, to be checked in %s", s.states(all...), wait)
	}
	s.Infrastructure = &configv1.Infrastructure{Status: configv1.InfrastructureStatus{ControlPlaneTopology: configv1.SingleReplicaTopologyMode}}
	s.Operator.Spec.UnsupportedConfigOverrides.Raw = []byte(`{"a": 1}`)
	s.APIService("route.openshift.io").Status.Conditions[0].Status = apiregistrationv1.ConditionFalse
	s.pods(complete, 3, 3, 0)
	wait := s.after(0)
	s.after(wait)
	const want = "False/APIServerDeployment_NoPod::APIServices_Error False/AsExpected True/APIServerDeployment_UnavailablePod " +
		"False/UnsupportedConfigOverrides_UnsupportedConfigOverridesSet"
	if wait != 2*time.Minute || s.states(all...) != want {
		t.Errorf("after %s a broken one is %s", wait, s.states(all...))
	}
}

func TestDegradedSaysWhatIsWrongWithEachPod(t *testing.T) {
	container := func(state corev1.ContainerState) corev1.PodStatus {
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "c", State: state}}}
	}
	onNode := corev1.PodSpec{NodeName: "n"}
	for want, pod := range map[string]corev1.Pod{
		"is not scheduled (0/3 nodes)":        {Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Message: "0/3 nodes"}}}},
		"has container c in CrashLoopBackOff": {Spec: onNode, Status: container(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}})},
		"ended with code 137 (OOMKilled)":     {Spec: onNode, Status: container(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", Message: "log"}})},
		"running but not ready":               {Spec: onNode, Status: container(corev1.ContainerState{})},
		"is not ready on n":                   {Spec: onNode},
		"is terminating":                      {ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}},
		"none reports a problem":              {Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}},
	} {
		s := newServer()
		s.pods(complete, 3, 3, 2)
		s.Add(&pod)
		s.after(0)
		if got := condition.Find(s.Operator.Status.Conditions, health.DeploymentDegraded).Message; !strings.HasSuffix(got, want) {
			t.Errorf("%q does not end in %q", got, want)
		}
	}
}
