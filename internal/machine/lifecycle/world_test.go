package lifecycle_test

import (
	"fmt"

	. "github.com/keelson-operator/keelson/internal/machine/lifecycle" //nolint:revive // The model is written in the package's own terms.
)

// The model is one set with two Machines, as an API server stores them, with
// what each controller believes and what has become of the instances.

// The pairs, and the objects of each.
const (
	theSet = iota
	first
	second
	pairs
)

const (
	mapi = iota
	capi
	infra
	sides
)

var (
	targets   = map[Target]int{MAPI: mapi, CAPI: capi, Infra: infra}
	pairNames = [pairs]string{"set", "first", "second"}
	sideNames = [sides]string{"MAPI", "CAPI", "Infra"}
)

// authority is mapi, capi or migrating.
type authority = uint8

const migrating = 2

var apis = [...]API{mapi: MachineAPI, capi: ClusterAPI, migrating: Migrating}

type verdict uint8

const (
	unknown verdict = iota
	synchronized
	failed
)

// object is a stored object. Equal content stands for an equal resourceVersion, which lets more writes through than a real server would.
type object struct {
	life                     Life
	held, guarded, orphaning bool
	paused, marked           bool
	ack                      Ack
	// uid tells a set from an earlier one, and owner is the uid of a Machine's set.
	uid, owner uint8
	// edited and rebuilt are a mutable and an immutable change. broken cannot be converted.
	edited, rebuilt, broken bool

	// These are MAPI's alone.
	requested, current, source authority
	verdict                    verdict
	recorded                   bool
}

type store [pairs][sides]object

// controller is what one of the other controllers last read of its object.
type controller struct {
	saw  Ack
	acts bool
}

// fate is what users have asked of a pair, and what has happened to its instance.
type fate struct {
	mayEnd, mustEnd, ended bool
	edited, tampered       bool
}

type world struct {
	store       store
	controllers [pairs][sides]controller
	fates       [pairs]fate

	// passes are the writes that Keelson's worker for each pair has decided on and not yet sent.
	passes [pairs]*write
	// lagging is the one object whose cached copy, stale, is behind. lagsLeft is how often that may yet begin.
	lagging     bool
	lagAt       [2]uint8
	stale       object
	lagsLeft    uint8
	deedsLeft   uint8
	setsDeleted bool
}

func (o *object) exists() bool { return o.life != Absent }

func (o *object) delete(orphan bool) {
	if o.life == Present {
		o.life, o.orphaning = Deleting, orphan
		o.collect()
	}
}

// collect removes an object that has no finalizer left.
func (o *object) collect() {
	if o.life == Deleting && !o.held && !o.guarded && !o.orphaning {
		*o = object{}
	}
}

// settled returns a world at rest. under gives each pair's authority.
func settled(under [pairs]authority) world {
	var w world
	for p, a := range under {
		for side := range sides {
			if p == theSet && side == infra {
				continue
			}
			o, runs := &w.store[p][side], (side == mapi) == (a == mapi)
			*o = object{life: Present, held: true, ack: AckPaused, paused: side != mapi && !runs, marked: side != mapi && !runs}
			o.guarded = side == capi || side == mapi && p != theSet || side == infra && runs
			if runs {
				o.ack = AckRunning
			}
			if p == theSet {
				o.uid = 1
			} else if side != infra {
				o.owner = 1
			}
			w.controllers[p][side] = controller{o.ack, runs}
		}
		o := &w.store[p][mapi]
		o.requested, o.current, o.source, o.verdict, o.recorded = a, a, a, synchronized, true
	}
	return w
}

// unmirrored takes a pair back to before Keelson first saw it.
func (w world) unmirrored(p int, broken bool) world {
	w.store[p][capi], w.store[p][infra] = object{}, object{}
	w.controllers[p][capi], w.controllers[p][infra] = controller{}, controller{}
	o := &w.store[p][mapi]
	o.held, o.verdict, o.recorded, o.broken = broken, unknown, false, broken
	if broken {
		o.verdict = failed
	}
	return w
}

// observe is the model's counterpart of package pair.
func (s *store) observe(p int) State {
	m, c, i := &s[p][mapi], &s[p][capi], &s[p][infra]
	state := State{IsSet: p == theSet, Source: ClusterAPI, MAPI: s.facts(p, mapi), CAPI: s.facts(p, capi), Infra: s.facts(p, infra)}
	if m.exists() {
		state.Requested, state.Authority, state.Source, state.Recorded = apis[m.requested], apis[m.current], apis[m.source], m.recorded
	}
	if state.IsSet {
		state.Infra.Life, state.Members = Present, s.members()
	}
	source, mirror, mirrorFacts := c, m, &state.MAPI
	if state.Source == MachineAPI || state.Seeding() {
		source, mirror, mirrorFacts = m, c, &state.CAPI
	}
	if source.broken || source == c && !state.IsSet && !i.exists() {
		state.Conversion = Refused
	} else if mirror.exists() && source.exists() && source.edited != mirror.edited {
		mirrorFacts.Drift = Mutable
	}
	if source == m && i.exists() && i.rebuilt != m.rebuilt && !m.broken {
		state.Infra.Drift = Immutable
	}
	if !state.IsSet && (source.owner != 0 || mirror.owner != 0) {
		state.Sets = Sets{MAPI: s[theSet][mapi].life, CAPI: s[theSet][capi].life, Source: apis[s[theSet][mapi].source]}
		state.OwnersDiffer = mirror.exists() && mirror.owner != s.twinOwner(p, source == m)
	}
	return state
}

// twinOwner is the owner that a Machine's mirror should have.
func (s *store) twinOwner(p int, toCAPI bool) uint8 {
	from, to := capi, mapi
	if toCAPI {
		from, to = mapi, capi
	}
	if s[p][from].owner == 0 {
		return 0
	}
	return s[theSet][to].uid
}

func (s *store) facts(p, side int) Object {
	o := &s[p][side]
	facts := Object{Life: o.life, Held: o.held, Guarded: o.guarded, Orphaning: o.orphaning, Paused: o.paused, Marked: o.marked, Ack: o.ack}
	switch set := &s[theSet][side]; {
	case o.owner == 0:
	case o.owner != set.uid:
		facts.Owner = OwnerGone
	case set.life == Deleting:
		facts.Owner = OwnerDeleting
	default:
		facts.Owner = OwnerPresent
	}
	return facts
}

func (s *store) owns(p, side int) bool {
	return s[p][side].owner != 0 && s[p][side].owner == s[theSet][side].uid
}

func (s *store) members() []Member {
	var members []Member
	for p := first; p < pairs; p++ {
		membership := func(side int) Membership {
			if s.owns(p, side) {
				return Owned
			} else if s[p][side].exists() {
				return Disowned
			}
			return Missing
		}
		m, member := &s[p][mapi], Member{MAPI: membership(mapi), CAPI: membership(capi)}
		if m.life == Present {
			member.Exposed, member.Refused = m.current != capi, m.verdict == failed
			member.Current = m.verdict == synchronized && s[p][capi].life == Present
		}
		if member.MAPI == Owned || member.CAPI == Owned {
			members = append(members, member)
		}
	}
	return members
}

// result returns a step's target as the step leaves it.
func (s *store) result(p int, step Step) object {
	side := targets[step.Target]
	o, m := s[p][side], &s[p][mapi]
	switch step.Verb {
	case Create, Seed:
		return s.newborn(p, side, step.Verb)
	case Update:
		o.edited = s[p][1-side].edited
	case Reown:
		o.owner = s.twinOwner(p, side == capi)
	case Disown:
		o.owner = 0
	case Hold, Drop, Strip:
		o.held, o.guarded = step.Verb == Hold, o.guarded && step.Verb != Strip
	case Delete:
		o.delete(step.Orphan)
	case Pause, Unpause:
		o.paused, o.marked = step.Verb == Pause, step.Verb == Pause
		o.guarded = o.guarded || step.Verb == Unpause && side == infra && o.life == Present
	case Announce:
		o.current, o.verdict = migrating, synchronized
	case Commit:
		if o.current = mapi; step.To == ClusterAPI {
			o.current = capi
		}
		o.source, o.verdict, o.recorded = o.current, unknown, false
	case Report:
		if verdict, given := verdicts[step.Outcome]; given && m.exists() {
			o.verdict, o.recorded = verdict, o.recorded || verdict == synchronized
		}
	default:
		panic(fmt.Sprint("the model lacks the step ", step.Verb))
	}
	o.collect()
	return o
}

var verdicts = map[Outcome]verdict{Synchronized: synchronized, Unconvertible: failed, Replacing: unknown}

func (s *store) newborn(p, side int, verb Verb) object {
	o := object{life: Present, held: true, guarded: p != theSet && side != infra}
	if side == mapi {
		o.requested, o.current, o.source = capi, capi, capi
		o.owner, o.edited = s.twinOwner(p, false), s[p][capi].edited
		return o
	}
	o.paused, o.marked = verb == Create, true
	if side == infra {
		o.rebuilt = s[p][mapi].rebuilt
	} else {
		o.owner, o.edited = s.twinOwner(p, true), s[p][mapi].edited
	}
	return o
}
