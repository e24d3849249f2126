package mesh

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

// Plan is all that one Mesh needs. If its findings refuse the Mesh, it has nothing else.
type Plan struct {
	Findings finding.List
	// Backend names what runs the mesh.
	Backend string
	// Remove holds the Mesh's objects that it no longer wants, in order.
	Remove []Object
	Stages []Stage

	readiness       map[string][]string
	rootCertificate string
	offers          map[string]meshv1.PeerDetails
}

// Stage is the work behind one condition. Its tasks do not depend on each other.
type Stage struct {
	Condition string
	Tasks     []Task
	// Gate makes later stages create nothing until this one is met. What exists is still kept right.
	Gate bool
}

// Task is some writes, each of which needs the one before, and how far they have come.
type Task struct {
	Writes []Write
	State  State

	// peer names the peer that the task is for.
	peer string
	// keep holds objects that are neither written nor removed.
	keep []Object
}

// Write is one object to apply.
type Write struct {
	Object Object
	Access Access
	// Stored is the object as the task's State saw it, or nil if the write is its first.
	Stored Object
}

// Access says what a write may do to an object that exists.
type Access int

const (
	// Own writes only an object that has the same owner.
	Own Access = iota
	// Ensure leaves it alone.
	Ensure
	// Amend sets a few fields on it, whoever made it, and names the Mesh as their owner.
	Amend
)

// State is a condition without a type.
type State struct {
	Met             bool
	Reason, Message string
}

func met(format string, args ...any) State {
	return State{Met: true, Reason: ReasonReady, Message: fmt.Sprintf(format, args...)}
}

// Unmet returns a State that says why something does not hold.
func Unmet(reason, format string, args ...any) State {
	return State{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Progressing is the State of an object that its operator has yet to answer.
func Progressing(object Object) State {
	return Unmet(ReasonProgressing, "waiting for a report on %s", Describe(object))
}

// readyState passes on an operator's Ready condition, if it is about the present spec.
func readyState(object Object, observedGeneration int64, conditions []metav1.Condition) State {
	ready := meta.FindStatusCondition(conditions, "Ready")
	// An operator that refuses a spec may never count it as observed.
	if failed := meta.FindStatusCondition(conditions, "Reconciled"); failed != nil && failed.Status == metav1.ConditionFalse && failed.Message != "" {
		ready = failed
	} else if ready == nil || observedGeneration != object.GetGeneration() {
		return Progressing(object)
	}
	if ready.Status == metav1.ConditionTrue {
		return met("%s is ready", Describe(object))
	}
	return Unmet(ready.Reason, "%s: %s", Describe(object), ready.Message)
}

// Decide returns the plan for one of the World's Meshes.
func Decide(m *meshv1.Mesh, w *World) *Plan {
	verdict := w.roster().verdicts[keyOf(m)]
	plan := &Plan{Findings: slices.Clone(verdict.found)}
	switch {
	case plan.Findings.Refused():
	case IsMirror(m):
		planMirror(plan, m, w)
	case verdict.desired != nil:
		d := verdict.desired
		plan.Backend = d.backend.name()
		plan.add(Stage{Condition: meshv1.ConditionOperatorInstalled, Gate: true, Tasks: operatorTasks(d, w, &plan.Findings)})
		d.backend.plan(plan, d, w)
		plan.compareWith(w)
	}
	return plan
}

func (p *Plan) add(stage Stage) {
	if len(stage.Tasks) > 0 {
		p.Stages = append(p.Stages, stage)
	}
}

// compareWith pairs the writes with stored objects, holds back those that cannot be sent yet, and finds what is left over.
func (p *Plan) compareWith(w *World) {
	wanted := map[string]bool{}
	for _, stage := range p.Stages {
		for i := range stage.Tasks {
			task := &stage.Tasks[i]
			for _, object := range task.keep {
				wanted[Describe(object)] = true
			}
			for j := range task.Writes {
				write := &task.Writes[j]
				wanted[Describe(write.Object)] = true
				write.Stored = stored(w, write.Object)
			}
			if j := slices.IndexFunc(task.Writes, func(write Write) bool { return !w.serves(write.Object) }); j >= 0 {
				task.State, task.Writes = waitingForAPI(task.Writes[j].Object), nil
			}
		}
	}
	p.Remove = inTeardownOrder(w.Owned, func(object Object) bool { return !wanted[Describe(object)] })
}

func waitingForAPI(object Object) State {
	return Unmet(ReasonWaitingForAPI, "waiting for the cluster to serve %s", KindOf(object))
}

// Objects returns every object of the plan, in order.
func (p *Plan) Objects() []Object {
	var objects []Object
	for _, stage := range p.Stages {
		for _, task := range stage.Tasks {
			for _, write := range task.Writes {
				objects = append(objects, write.Object)
			}
		}
	}
	return objects
}

// own returns the writes for objects that belong to a Mesh.
func own(objects ...Object) []Write {
	writes := make([]Write, len(objects))
	for i, object := range objects {
		writes[i].Object = object
	}
	return writes
}

// ensureNamespace returns the write for a namespace that is missing. Nobody owns it, so it is never removed.
func ensureNamespace(w *World, name string) []Write {
	if w.Namespaces[name] != nil {
		return nil
	}
	return []Write{{Object: typed(corev1.SchemeGroupVersion, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), Access: Ensure}}
}
