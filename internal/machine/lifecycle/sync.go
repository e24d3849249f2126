package lifecycle

import "cmp"

// sync copies the source to its mirror. It returns no step once they agree.
func (s *State) sync() Step {
	switch {
	case s.Source == ClusterAPI:
		return cmp.Or(s.refuse(), when(s.MAPI.Drift != NoDrift, do(Update, MAPI)), s.reown())
	case s.Conversion == Refused:
		return cmp.Or(s.clearDeletedInfra(), s.mark(), s.copyStatus(), s.refuse())
	case s.IsSet:
		return cmp.Or(s.syncTemplate(), s.syncCAPI(), s.mark(), s.copyStatus(), s.collectTemplates())
	default:
		return cmp.Or(s.syncCAPI(), s.syncInfraMachine(), s.mark(), s.copyStatus())
	}
}

// refresh keeps what is left of a mirror up to date during a deletion.
func (s *State) refresh() Step {
	_, mirror := s.sides()
	return cmp.Or(when(s.Conversion == Converts && s.object(mirror).Drift == Mutable, do(Update, mirror)), s.copyStatus())
}

func (s *State) refuse() Step {
	return when(s.Conversion == Refused, s.behind(Unconvertible))
}

// behind reports a mirror that is not current, which also holds up any hand-over.
func (s *State) behind(outcome Outcome) Step {
	if s.Requested != s.Authority {
		return report(outcome, NotSynchronized)
	}
	return report(outcome, "")
}

func (s *State) syncCAPI() Step {
	if !s.CAPI.exists() {
		return cmp.Or(s.awaitSet(), do(Create, CAPI))
	}
	// An object that runs may be in charge by now.
	return cmp.Or(when(s.CAPI.Drift != NoDrift, Step{Verb: Update, Target: CAPI, Live: !s.CAPI.Paused}), s.reown())
}

// syncInfraMachine replaces the InfraMachine only for an immutable field, and
// only once its provider has stopped: a running one would end the instance.
func (s *State) syncInfraMachine() Step {
	switch {
	case !s.Infra.exists():
		return do(Create, Infra)
	case s.Infra.deleting():
		return cmp.Or(s.clearDeletedInfra(), s.behind(Replacing))
	case s.Infra.Drift == Immutable:
		return cmp.Or(when(s.CAPI.quiet() && s.Infra.Paused && s.Infra.Ack == AckPaused, doLive(Delete, Infra)), s.behind(Replacing))
	default:
		return when(s.Infra.Drift == Mutable, do(Update, Infra))
	}
}

// clearDeletedInfra lets a mirror InfraMachine go, which its paused provider never would.
func (s *State) clearDeletedInfra() Step {
	return when(s.Infra.deleting() && s.CAPI.quiet() && s.Infra.quiet(), s.strip(Infra))
}

func (s *State) syncTemplate() Step {
	return cmp.Or(
		when(!s.Infra.exists(), do(Create, Infra)),
		when(s.Infra.deleting(), s.behind(Replacing)),
		when(s.Infra.Drift == Immutable, doLive(Delete, Infra)),
		when(s.Infra.Drift == Mutable, do(Update, Infra)))
}

func (s *State) collectTemplates() Step {
	return cmp.Or(when(s.OldTemplates == Present, doLive(Delete, OldTemplate)), when(s.OldTemplates == Deleting, s.behind(Unchanged)))
}

// copyStatus leaves the status to CAPI's controllers once they have been released.
func (s *State) copyStatus() Step {
	return when(s.Source == MachineAPI, s.onCAPISide(func(target Target, o Object) Step {
		return when(o.StatusDrift && o.Paused, do(UpdateStatus, target))
	}))
}

// mark labels a mirror that another controller paused.
func (s *State) mark() Step {
	return s.onCAPISide(func(target Target, o Object) Step { return when(o.Paused && !o.Marked, do(Pause, target)) })
}

// awaitSet holds back a Machine's CAPI twin until there is a set to own it.
func (s *State) awaitSet() Step {
	return when(s.MAPI.Owner != NoOwner && (s.ownerGoing() || s.Sets.CAPI != Present), s.behind(AwaitingSet))
}

// reown never touches owners while a set is being deleted. Adding one could undo
// an orphaning, and removing one would make a collected mirror look deleted by a user.
func (s *State) reown() Step {
	source, mirror := s.sides()
	mirrorSetRuns := s.Sets.MAPI == Absent || s.Sets.Source != s.Source
	wouldAdoptAgain := s.object(source).Owner == NoOwner && s.object(mirror).Owner == OwnerPresent && mirrorSetRuns
	return when(s.OwnersDiffer && !s.ownerGoing() && !wouldAdoptAgain,
		cmp.Or(when(mirror == CAPI, s.awaitSet()), doLive(Reown, mirror)))
}
