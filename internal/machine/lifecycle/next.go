package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
)

// ErrInvalidSpecAuthoritativeAPI is terminal: only an edit of the spec can cure it.
var ErrInvalidSpecAuthoritativeAPI = errors.New("spec.authoritativeAPI must be MachineAPI or ClusterAPI")

// Next returns the step to take. Lists of steps in this package are in order
// of urgency: cmp.Or picks the first that is due.
//
// An invalid request starts no hand-over and holds up nothing else, so the
// error comes with the Report that ends the pass.
func Next(s State) (Step, error) {
	if !s.MAPI.exists() {
		return s.withoutMAPI(), nil
	}
	requested := s.Requested
	valid := requested == MachineAPI || requested == ClusterAPI
	if !valid {
		s.Requested = s.Source
	}

	var step Step
	switch {
	case s.Authority == "":
		step = cmp.Or(when(valid, Step{Verb: Claim, Target: MAPI, To: requested}), wait)
	case s.Authority == Migrating:
		step = s.handOver()
	case s.deleting():
		step = cmp.Or(s.fence(), s.unfence(), s.forgetGoneSet(), s.delete(), s.refresh(), wait)
	default:
		step = cmp.Or(s.fence(), s.hold(), s.leaveDetachedSet(), s.dropDeletedInfra(), s.rewind(), s.seed(),
			s.unfence(), s.sync(), s.announce(), report(Synchronized, ""))
	}
	if !valid && step.Verb == Report {
		return step, fmt.Errorf("%w, not %q", ErrInvalidSpecAuthoritativeAPI, requested)
	}
	return step, nil
}

// fence puts back a pause that is missing from a mirror.
func (s *State) fence() Step {
	return when(s.Source == MachineAPI, s.onCAPISide(func(target Target, o Object) Step {
		return when(!o.Paused, doLive(Pause, target))
	}))
}

// unfence lifts Keelson's own mark and pause from an authoritative CAPI object. A user's pause has no mark, and stays.
func (s *State) unfence() Step {
	return when(s.Source == ClusterAPI, s.onCAPISide(func(target Target, o Object) Step {
		if !o.Marked || !o.Paused {
			return when(o.Marked, do(Unpause, target))
		}
		return cmp.Or(
			when(s.MAPI.Ack != AckPaused, report(Unchanged, AwaitingMAPIPause)),
			when(!s.deleting(), s.awaitMembers(Unchanged)),
			doLive(Unpause, target))
	}))
}

// hold adds the sync's finalizer wherever it is missing.
func (s *State) hold() Step {
	due := func(target Target, o Object) Step { return when(o.Life == Present && !o.Held, do(Hold, target)) }
	return cmp.Or(due(MAPI, s.MAPI), s.onCAPISide(due))
}

// rewind forgets a generation recorded for an earlier object. The CRD lets it fall only on leaving Migrating.
func (s *State) rewind() Step {
	due := s.RecordedAhead || s.Seeding() && s.Recorded
	return when(due, cmp.Or(when(s.Source == MachineAPI && s.MAPI.Ack == AckPaused, wait), doLive(Announce, MAPI)))
}

// seed makes the CAPI objects of a MAPI object that was born with ClusterAPI in charge.
func (s *State) seed() Step {
	if !s.Seeding() {
		return none
	}
	if s.Requested == MachineAPI && s.nothingToHandBack() {
		return do(Announce, MAPI)
	}
	// A set that runs before its Machines have twins would make new ones.
	verb := Seed
	if len(s.Members) > 0 {
		verb = Create
	}
	return cmp.Or(
		s.refuse(),
		when(s.Vetoed, report(Unchanged, AdoptionVetoed)),
		when(!s.CAPI.exists(), s.awaitSet()),
		when(s.MAPI.Ack != AckPaused, report(Unchanged, AwaitingMAPIPause)),
		when(s.Infra.deleting(), wait),
		when(s.IsSet && !s.Infra.exists(), doLive(Seed, Infra)),
		when(!s.CAPI.exists(), doLive(verb, CAPI)),
		doLive(Seed, Infra))
}

// withoutMAPI gives a twin to a Machine that a mirrored CAPI set has made, and lets go of anything else.
func (s *State) withoutMAPI() Step {
	if s.CAPI.Life == Present && !s.CAPI.Marked && s.CAPI.Owner == OwnerPresent && s.Sets.MAPI == Present {
		return cmp.Or(s.dropDeletedInfra(), s.refuse(), s.hold(), doLive(Create, MAPI))
	}
	leftover := s.CAPI.deleting() && s.CAPI.Marked && s.CAPI.Paused
	return cmp.Or(when(leftover, s.discardCAPI()), s.forgetGoneSet(), s.dropCAPI(), wait)
}
