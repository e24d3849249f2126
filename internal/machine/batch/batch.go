// Package batch decides the order of a migration, and when it must stop. All
// of it follows from the objects, so a migration has no state to lose.
package batch

import (
	"fmt"
	"slices"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Move is a request for one object to be under an API.
type Move struct {
	standing.Ref
	To lifecycle.API `json:"to"`
}

// Purpose says why a batch holds what it does.
type Purpose string

// Resume is what an earlier run has asked for.
const (
	Resume   Purpose = "Resume"
	Canary   Purpose = "Canary"
	Machines Purpose = "Machines"
	Sets     Purpose = "Sets"
	Cancel   Purpose = "Cancel"
)

// Batch is moves that are requested together. The next batch waits for all of them.
type Batch struct {
	Purpose Purpose `json:"purpose"`
	Moves   []Move  `json:"moves"`
}

// Schedule is all that a migration will do.
type Schedule struct {
	Batches []Batch `json:"batches"`
	// Left is what stays behind: whatever is blocked, and the Machines of a blocked set.
	Left []standing.Ref `json:"left"`
}

// Refs lists what will move.
func (s Schedule) Refs() []standing.Ref {
	var refs []standing.Ref
	for _, batch := range s.Batches {
		refs = append(refs, batch.Refs()...)
	}
	return refs
}

// Refs lists what the batch moves.
func (b Batch) Refs() []standing.Ref {
	refs := make([]standing.Ref, len(b.Moves))
	for i, move := range b.Moves {
		refs[i] = move.Ref
	}
	return refs
}

// Migration schedules the items of a plan: what is under way already, one canary,
// the other Machines, and last their sets, which would only wait for them.
func Migration(items []plan.Item, to lifecycle.API, size int) Schedule {
	s := Schedule{Batches: []Batch{}, Left: []standing.Ref{}}
	blocked := map[standing.Ref]bool{}
	var resumed, machines, sets []Move
	for i := range items {
		item, move := &items[i], Move{items[i].Ref, to}
		switch now := &item.Standing; {
		case item.Verdict == plan.Blocked:
			blocked[item.Ref], s.Left = true, append(s.Left, item.Ref)
		case !item.Movable(), now.Under(to):
		case now.Step != "" && now.Wanted == to:
			resumed = append(resumed, move)
		case blocked[now.Set] && now.Source != to:
			s.Left = append(s.Left, item.Ref)
		case item.IsSet():
			sets = append(sets, move)
		default:
			machines = append(machines, move)
		}
	}
	first := &machines
	if len(machines) == 0 {
		first = &sets
	}
	canary := (*first)[:min(1, len(*first))]
	*first = (*first)[len(canary):]

	s.add(Resume, resumed, size)
	s.add(Canary, canary, size)
	s.add(Machines, machines, size)
	s.add(Sets, sets, size)
	return s
}

// Cancellation takes back each hand-over that has not ended, or only those bound for one API.
func Cancellation(items []plan.Item, bound lifecycle.API, size int) Schedule {
	var moves []Move
	for i := range items {
		if now := &items[i].Standing; now.Step != "" && now.Source != bound {
			moves = append(moves, Move{now.Ref, now.Source})
		}
	}
	s := Schedule{Batches: []Batch{}, Left: []standing.Ref{}}
	s.add(Cancel, moves, size)
	return s
}

func (s *Schedule) add(purpose Purpose, moves []Move, size int) {
	for chunk := range slices.Chunk(moves, size) {
		s.Batches = append(s.Batches, Batch{purpose, chunk})
	}
}

// Check reports whether a move that was requested has ended, and fails if it will not end by itself.
func (b Batch) Check(move Move, now *standing.Standing) (ended bool, err error) {
	switch {
	case now.Deleting:
		return true, nil
	case now.Wanted != move.To:
		return false, fmt.Errorf("someone has set spec.authoritativeAPI of %s to %s", move.Ref, now.Wanted)
	case b.Purpose == Cancel:
		// What blocked the hand-over may outlast it.
		return now.Step == "", nil
	case now.Step == "" && now.Source == lifecycle.MachineAPI && now.SyncCondition.Status == "":
		// A request that no controller ever saw has been withdrawn, and no sync will follow.
		return true, nil
	case now.Step == "" && now.Sync == standing.Refused:
		return false, fmt.Errorf("%s is under %s, but is not synchronized: %s", move.Ref, move.To, now.Awaits())
	case now.IsBlocked() && now.Step != standing.RollingBack && now.Step != "":
		return false, fmt.Errorf("%s is stuck (%s): %s", move.Ref, now.Blocked.Reason, now.Awaits())
	default:
		return now.Step == "" && now.Sync != standing.Pending, nil
	}
}
