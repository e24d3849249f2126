package lifecycle

import "cmp"

// delete carries a deletion from one twin to the other and lets go of both once
// the authoritative controller has finished. It needs no conversion.
func (s *State) delete() Step {
	source, mirror := s.sides()
	if s.object(source).Life == Present {
		if s.mirrorIsSpared() {
			return s.discardMirror()
		}
		return s.deleteTwin(source)
	}
	if s.object(mirror).Life == Present {
		return s.deleteTwin(mirror)
	}
	if s.Source == MachineAPI {
		if s.MAPI.Guarded {
			return s.deleteInfraMachine()
		}
		return cmp.Or(s.collectTemplates(), s.discardCAPI(), when(s.IsSet && s.CAPI.exists(), wait), s.drop(MAPI))
	}
	// CAPI waits for the InfraMachine to vanish before it removes its own finalizer.
	if s.CAPI.Guarded || s.Infra.deleting() && s.Infra.Guarded {
		return s.dropDeletedInfra()
	}
	return cmp.Or(s.collectTemplates(), s.dropCAPI(), s.strip(MAPI))
}

// mirrorIsSpared tells a mirror's own end from a user's request to delete the
// machine. A mirror that goes with its set leaves the source to the twin set.
func (s *State) mirrorIsSpared() bool {
	_, target := s.sides()
	mirror := s.object(target)
	return !mirror.Held || s.Teardown || mirror.Owner >= OwnerDeleting || s.IsSet && target == MAPI
}

// discardMirror lets a mirror go and leaves its source running.
func (s *State) discardMirror() Step {
	_, mirror := s.sides()
	twinSet := s.Sets.MAPI
	if mirror == MAPI {
		twinSet = s.Sets.CAPI
	}
	// Until the set's deletion has been carried across, its Machines show that it was no orphaning.
	if s.object(mirror).Owner == OwnerDeleting && twinSet == Present && !s.Sets.detaching() && !s.Teardown {
		return none
	}
	if mirror == CAPI {
		return s.discardCAPI()
	}
	// The garbage collector follows as soon as the set has gone.
	if s.anyMember(func(m Member) bool { return m.MAPI == Owned && m.Exposed }) && !s.Teardown {
		return none
	}
	return cmp.Or(s.dropCAPI(), s.strip(MAPI))
}

// leaveDetachedSet saves a Machine that MAPI runs from being collected with a set that is only a mirror.
func (s *State) leaveDetachedSet() Step {
	return when(s.Source == MachineAPI && s.MAPI.Owner == OwnerDeleting && s.Sets.detaching(), doLive(Disown, MAPI))
}

// forgetGoneSet unblocks a Machine that was collected with a mirror set. CAPI expects
// a set to outlast its Machines, and does nothing for one whose set it cannot find.
func (s *State) forgetGoneSet() Step {
	return when(s.Source == ClusterAPI && s.CAPI.deleting() && s.CAPI.Guarded && s.CAPI.Owner == OwnerGone, doLive(Disown, CAPI))
}

// deleteTwin orphans the twin's Machines if the deleted set's were orphaned. The
// garbage collector may have finished that unseen, so the Machines are asked too.
// A stray counts, since a twin that the twin set owns may be on its way.
func (s *State) deleteTwin(twin Target) Step {
	step := doLive(Delete, twin)
	var deletedOwns, twinOwns bool
	for _, member := range s.Members {
		here, there := member.MAPI, member.CAPI
		if twin == MAPI {
			here, there = there, here
		}
		deletedOwns = deletedOwns || here == Owned
		twinOwns = twinOwns || there == Owned
		step.Orphan = step.Orphan || here == Disowned && there == Owned
	}
	step.Orphan = s.IsSet && (step.Orphan || s.MAPI.Orphaning || s.CAPI.Orphaning || (twinOwns || s.Strays) && !deletedOwns)
	return step
}

// discardCAPI removes a deleted CAPI mirror, which its paused controllers never would.
func (s *State) discardCAPI() Step {
	if !s.CAPI.quiet() || !s.IsSet && !s.Infra.quiet() {
		return wait
	}
	return cmp.Or(s.deleteInfraMachine(), when(!s.IsSet, s.strip(Infra)), s.strip(CAPI))
}

func (s *State) deleteInfraMachine() Step {
	return when(!s.IsSet && s.Infra.Life == Present && s.Infra.quiet(), doLive(Delete, Infra))
}

// dropDeletedInfra lets an InfraMachine go once its running provider has finished with it.
func (s *State) dropDeletedInfra() Step {
	return when(s.Source == ClusterAPI && s.Infra.deleting() && !s.Infra.Guarded, s.drop(Infra))
}

func (s *State) dropCAPI() Step { return cmp.Or(s.drop(Infra), s.drop(CAPI)) }

func (s *State) drop(target Target) Step { return when(s.object(target).Held, doLive(Drop, target)) }

func (s *State) strip(target Target) Step {
	o := s.object(target)
	return when(o.Held || o.Guarded, doLive(Strip, target))
}
