package lifecycle

import "cmp"

// announce starts a hand-over. It is reached only when the mirror is current.
func (s *State) announce() Step {
	if s.Requested == s.Authority {
		return none
	}
	obstacle := s.obstacle()
	return cmp.Or(
		when(obstacle != "", report(Synchronized, obstacle)),
		s.awaitMembers(Synchronized),
		when(s.pauseIsStale(), report(Synchronized, StalePause)),
		do(Announce, MAPI))
}

// pauseIsStale reports whether the source still shows the acknowledgement of an
// earlier pause. That one says nothing of what its controller is doing now.
func (s *State) pauseIsStale() bool {
	if s.Source == MachineAPI {
		return s.MAPI.Ack == AckPaused
	}
	return s.onCAPISide(func(_ Target, o Object) Step { return when(!o.Paused && o.Ack == AckPaused, wait) }) != none
}

// obstacle is a reason not to start a hand-over, and to roll back one that has started.
func (s *State) obstacle() Blocker {
	switch {
	case s.deleting(), s.Source == ClusterAPI && s.Infra.deleting():
		return DeletionUnderWay
	case s.nothingToHandBack():
		return ""
	case s.ownerGoing():
		return DeletionUnderWay
	case s.Conversion == Refused, s.Seeding():
		return NotSynchronized
	case s.Vetoed && s.Source == MachineAPI && (!s.IsSet || !s.released()):
		return AdoptionVetoed
	case s.Provisioning:
		return InstanceNotKnown
	case s.anyMember(func(m Member) bool { return m.Refused }) && (s.Source == ClusterAPI || !s.released()):
		return MachinesRefused
	default:
		return ""
	}
}

// nothingToHandBack reports whether CAPI is in charge of an object that it does not have.
func (s *State) nothingToHandBack() bool {
	return s.Source == ClusterAPI && !s.CAPI.exists() && (s.IsSet || !s.Infra.exists())
}

// awaitMembers keeps a set from an owner that would miscount its Machines.
func (s *State) awaitMembers(outcome Outcome) Step {
	return when(s.anyMember(func(m Member) bool { return !m.Ready() }), report(outcome, AwaitingMachines))
}

// handOver takes a Migrating object forward or back. Data flows from the source until the commit.
func (s *State) handOver() Step {
	switch forward := s.Requested != s.Source && s.obstacle() == ""; {
	case forward && s.Source == MachineAPI:
		return s.handToCAPI()
	case forward && s.nothingToHandBack():
		return commit(MachineAPI)
	case forward:
		return cmp.Or(s.pauseAfresh(), s.hold(), s.sync(), s.awaitCAPI(Synchronized, true), s.awaitMembers(Synchronized), commit(MachineAPI))
	case s.Source == MachineAPI:
		return cmp.Or(s.pauseAfresh(), s.awaitCAPI(Unchanged, false), commit(MachineAPI))
	default:
		return cmp.Or(when(s.MAPI.Ack == AckRunning, report(Unchanged, AwaitingMAPIPause)), s.release(), commit(ClusterAPI))
	}
}

func (s *State) handToCAPI() Step {
	if s.MAPI.Ack != AckPaused {
		return cmp.Or(s.fence(), s.hold(), s.sync(), report(Synchronized, AwaitingMAPIPause))
	}
	rebuilding := !s.IsSet && (!s.CAPI.exists() || s.Infra.Life != Present || s.Infra.Drift == Immutable)
	return cmp.Or(
		when(rebuilding || !s.released(), s.pauseAfresh()),
		s.hold(),
		s.sync(),
		when(!s.released(), s.awaitMembers(Synchronized)),
		s.release(),
		commit(ClusterAPI))
}

// pauseAfresh pauses the CAPI side. An object that was released must first say
// that it runs, so that the acknowledgement that follows answers this pause.
func (s *State) pauseAfresh() Step {
	mapiStopped := s.Source == ClusterAPI || s.MAPI.Ack == AckPaused
	return s.onCAPISide(func(target Target, o Object) Step {
		if mapiStopped && !o.Paused && !o.Marked && o.Ack == AckPaused {
			return report(Unchanged, StalePause)
		}
		return when(!o.Paused || !o.Marked, Step{Verb: Pause, Target: target, Live: s.Source == MachineAPI})
	})
}

// awaitCAPI waits for the CAPI side to stop. Unless it was in charge, silence will do: it was born paused.
func (s *State) awaitCAPI(outcome Outcome, wasInCharge bool) Step {
	return s.onCAPISide(func(target Target, o Object) Step {
		blocker := AwaitingCAPIPause
		if target == Infra {
			blocker = AwaitingInfraPause
		}
		return when(o.Ack == AckRunning || wasInCharge && o.Ack != AckPaused, report(outcome, blocker))
	})
}

func (s *State) release() Step {
	return s.onCAPISide(func(target Target, o Object) Step { return when(o.Paused || o.Marked, doLive(Unpause, target)) })
}

func commit(to API) Step { return Step{Verb: Commit, Target: MAPI, To: to, Live: true} }
