package lifecycle_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"testing"

	. "github.com/keelson-operator/keelson/internal/machine/lifecycle" //nolint:revive // The model is written in the package's own terms.
)

var deep = flag.Bool("deep", false, "also explore the scenarios with millions of states")

// scenario says where exploration starts and what users may do, at any moment and in any order.
type scenario struct {
	name  string
	start world
	deeds [pairs][]deed
	// count is how many deeds are done in all, and lags how often a cached object falls behind.
	count, lags uint8
}

func scenarios() []scenario {
	var all []scenario
	add := func(name string, start world, count, lags uint8, deeds [pairs][]deed) {
		all = append(all, scenario{name, start, deeds, count, lags})
	}
	for _, under := range [][pairs]authority{{mapi, mapi, mapi}, {mapi, capi, mapi}, {capi, mapi, capi}, {capi, capi, capi}} {
		start, where := settled(under), fmt.Sprintf(" under %s, %s and %s", apis[under[0]], apis[under[1]], apis[under[2]])
		add("a Machine's life"+where, start, 4, 0, [pairs][]deed{first: {flip, edit, remove}})
		add("a Machine's life with a stale cache"+where, start, 3, 1, [pairs][]deed{first: {flip, edit, remove}})
		add("a set's hand-over"+where, start, 3, 0, [pairs][]deed{theSet: {flip, edit}, first: {flip, edit, remove}})
		add("a set's hand-over with a stale cache"+where, start, 3, 1, [pairs][]deed{theSet: {flip, edit}})
		add("a set's deletion"+where, start, 1, 0, [pairs][]deed{theSet: {remove}})
		if *deep {
			add("a set's deletion with a stale cache"+where, start, 1, 1, [pairs][]deed{theSet: {remove}})
			add("a set's deletion amid hand-overs"+where, start, 2, 0, [pairs][]deed{theSet: {flip, remove}, first: {flip}})
		}
		// With one Machine out of the way, the same interleavings are few enough for every run.
		start.store[second], start.fates[second] = [sides]object{}, fate{mayEnd: true, ended: true}
		add("the deletion of a set of one with a stale cache"+where, start, 1, 1, [pairs][]deed{theSet: {remove}})
		add("the deletion of a set of one amid hand-overs"+where, start, 2, 0, [pairs][]deed{theSet: {flip, remove}, first: {flip, remove}})
	}
	plain := settled([pairs]authority{})
	add("an unconvertible Machine", plain.unmirrored(second, true), 2, 0, [pairs][]deed{theSet: {flip, remove}, second: {flip, edit, remove}})
	add("a Machine that is not mirrored yet", plain.unmirrored(second, false), 1, 1, [pairs][]deed{theSet: {flip}, second: {flip, remove}})
	add("a set's deletion while a Machine is mirrored", plain.unmirrored(second, false), 1, 0, [pairs][]deed{theSet: {remove}})
	add("a pause lifted by hand", plain, 3, 0, [pairs][]deed{first: {tamper, edit, remove}})
	return all
}

// unsafe says which promise a world breaks, if any.
func (w *world) unsafe() error {
	for p := range pairs {
		acts, fate := w.controllers[p], w.fates[p]
		switch {
		case acts[mapi].acts && (acts[capi].acts || acts[infra].acts) && !fate.tampered:
			return fmt.Errorf("%s has two owners", pairNames[p])
		case fate.ended && !fate.mayEnd:
			return fmt.Errorf("the instance of %s was ended unasked", pairNames[p])
		}
		for side := mapi; p != theSet && side <= capi; side++ {
			counting := w.controllers[theSet][side].acts && w.store[theSet][side].life == Present
			if counting && !fate.mayEnd && w.store[p][side].life != Present {
				return fmt.Errorf("the %s set misses %s, and would create an instance", sideNames[side], pairNames[p])
			}
		}
	}
	return nil
}

// unfinished says what is wrong with a world in which nothing more happens.
func (w *world) unfinished() error {
	for p := range pairs {
		o, fate, name := &w.store[p], w.fates[p], pairNames[p]
		refused := o[o[mapi].source].broken || p == theSet && (w.store[first][mapi].verdict == failed || w.store[second][mapi].verdict == failed)
		switch owned := w.controllers[p][mapi].acts || w.controllers[p][infra].acts; {
		case o[mapi].life == Deleting || o[capi].life == Deleting || o[infra].life == Deleting:
			return fmt.Errorf("a finalizer of %s is stuck", name)
		case o[mapi].current == migrating, o[mapi].current != o[mapi].requested && !refused:
			return fmt.Errorf("the hand-over of %s is stuck", name)
		case p != theSet && !fate.ended && !owned:
			return fmt.Errorf("the instance of %s has no owner", name)
		case fate.mustEnd && !fate.ended:
			return fmt.Errorf("the instance of %s outlived its deletion", name)
		case fate.edited && !refused && o[mapi].exists() && o[capi].exists() && (!o[mapi].edited || !o[capi].edited):
			return fmt.Errorf("an edit of %s was lost", name)
		}
	}
	return nil
}

// trail is how a world was reached.
type trail struct {
	pair, side int
	what       string
	before     *trail
}

func (t *trail) String() string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%s\n  %s %s: %s", t.before, pairNames[t.pair], sideNames[t.side], t.what)
}

type explorer struct {
	scenario
	decide func(State) Step
	writes map[write]*write
	plans  map[observation]*write

	seed maphash.Seed
	// open holds every world seen, by its hash: true while the system's moves from it are being followed.
	open  map[uint64]bool
	queue []root
}

type root struct {
	world world
	trail *trail
}

// explore visits every world of a scenario, and returns how many there are.
func explore(s scenario, decide func(State) Step) (int, error) {
	s.start.deedsLeft, s.start.lagsLeft = s.count, s.lags
	e := &explorer{scenario: s, decide: decide, writes: map[write]*write{}, plans: map[observation]*write{}, seed: maphash.MakeSeed(), open: map[uint64]bool{}, queue: []root{{world: s.start}}}
	for len(e.queue) > 0 {
		next := e.queue[len(e.queue)-1]
		e.queue = e.queue[:len(e.queue)-1]
		if err := e.follow(&next.world, next.trail); err != nil {
			return len(e.open), err
		}
	}
	return len(e.open), nil
}

// follow goes depth first along the system's own moves. If these never form a
// cycle and always end well, the system settles from every world, whatever the order.
func (e *explorer) follow(w *world, how *trail) error {
	key := e.identify(w)
	if open, seen := e.open[key]; open {
		return fmt.Errorf("the system goes round in circles:%s", how)
	} else if seen {
		return nil
	}
	system := e.systemMoves(w)
	problem := w.unsafe()
	if problem == nil && len(system) == 0 {
		problem = w.unfinished()
	}
	if problem != nil {
		return fmt.Errorf("%w:%s", problem, how)
	}
	e.open[key] = true
	for i := range system {
		if err := e.follow(&system[i].next, &trail{system[i].pair, system[i].side, system[i].what, how}); err != nil {
			return err
		}
	}
	e.open[key] = false
	for _, other := range e.otherMoves(w, system) {
		if _, seen := e.open[e.identify(&other.next)]; !seen {
			e.queue = append(e.queue, root{other.next, &trail{other.pair, other.side, other.what, how}})
		}
	}
	return nil
}

// identify first drops what can no longer matter: the controllers of absent
// objects, and a pass whose next write is to one, and so must fail.
func (e *explorer) identify(w *world) uint64 {
	for p := range pairs {
		for side := range sides {
			if !w.store[p][side].exists() {
				w.controllers[p][side] = controller{}
			}
		}
		if pass := w.passes[p]; pass != nil && pass.before.exists() && !w.store[p][targets[pass.step.Target]].exists() {
			w.passes[p] = nil
		}
	}
	return maphash.Comparable(e.seed, *w)
}

func (e *explorer) systemMoves(w *world) []move {
	m := moves{from: w, list: make([]move, 0, 8)}
	for p := range pairs {
		e.keelson(&m, p)
		for side := range sides {
			neighbour(&m, p, side)
		}
	}
	garbageCollector(&m)
	return m.list
}

func (e *explorer) otherMoves(w *world, system []move) []move {
	m := moves{from: w, list: system}
	for p := 0; p < pairs && w.deedsLeft > 0; p++ {
		for _, deed := range e.deeds[p] {
			deed(&m, p)
		}
	}
	lagBehind(&m)
	e.mishaps(&m)
	return m.list[len(system):]
}

func next(s State) Step {
	step, err := Next(s)
	if err != nil {
		panic(err)
	}
	return step
}

func TestNoInterleavingLosesOrDoublesAnInstance(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			worlds, err := explore(s, next)
			if t.Logf("%d states", worlds); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// Each guard is removed by hiding from Next the fact that it checks, or by dropping what it asks for.
func TestTheExplorationFailsWithoutAGuard(t *testing.T) {
	for _, removed := range []struct {
		guard, scenario, want string
		state                 func(*State)
		step                  func(*Step)
	}{
		{guard: "waiting for MAPI's pause", scenario: "a Machine's life", want: "two owners", state: func(s *State) {
			if s.Authority == Migrating {
				s.MAPI.Ack = AckPaused
			}
		}},
		{guard: "waiting for the provider's pause", scenario: "a Machine's life", want: "two owners", state: func(s *State) {
			if s.Infra.Paused {
				s.Infra.Ack = AckPaused
			}
		}},
		{guard: "a fresh acknowledgement", scenario: "a Machine's life", want: "two owners", state: func(s *State) {
			if s.Authority == MachineAPI {
				s.MAPI.Ack = AckRunning
			}
		}},
		{guard: "a quiet provider before a replacement", scenario: "a pause lifted", want: "ended unasked", state: func(s *State) { s.Infra.Ack = AckPaused }},
		{guard: "twins for a set's Machines", scenario: "an unconvertible", want: "would create", state: func(s *State) {
			if s.MAPI.Life == Present && s.CAPI.Life == Present {
				s.Members = nil
			}
		}},
		{guard: "sparing a collected mirror", scenario: "a set's deletion", want: "would create", state: func(s *State) {
			if s.MAPI.Life == Deleting {
				s.MAPI.Owner = min(s.MAPI.Owner, OwnerPresent)
			}
		}},
		{guard: "carrying an orphaning across", scenario: "a set's deletion", want: "ended unasked", step: func(s *Step) { s.Orphan = false }},
		{guard: "live reads", scenario: "a Machine's life with a stale cache", step: func(s *Step) { s.Live = false }},
	} {
		t.Run(removed.guard, func(t *testing.T) {
			t.Parallel()
			weakened := func(s State) Step {
				if removed.state != nil {
					removed.state(&s)
				}
				step := next(s)
				if removed.step != nil {
					removed.step(&step)
				}
				return step
			}
			if !failsWith(t, removed.scenario, removed.want, weakened) {
				t.Fatalf("no scenario failed with %q", removed.want)
			}
		})
	}
}

func failsWith(t *testing.T, scenarioPrefix, want string, decide func(State) Step) bool {
	t.Helper()
	return slices.ContainsFunc(scenarios(), func(s scenario) bool {
		if !strings.HasPrefix(s.name, scenarioPrefix) {
			return false
		}
		_, err := explore(s, decide)
		t.Logf("%s: %v", s.name, err)
		return err != nil && strings.Contains(err.Error(), want)
	})
}

func TestAnInvalidRequestIsTerminalAndStartsNothing(t *testing.T) {
	w := settled([pairs]authority{})
	state := w.store.observe(first)
	state.Requested = Migrating
	if step, err := Next(state); !errors.Is(err, ErrInvalidSpecAuthoritativeAPI) || step.Verb != Report {
		t.Fatalf("got %+v, %v", step, err)
	}
	state.MAPI.Life = Deleting
	if step, err := Next(state); err != nil || step.Verb != Delete {
		t.Fatalf("a deletion is held up: %+v, %v", step, err)
	}
}
