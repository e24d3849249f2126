package override

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Overrider makes one kind of change to a copy, and records on it what goes wrong. The target has been checked.
type Overrider interface {
	ApplyOverrides(*Workload, OverriderInfo)
}

// OverrideManager runs Overriders in order. Each sees the result of the one before.
type OverrideManager []Overrider

// ApplyOverrides implements Overrider.
func (m OverrideManager) ApplyOverrides(w *Workload, info OverriderInfo) {
	for _, overrider := range m {
		overrider.ApplyOverrides(w, info)
	}
}

var overriders = OverrideManager{
	NameOverrider{}, ReplicasOverrider{}, ImageOverrider{}, NodeSelectorOverrider{},
	CommandOverrider{}, ArgsOverrider{}, EnvOverrider{}, ResourcesOverrider{},
}

// TargetLabel tells one target's copies, and their pods, from another's.
const TargetLabel = "keelson.dev/target"

// NameOverrider gives a copy its identity: its name, and a label that keeps its selector to its own pods.
type NameOverrider struct{}

// ApplyOverrides implements Overrider.
func (NameOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	name := w.GetName() + "-" + info.suffix
	w.at("metadata", "name").set(name, info.rule)
	if problem := nameProblem(name, w.layout); problem != "" {
		w.refuse(info.rule, InvalidName, problem, "shorten or change the manifest's name or the group's")
	}
	w.at("metadata", "labels", TargetLabel).set(info.suffix, info.rule)
	w.pod().child("metadata", "labels", TargetLabel).set(info.suffix, info.rule)
	// A Job without a selector is given its own by the API server.
	if selector := w.at(w.layout.selector...); w.layout.selector != nil && selector.get() != nil {
		selector.child("matchLabels", TargetLabel).set(info.suffix, info.rule)
	}
}

func nameProblem(name string, kind layout) string {
	problems := validation.IsDNS1123Subdomain(name)
	if len(name) > kind.maxName {
		problems = []string{validation.MaxLenError(kind.maxName)}
	}
	if len(problems) == 0 {
		return ""
	}
	return "the name " + quote(name) + " is invalid: " + strings.Join(problems, ", ")
}

// ReplicasOverrider sets the replicas of the kinds that have them.
type ReplicasOverrider struct{}

// ApplyOverrides implements Overrider.
func (ReplicasOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	if replicas := info.Overriders.Replicas; replicas != nil && w.layout.scales {
		w.at("spec", "replicas").set(int64(*replicas), info.rules().child("replicas"))
	}
}

// quote keeps a user's text whole, up to a length that no valid name, path or image has.
func quote(text string) string { return `"` + finding.Shorten(text, 512) + `"` }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
