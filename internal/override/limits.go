package override

import (
	"fmt"
	"slices"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// The limits of one application. They keep its status within what etcd stores, and its rendering within memory and seconds.
const (
	MaxObjects = 2500
	MaxBytes   = 32 << 20
	// maxSteps allows each of MaxObjects copies some fifty rules.
	maxSteps = 3_000_000
)

// withinLimits decides from sizes alone, before anything is copied.
func (r *renderer) withinLimits(templates []template, targets []OverriderInfo) bool {
	var all ruleSizes
	for _, target := range targets {
		all.add(target)
	}
	var objects, bytes, steps int
	for _, t := range templates {
		if !t.layout.workload {
			objects, bytes = objects+1, bytes+t.size
			continue
		}
		w := &Workload{Unstructured: t.Unstructured, layout: t.layout}
		terms := max(1, len(w.pod().child(requiredTerms...).list()))
		objects += len(targets)
		bytes += len(targets)*t.size + all.bytes + terms*all.selectorBytes
		// A rule visits each container, and searches lists that are at most as long as the manifest and the rules make them.
		steps += all.rules*(len(w.allContainers())+t.size>>10) + all.ownSteps
	}
	switch at := r.Findings.At("spec"); {
	case objects > MaxObjects || bytes > MaxBytes:
		at.Refuse(TooLarge, fmt.Sprintf("the application would have %d objects of %d MiB in all, and the limits are %d and %d MiB",
			objects, bytes>>20, MaxObjects, MaxBytes>>20), "split it")
	case steps > maxSteps:
		at.Refuse(TooLarge, fmt.Sprintf("its rules would take %d steps, and the limit is %d", steps, maxSteps), "split it, or move what the targets share into the manifests")
	default:
		return true
	}
	return false
}

// ruleSizes are sums over targets. Each value of a rule counts as a rule.
type ruleSizes struct{ rules, bytes, selectorBytes, ownSteps int }

func (s *ruleSizes) add(target OverriderInfo) {
	o := target.Overriders
	rules := len(o.ImageOverriders)
	for _, r := range slices.Concat(o.CommandOverriders, o.ArgsOverriders) {
		rules += max(1, len(r.Value))
	}
	for _, r := range o.EnvOverriders {
		rules += max(1, len(r.Value))
	}
	for _, r := range o.ResourcesOverriders {
		rules += max(1, len(r.Value.Claims)+len(r.Value.Limits)+len(r.Value.Requests))
	}
	bytes := len(jsondoc.Encode(o))
	s.rules, s.bytes, s.ownSteps = s.rules+rules, s.bytes+bytes, s.ownSteps+rules*(bytes>>10)
	if selector := target.TargetNodeLabelSelector; selector != nil {
		s.selectorBytes += len(jsondoc.Encode(requirementsOf(*selector)))
	}
}
