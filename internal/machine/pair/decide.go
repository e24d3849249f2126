package pair

import (
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// Decision is a step with the write that carries it out.
type Decision struct {
	lifecycle.Step
	// Before is the target as it was observed, or nil if it is to be created.
	// After is the caller's own copy of what it should become, or nil if there is nothing to write.
	// A Delete has one only if its finalizers must go first.
	Before, After Object
	Findings      finding.List
	// Notices are to be recorded as Events once the write has succeeded.
	Notices []Notice

	view *view
}

// Notice is a warning Event.
type Notice struct {
	Object          Object
	Reason, Message string
}

// Decide returns the next write. overdue says that a hand-over has waited for long
// enough to report it. The error is terminal, and comes with a Report that is still to be written.
func Decide(p Pair, overdue bool, now metav1.Time) (Decision, error) {
	v := p.view(now)
	if v.findings.Refused() {
		v.state.Conversion = lifecycle.Refused
	}
	v.state.Vetoed = len(v.veto) > 0
	step, err := lifecycle.Next(v.state)
	step.Orphan = step.Orphan || step.Verb == lifecycle.Delete && step.Target == lifecycle.Infra && v.infraDelegates
	d := Decision{Step: step, Before: v.have.get(step.Target), Findings: v.findings, view: v}
	switch {
	case step.Target == lifecycle.OldTemplate:
		d.Before = v.oldTemplate
	case step.Verb == lifecycle.Delete && step.Target == lifecycle.Infra && v.infraMustVanish:
		d.After = v.render(lifecycle.Step{Verb: lifecycle.Strip, Target: step.Target})
	case step.Verb == lifecycle.Delete:
	case d.WritesStatus() && step.Target == lifecycle.MAPI:
		d.report(overdue, now)
	default:
		d.After = v.render(step)
	}
	return d, err
}

// WritesStatus reports whether the write goes to the status subresource.
func (d *Decision) WritesStatus() bool {
	return slices.Contains([]lifecycle.Verb{lifecycle.UpdateStatus, lifecycle.Claim, lifecycle.Announce, lifecycle.Commit, lifecycle.Report}, d.Verb)
}

// RacesAcknowledgement reports whether the write is to a status whose Paused condition is about to change.
func (d *Decision) RacesAcknowledgement() bool {
	s := &d.view.state
	if d.Verb == lifecycle.UpdateStatus {
		return factsOf(d.Before).Ack != lifecycle.AckPaused
	}
	return d.Verb == lifecycle.Report && d.After != nil && s.Authority == lifecycle.MachineAPI && s.MAPI.Ack == lifecycle.AckPaused
}

// LacksOnlyObjects reports whether all that stops the sync is an object that may be about to appear.
func (d *Decision) LacksOnlyObjects() bool {
	return d.Outcome == lifecycle.Unconvertible && d.view.onlyMissing()
}

// render returns the target as a step leaves it.
func (v *view) render(step lifecycle.Step) Object {
	switch step.Verb {
	case lifecycle.Create, lifecycle.Seed:
		return v.newborn(step)
	case lifecycle.UpdateStatus:
		return clone(v.status.get(step.Target))
	case lifecycle.Update:
		updated := clone(v.want.get(step.Target))
		// A mirror that another controller paused gets its mark in the same write.
		if step.Target != lifecycle.MAPI && factsOf(updated).Paused {
			Mark(updated)
		}
		return updated
	default:
		edited := clone(v.have.get(step.Target))
		v.edit(edited, step)
		return edited
	}
}

func (v *view) edit(object Object, step lifecycle.Step) {
	switch verb := step.Verb; verb {
	case lifecycle.Hold:
		if step.Target == lifecycle.MAPI && v.state.Source == lifecycle.ClusterAPI {
			v.guard(object, step.Target)
		}
		object.SetFinalizers(append(object.GetFinalizers(), machine.SyncFinalizer))
	case lifecycle.Drop, lifecycle.Strip:
		object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(name string) bool {
			return name == machine.SyncFinalizer || verb == lifecycle.Strip && isControllerFinalizer(name)
		}))
	case lifecycle.Reown:
		object.SetOwnerReferences(v.owners)
	case lifecycle.Disown:
		object.SetOwnerReferences(nil)
	case lifecycle.Pause:
		Pause(object)
		Mark(object)
	case lifecycle.Unpause:
		delete(object.GetAnnotations(), capiv1.PausedAnnotation)
		delete(object.GetLabels(), machine.MirrorLabel)
		v.guard(object, step.Target)
	default:
		panic("no write for the step " + string(verb))
	}
}

func (v *view) guard(object Object, target lifecycle.Target) {
	if facts := factsOf(object); v.guards[target] != "" && facts.Life == lifecycle.Present && !facts.Guarded {
		object.SetFinalizers(append(object.GetFinalizers(), v.guards[target]))
	}
}

// newborn returns an object to create. It has its finalizers and its pause from its first moment.
func (v *view) newborn(step lifecycle.Step) Object {
	object := clone(v.want.get(step.Target))
	if step.Verb == lifecycle.Create && step.Target != lifecycle.MAPI {
		Pause(object)
	}
	if step.Target == lifecycle.Infra && v.state.IsSet {
		return object
	}
	// Admission skips its search for a twin on a marked object. The next step unmarks one that is no CAPI mirror.
	Mark(object)
	finalizers := []string{machine.SyncFinalizer}
	switch object.(type) {
	case *mapiv1.Machine:
		finalizers = append(finalizers, mapiv1.MachineFinalizer)
	case *capiv1.Machine:
		finalizers = append(finalizers, capiv1.MachineFinalizer)
	}
	object.SetFinalizers(finalizers)
	if step.Target != lifecycle.Infra {
		object.SetOwnerReferences(v.owners)
	}
	return object
}

// Pause keeps CAPI's controllers off an object.
func Pause(object Object) {
	if _, paused := object.GetAnnotations()[capiv1.PausedAnnotation]; !paused {
		object.SetAnnotations(with(object.GetAnnotations(), capiv1.PausedAnnotation, ""))
	}
}

// Mark labels an object as held back by the sync.
func Mark(object Object) { object.SetLabels(with(object.GetLabels(), machine.MirrorLabel, "true")) }

func with(keys map[string]string, key, value string) map[string]string {
	if keys == nil {
		keys = map[string]string{}
	}
	keys[key] = value
	return keys
}
