package override

import (
	"slices"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// CommandOverrider adds to and removes from a container's command.
type CommandOverrider struct{}

// ApplyOverrides implements Overrider.
func (CommandOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	overrideWords(w, "command", info.Overriders.CommandOverriders, info.rules())
}

// ArgsOverrider adds to and removes from a container's arguments.
type ArgsOverrider struct{}

// ApplyOverrides implements Overrider.
func (ArgsOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	overrideWords(w, "args", info.Overriders.ArgsOverriders, info.rules())
}

// overrideWords knows nothing of flags: it neither pairs, sorts nor drops repeats.
func overrideWords(w *Workload, field string, rules []v1alpha1.CommandArgsOverrider, at rule) {
	for i, r := range rules {
		by := at.item(field+"Overriders", i)
		for _, container := range w.named(r.ContainerName, by) {
			list := container.child(field)
			words := slices.Clone(list.list())
			for _, word := range r.Value {
				if r.Operator == v1alpha1.Add {
					words = append(words, word)
				} else {
					words = slices.DeleteFunc(words, func(present any) bool { return present == word })
				}
			}
			if len(words) != len(list.list()) {
				list.set(words, by)
			}
		}
	}
}

// EnvOverrider sets and removes variables. Order is kept, since $(NAME) sees only what comes before it.
type EnvOverrider struct{}

// ApplyOverrides implements Overrider.
func (EnvOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	for i, r := range info.Overriders.EnvOverriders {
		by := info.rules().item("envOverriders", i)
		for _, container := range w.named(r.ContainerName, by) {
			for _, variable := range r.Value {
				var entry any
				if r.Operator != v1alpha1.Remove {
					entry = jsondoc.Tree(variable)
				}
				setNamed(container.child("env"), variable.Name, entry, by)
			}
		}
	}
	for _, container := range w.allContainers() {
		warnOfRepeats(container.child("env"), info.rule)
	}
}

// warnOfRepeats leaves the choice to the author: the second entry may build on the first.
func warnOfRepeats(env place, by rule) {
	seen := map[string]bool{}
	for _, variable := range env.list() {
		name := nameOf(variable)
		if seen[name] {
			env.workload.warn(by, finding.InvalidValue, env.String()+" has "+quote(name)+" twice, which server-side apply refuses", "keep one in the manifest")
		}
		seen[name] = true
	}
}

// setNamed leaves a list one item of a name, where the first was or else at the end. A nil item leaves none.
func setNamed(list place, name string, item any, by rule) {
	items, hasName := list.list(), func(item any) bool { return nameOf(item) == name }
	var before any
	position := slices.IndexFunc(items, hasName)
	if position >= 0 {
		before = items[position]
	} else if position = len(items); item == nil {
		return
	}
	list.record(name, before, item, by)
	if items = slices.DeleteFunc(items, hasName); item != nil {
		items = slices.Insert(items, position, item)
	}
	store(list.workload.Object, list.path, items)
}

// ResourcesOverrider merges requests, limits and claims into a container's.
type ResourcesOverrider struct{}

// ApplyOverrides implements Overrider.
func (ResourcesOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	for i, r := range info.Overriders.ResourcesOverriders {
		by, amounts := info.rules().item("resourcesOverriders", i), amountsOf(r.Value)
		for _, container := range w.named(r.ContainerName, by) {
			for _, field := range sortedKeys(amounts) {
				for _, name := range sortedKeys(amounts[field]) {
					container.child("resources", field, name).set(string(amounts[field][name]), by)
				}
			}
			for _, claim := range r.Value.Claims {
				setNamed(container.child("resources", "claims"), claim.Name, jsondoc.Tree(claim), by)
			}
		}
	}
}

func amountsOf(resources v1alpha1.ResourceRequirements) map[string]map[string]v1alpha1.Quantity {
	return map[string]map[string]v1alpha1.Quantity{"limits": resources.Limits, "requests": resources.Requests}
}
