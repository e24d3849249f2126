package lifecycle_test

import (
	. "github.com/keelson-operator/keelson/internal/machine/lifecycle" //nolint:revive // The model is written in the package's own terms.
)

// move is one atomic change of the world.
type move struct {
	pair, side int
	what       string
	next       world
}

// moves collects what can happen next in one world.
type moves struct {
	from *world
	list []move
}

// add returns a copy of the world, for the caller to change.
func (m *moves) add(p, side int, what string) *world {
	m.list = append(m.list, move{p, side, what, *m.from})
	return &m.list[len(m.list)-1].next
}

// write is a step that Keelson has decided on, with those that follow it in the same pass.
type write struct {
	step          Step
	before, after object
	rest          *write
}

type observation struct {
	seen store
	pair int
	live bool
}

// plan decides a whole pass from one observation, as the reconciler does. A pass that is not live ends at a step that must be.
func (e *explorer) plan(seen store, p int, live bool) *write {
	key := observation{seen, p, live}
	if known, planned := e.plans[key]; planned {
		return known
	}
	var writes []write
	for {
		step := e.decide(seen.observe(p))
		target := &seen[p][targets[step.Target]]
		after := seen.result(p, step)
		if step.Live && !live || after == *target || len(writes) > 20 {
			break
		}
		writes, *target = append(writes, write{step: step, before: *target, after: after}), after
		if step.Verb == Report {
			break
		}
	}
	var head *write
	for i := len(writes) - 1; i >= 0; i-- {
		writes[i].rest = head
		if head = e.writes[writes[i]]; head == nil {
			head = new(writes[i])
			e.writes[writes[i]] = head
		}
	}
	e.plans[key] = head
	return head
}

// keelson starts a pass, or sends its next write. Anything may happen in between.
func (e *explorer) keelson(m *moves, p int) {
	pending := m.from.passes[p]
	if pending == nil {
		if pass := e.plan(m.from.store, p, true); pass != nil {
			m.add(p, mapi, "Keelson reads").passes[p] = pass
		}
		return
	}
	side := targets[pending.step.Target]
	if m.from.store[p][side] != pending.before {
		m.add(p, side, "Keelson's write conflicts").passes[p] = nil
		return
	}
	w := m.add(p, side, string(pending.step.Verb))
	w.store[p][side], w.passes[p] = pending.after, pending.rest
	if w.lagging && w.lagAt == [2]uint8{uint8(p), uint8(side)} {
		w.catchUp()
	}
	if p == theSet && !pending.before.exists() {
		uid := uint8(2)
		for uid == w.store[first][side].owner || uid == w.store[second][side].owner {
			uid++
		}
		w.store[p][side].uid, w.passes[p] = uid, nil
	}
}

// mishaps are a crash or a lost reply after any write, and a cache that lags. Keelson
// waits for its own writes to reach the cache, so only the last of them can be missing.
func (e *explorer) mishaps(m *moves) {
	from := m.from
	for p := range pairs {
		if from.passes[p] != nil {
			m.add(p, mapi, "the pass is cut short").passes[p] = nil
		} else if from.lagging {
			seen := from.store
			seen[from.lagAt[0]][from.lagAt[1]] = from.stale
			if pass := e.plan(seen, p, false); pass != nil {
				m.add(p, mapi, "Keelson reads a stale cache").passes[p] = pass
			}
		}
	}
	if from.lagging {
		m.add(int(from.lagAt[0]), int(from.lagAt[1]), "the cache catches up").catchUp()
	}
}

func (w *world) catchUp() { w.lagging, w.lagAt, w.stale = false, [2]uint8{}, object{} }

// lagBehind adds, for a move that changed an object, the same move with the cache missing it.
func lagBehind(m *moves) {
	if m.from.lagging || m.from.lagsLeft == 0 {
		return
	}
	for _, done := range m.list {
		if before := m.from.store[done.pair][done.side]; done.next.store[done.pair][done.side] != before {
			w := &done.next
			w.lagging, w.lagAt, w.stale = true, [2]uint8{uint8(done.pair), uint8(done.side)}, before
			w.lagsLeft--
			done.what += ", unseen by the cache"
			m.list = append(m.list, done)
		}
	}
}

// neighbour is the controller of one object. It notices a pause late and acknowledges it later still.
// MAPI's acts as soon as it finds itself in charge; CAPI's act once they have said that they will.
func neighbour(m *moves, p, side int) {
	o, c := &m.from.store[p][side], m.from.controllers[p][side]
	now := controller{saw: AckRunning, acts: side == mapi || o.ack == AckRunning}
	switch {
	case !o.exists():
		return
	case side == mapi && o.current != mapi, side != mapi && o.paused:
		now = controller{saw: AckPaused}
	}
	switch {
	case c.saw != AckNone && o.ack != c.saw:
		m.add(p, side, "its controller acknowledges").store[p][side].ack = c.saw
	case now != c:
		m.add(p, side, "its controller notices").controllers[p][side] = now
	}
	if c.acts {
		act(m, p, side)
	}
}

func act(m *moves, p, side int) {
	s := &m.from.store
	switch o := &s[p][side]; {
	case o.life == Present && !o.guarded && (p != theSet || side == capi):
		m.add(p, side, "its controller adds a finalizer").store[p][side].guarded = true
	case o.life == Present && p == theSet:
		for member := first; member < pairs; member++ {
			if s[member][side].life == Present && s[member][side].owner == 0 {
				m.add(member, side, "the set adopts it").store[member][side].owner = o.uid
			}
		}
	case o.life == Present || !o.guarded:
	case side == capi && o.owner != 0 && !s.owns(p, capi):
		// CAPI fails on a Machine whose set is gone.
	case p == theSet && (s.owns(first, capi) || s.owns(second, capi)):
		for member := first; member < pairs; member++ {
			if s.owns(member, capi) && s[member][capi].life == Present {
				m.add(member, capi, "the set deletes it").store[member][capi].delete(false)
			}
		}
	case side == capi && s[p][infra].life == Present:
		m.add(p, infra, "CAPI deletes it").store[p][infra].delete(false)
	case side != capi || !s[p][infra].exists():
		w := m.add(p, side, "its controller finishes the deletion")
		w.fates[p].ended = w.fates[p].ended || p != theSet && side != capi
		w.store[p][side].guarded = false
		w.store[p][side].collect()
	}
}

func garbageCollector(m *moves) {
	s := &m.from.store
	for side := mapi; side <= capi; side++ {
		for p := first; p < pairs; p++ {
			if s.owns(p, side) && s[theSet][side].orphaning {
				m.add(p, side, "it is orphaned").store[p][side].owner = 0
			} else if s[p][side].life == Present && s[p][side].owner != 0 && !s.owns(p, side) {
				m.add(p, side, "it is collected").store[p][side].delete(false)
			}
		}
		if s[theSet][side].orphaning && !s.owns(first, side) && !s.owns(second, side) {
			set := &m.add(theSet, side, "the orphaning ends").store[theSet][side]
			set.orphaning = false
			set.collect()
		}
	}
	for p := first; p < pairs; p++ {
		if s[p][infra].life == Present && !s[p][capi].exists() {
			m.add(p, infra, "it is collected").store[p][infra].delete(false)
		}
	}
}

// deed is something that a user can do to a pair.
type deed func(m *moves, p int)

func spend(m *moves, p, side int, what string) *world {
	w := m.add(p, side, "a user "+what)
	w.deedsLeft--
	return w
}

// flip asks for a hand-over, or cancels one.
func flip(m *moves, p int) {
	if o := m.from.store[p][mapi]; o.life == Present {
		spend(m, p, mapi, "flips spec.authoritativeAPI").store[p][mapi].requested = 1 - o.requested
	}
}

// edit changes the source. Admission refuses an edit of a CAPI object once it is marked.
func edit(m *moves, p int) {
	s := &m.from.store
	side := int(s[p][mapi].source)
	if s[p][mapi].life != Present || s[p][side].life != Present || s[p][side].marked {
		return
	}
	if !s[p][side].edited {
		w := spend(m, p, side, "edits it")
		w.store[p][side].edited, w.fates[p].edited = true, true
	}
	spend(m, p, side, "breaks or mends it").store[p][side].broken = !s[p][side].broken
	if side == mapi && p != theSet && !s[p][side].rebuilt {
		spend(m, p, side, "edits an immutable field").store[p][side].rebuilt = true
	}
}

// tamper lifts a mirror's pause, which admission would refuse.
func tamper(m *moves, p int) {
	if o := m.from.store[p][infra]; o.life == Present && o.paused && m.from.store[p][mapi].current == mapi && m.from.passes[p] == nil {
		w := spend(m, p, infra, "lifts its pause")
		w.store[p][infra].paused, w.fates[p].tampered = false, true
	}
}

func remove(m *moves, p int) {
	for side := mapi; side <= capi; side++ {
		switch o := m.from.store[p][side]; {
		case o.life != Present || !o.held:
		case p == theSet:
			removeSet(m, side, false)
			removeSet(m, side, true)
		default:
			w := spend(m, p, side, "deletes it")
			w.store[p][side].delete(false)
			w.fates[p].mayEnd, w.fates[p].mustEnd = true, !w.setsDeleted
		}
	}
}

func removeSet(m *moves, side int, orphan bool) {
	set := &m.from.store[theSet]
	// Deleting only the MAPI mirror detaches. A CAPI set that runs deletes its Machines itself, even when told to orphan them.
	ends := !orphan && (side == capi || set[mapi].source == mapi || !set[mapi].exists())
	ends = ends || side == capi && (set[mapi].source == capi || !set[capi].paused || m.from.controllers[theSet][capi].acts)
	w := spend(m, theSet, side, map[bool]string{false: "deletes it", true: "deletes it, orphaning"}[orphan])
	w.store[theSet][side].delete(orphan)
	for p := first; p < pairs; p++ {
		w.fates[p].mayEnd = w.fates[p].mayEnd || ends
		w.fates[p].mustEnd = ends && !orphan && !w.setsDeleted && w.store.mirrored()
	}
	w.setsDeleted = true
}

// mirrored reports whether each Machine is in both sets, or is in MAPI's and has no twin, and at least one is in both.
func (s *store) mirrored() bool {
	in := func(p int) bool {
		return (s.owns(p, mapi) || !s[p][mapi].exists()) && (s.owns(p, capi) || !s[p][capi].exists())
	}
	return in(first) && in(second) && s.owns(first, capi) && s[first][capi].life == Present && s[first][mapi].life == Present
}
