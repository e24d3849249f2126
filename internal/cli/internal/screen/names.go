package screen

import (
	"fmt"
	"strings"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Names lists objects: a few, or with -o wide all.
func (s *Screen) Names(refs []standing.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	if s.Wide {
		return strings.Join(names, ", ")
	}
	return finding.Summarize(names)
}

// Census counts objects, as in "1 set and 20 Machines".
func Census(refs []standing.Ref) string {
	var sets int
	for _, ref := range refs {
		if ref.IsSet() {
			sets++
		}
	}
	switch machines := len(refs) - sets; {
	case sets == 0:
		return count(machines, machine.KindMachine)
	case machines == 0:
		return count(sets, "set")
	default:
		return count(sets, "set") + " and " + count(machines, machine.KindMachine)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
