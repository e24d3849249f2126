package preview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology/patch"
)

const maxShown = 500

func (r *run) say(format string, args ...any) {
	if r.explain {
		r.Explanation = append(r.Explanation, fmt.Sprintf(format, args...))
	}
}

func (r *run) explainOutcome(p *patch.Patch, it *item, outcome patch.Outcome, changes []patch.Change) {
	switch outcome {
	case patch.Missed:
		r.say("  %s: missed: %s", &it.Target, strings.Join(p.Misses(&it.Item), "; "))
	case patch.Disabled:
		r.say("  %s: matched, but enabledIf is not true", &it.Target)
	case patch.Applied:
		r.say("  %s: matched", &it.Target)
	case patch.Failed:
		r.say("  %s: failed", &it.Target)
	}
	for _, change := range changes {
		r.say("    %s %s: %s", change.Op, change.Path, describeChange(change))
	}
}

func describeChange(change patch.Change) string {
	switch {
	case change.Op == topologyv1.OpRemove:
		return "was " + show(change.Old)
	case change.Op == topologyv1.OpAppend && !change.Existed:
		return show(change.New.Tree) + ", as a new list"
	case change.Op == topologyv1.OpAppend, !change.Existed:
		return show(change.New.Tree)
	case change.Op == topologyv1.OpAdd:
		return show(change.New.Tree) + ", which overwrites " + show(change.Old)
	default:
		return show(change.Old) + " -> " + show(change.New.Tree)
	}
}

func show(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return finding.Shorten(strings.TrimSpace(text.String()), maxShown)
}
