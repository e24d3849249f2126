package patch

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

// Item is one use of a template, with a private copy of it.
type Item struct {
	selector.Target
	Object map[string]any
	// Changes are all that patches have done to it.
	Changes []Change
}

// Outcome is what became of a patch for one item.
type Outcome int

// The outcomes.
const (
	Missed Outcome = iota
	Disabled
	Applied
	Failed
)

// Apply changes the item. After a failure the item is of no further use.
func (p *Patch) Apply(item *Item, scope *Scope) (Outcome, finding.List) {
	matched, stale := p.find(item, selector.Match), p.find(item, selector.OtherVersion)
	if matched == nil && stale == nil {
		return Missed, nil
	}
	enabled, err := p.isEnabled(scope)
	switch {
	// Cluster API does not evaluate the condition of an inline patch that misses.
	case err != nil && (matched != nil || p.Strict):
		return Failed, p.failure(p.enabledIf.Place, item, err)
	case matched == nil && enabled:
		return p.missedVersion(stale, item)
	case matched == nil:
		return Missed, nil
	case !enabled:
		return Disabled, nil
	}
	for i := range p.definitions {
		if d := &p.definitions[i]; selector.MatchesSelector(&d.selector, &item.Target) == selector.Match {
			if o, err := d.apply(item, scope); err != nil {
				return Failed, p.failure(o.Place, item, fmt.Errorf("%s %s: %w", o.Op, o.Path, err))
			}
		}
	}
	return Applied, nil
}

func (p *Patch) find(item *Item, verdict selector.Verdict) *definition {
	for i := range p.definitions {
		if d := &p.definitions[i]; selector.MatchesSelector(&d.selector, &item.Target) == verdict {
			return d
		}
	}
	return nil
}

func (p *Patch) isEnabled(scope *Scope) (bool, error) {
	if p.enabledIf == nil {
		return true, nil
	}
	value, err := scope.value(p.enabledIf)
	return value.Tree == true, err
}

// apply returns the operation that failed.
func (d *definition) apply(item *Item, scope *Scope) (*Operation, error) {
	object := item.Object
	if d.leavesSpec {
		object = runtime.DeepCopyJSON(object)
	}
	for _, o := range d.operations {
		change := Change{Operation: o}
		var err error
		if o.Source != nil {
			change.New, err = scope.value(o.Source)
		}
		if err == nil {
			err = scope.budget.Keep(change.New.Tree)
		}
		if err == nil {
			_, err = change.carryOut(object, 0)
		}
		if err != nil {
			return o, err
		}
		item.Changes = append(item.Changes, change)
	}
	if spec, kept := object["spec"]; kept {
		item.Object["spec"] = spec
	}
	return nil, nil
}

func (p *Patch) missedVersion(stale *definition, item *Item) (Outcome, finding.List) {
	var found finding.List
	outcome, report := Missed, p.In(&found).Warn
	if p.Strict {
		outcome, report = Failed, p.In(&found).Refuse
	}
	report(topology.StaleAPIVersion, fmt.Sprintf("patch %q would leave %s unpatched: it %s", p.Name, &item.Target, selector.Explain(&stale.selector, &item.Target)),
		"give the patch a definition for that version")
	return outcome, found
}

func (p *Patch) failure(at Place, item *Item, err error) (found finding.List) {
	const maxCause = 1000
	reason, fix := topology.PatchFailed, ""
	if _, exceeded := errors.AsType[bounded.LimitError](err); exceeded {
		reason = topology.LimitExceeded
	} else if _, missing := errors.AsType[MissingError](err); missing {
		fix = "write it into the template, or add it first; a file lacks what the API server's defaulting would fill in"
	} else if _, unset := errors.AsType[UnsetError](err); unset {
		fix = "set it, give it a default, or guard the patch with enabledIf; a library gets its variables only if the class names discoverVariablesExtension"
	}
	at.In(&found).Refuse(reason, fmt.Sprintf("patch %q fails on %s: %s", p.Name, &item.Target, finding.Shorten(err.Error(), maxCause)), fix)
	return found
}

// Misses says why each definition passes over an item.
func (p *Patch) Misses(item *Item) (reasons []string) {
	for i := range p.definitions {
		if reason := selector.Explain(&p.definitions[i].selector, &item.Target); reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
