package mesh

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// The keys of status.readiness.components.
const (
	listReady   = "ready"
	listUnready = "unready"
	listPending = "pending"
)

const maxReason = 1024

var (
	stageConditions = []string{
		meshv1.ConditionOperatorInstalled, meshv1.ConditionControlPlaneReady, meshv1.ConditionGatewaysReady,
		meshv1.ConditionMembersReady, meshv1.ConditionPeersConnected,
	}
	// validReason is stricter than the operators whose reasons are passed on.
	validReason = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*$`)
)

// inspect returns the state of a control plane and of its components.
func inspect(plane Object) (state State, readiness map[string][]string) {
	readiness = map[string][]string{}
	switch plane := plane.(type) {
	case *maistra.ServiceMeshControlPlane:
		state = readyState(plane, plane.Status.ObservedGeneration, plane.Status.Conditions)
		for list, names := range plane.Status.Readiness.Components {
			readiness[list] = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
		}
	case *sail.Istio:
		state = readyState(plane, plane.Status.ObservedGeneration, plane.Status.Conditions)
		if c := condition.Find(plane.Status.Conditions, "DependenciesHealthy"); state.Met && c != nil && c.Status == metav1.ConditionFalse {
			state = Unmet(c.Reason, "%s: %s", Describe(plane), c.Message)
		}
		readiness[listOf(state)] = []string{componentIstiod}
	}
	return state, readiness
}

func listOf(state State) string {
	switch {
	case state.Met:
		return listReady
	case state.Reason == ReasonProgressing:
		return listPending
	}
	return listUnready
}

// note records the readiness of a component that the control plane does not report on.
func (p *Plan) note(component string, state State) {
	if p.readiness == nil {
		p.readiness = map[string][]string{}
	}
	p.readiness[listOf(state)] = append(p.readiness[listOf(state)], component)
}

// State sums up the tasks: those that are not met if there are any, under the reason of the first.
func (s Stage) State() State {
	tasks := slices.DeleteFunc(slices.Clone(s.Tasks), func(task Task) bool { return task.State.Met })
	if len(tasks) == 0 {
		tasks = s.Tasks
	}
	messages := make([]string, len(tasks))
	for i, task := range tasks {
		messages[i] = task.State.Message
	}
	state := tasks[0].State
	state.Message = strings.Join(slices.Compact(messages), ". ")
	return state
}

// Report marks a Mesh's status with the plan, whose tasks have the states that their writes led to.
// A refusal leaves what was last known of the stages and the peers.
func (p *Plan) Report(m *meshv1.Mesh, now metav1.Time) {
	accepted := p.accepted(m)
	Mark(m, now, meshv1.ConditionAccepted, accepted)
	if !accepted.Met {
		Mark(m, now, meshv1.ConditionReady, accepted)
		return
	}
	ready := met("the mesh is ready")
	for _, name := range stageConditions {
		i := slices.IndexFunc(p.Stages, func(stage Stage) bool { return stage.Condition == name })
		if i < 0 {
			condition.Remove(&m.Status.Conditions, name)
			continue
		}
		state := p.Stages[i].State()
		Mark(m, now, name, state)
		if ready.Met && !state.Met && name != meshv1.ConditionPeersConnected {
			ready = state
		}
	}
	Mark(m, now, meshv1.ConditionReady, ready)
	m.Status.Readiness, m.Status.RootCertificate, m.Status.Peers = readinessOf(p.readiness), p.rootCertificate, p.peers()
}

func (p *Plan) accepted(m *meshv1.Mesh) State {
	switch {
	case p.Findings.Refused():
		return Unmet(p.Findings.Reason(), "%s", p.Findings.Only(finding.Refusal))
	case IsMirror(m):
		return State{Met: true, Reason: ReasonMirror, Message: "this Mesh shows part of a control plane's settings, and changes nothing"}
	}
	return State{Met: true, Reason: ReasonAccepted, Message: strings.TrimSuffix("the mesh runs on "+p.Backend+". "+p.Findings.String(), ". ")}
}

func (p *Plan) peers() []meshv1.PeerStatus {
	var peers []meshv1.PeerStatus
	for _, stage := range p.Stages {
		for _, task := range stage.Tasks {
			if task.peer != "" {
				message := finding.Shorten(finding.Printable(task.State.Message), condition.MaxMessage)
				peers = append(peers, meshv1.PeerStatus{Name: task.peer, Connected: task.State.Met, Reason: task.State.Reason, Message: message, Offer: p.offers[task.peer]})
			}
		}
	}
	return peers
}

func readinessOf(components map[string][]string) meshv1.Readiness {
	readiness := meshv1.Readiness{Components: map[string][]string{}}
	for _, list := range []string{listReady, listUnready, listPending} {
		readiness.Components[list] = append([]string{}, sortedSet(components[list])...)
	}
	return readiness
}

// Mark sets one of a Mesh's conditions, and the rest that any status must have.
func Mark(m *meshv1.Mesh, now metav1.Time, conditionType string, state State) {
	if len(state.Reason) > maxReason || !validReason.MatchString(state.Reason) {
		state.Reason = ReasonProgressing
	}
	c := condition.New(conditionType, state.Met, state.Reason, state.Message)
	c.ObservedGeneration = m.Generation
	condition.Set(&m.Status.Conditions, now, c)
	m.Status.ObservedGeneration, m.Status.Readiness = m.Generation, readinessOf(m.Status.Readiness.Components)
}
