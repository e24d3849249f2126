package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Group is one finding, and all the objects that have it.
type Group struct {
	// Verdict is what this finding alone would give.
	Verdict Verdict
	finding.Finding
	Objects []standing.Ref
}

// Groups gathers equal findings, the gravest and commonest first.
func Groups(items []Item) []Group {
	var groups []Group
	index := map[finding.Finding]int{}
	for i := range items {
		item := &items[i]
		for _, found := range item.Findings {
			found = withoutNames(found)
			at, seen := index[found]
			if !seen {
				at, index[found] = len(groups), len(groups)
				groups = append(groups, Group{Verdict: verdictOf(item, found), Finding: found})
			}
			groups[at].Objects = append(groups[at].Objects, item.Ref)
		}
	}
	gravity := []Verdict{Blocked, Warning, Skipped}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Verdict), slices.Index(gravity, b.Verdict)), cmp.Compare(len(b.Objects), len(a.Objects)))
	})
	return groups
}

// withoutNames makes a finding the same for a set and for each of its Machines.
func withoutNames(found finding.Finding) finding.Finding {
	found.Field = strings.TrimPrefix(found.Field, "spec.template.")
	found.Object, _, _ = strings.Cut(found.Object, "/")
	if found.Reason == MachineBlocked {
		found.Message, _, _ = strings.Cut(found.Message, ",")
		found.Fix = "mend or delete the blocked ones"
	}
	return found
}

func verdictOf(item *Item, found finding.Finding) Verdict {
	if item.Verdict == Blocked && found.Severity == finding.Warning {
		return Warning
	}
	return item.Verdict
}
