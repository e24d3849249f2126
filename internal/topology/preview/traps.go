package preview

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/patch"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

var exponent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d(\.\d+)?e\+\d\d\b`) })

// warnOfTraps reports what Cluster API does as told, though it is rarely what was meant.
func warnOfTraps(change patch.Change, it *item, found *finding.List) {
	at := change.In(found)
	if _, isList := change.New.Tree.([]any); isList && change.InList {
		at.Warn(topology.NestedList, "the value is a list, and becomes one element of the list at "+change.Path, "add each element on its own, or use append in a PatchLibrary")
	}
	if change.Op == topologyv1.OpAdd && loses(change.Old, change.New.Tree) {
		at.Warn(topology.Overwritten, "add discards what "+change.Path+" held", "add single keys or elements, or say replace if that is meant")
	}
	if hasPrefix(change.Segments, inTemplate("metadata")) && !onlyText(change.New.Tree) && change.Op != topologyv1.OpRemove {
		at.Warn(topology.SuspectValue, "labels and annotations must be strings, so the API server will refuse "+change.Path, "quote the value")
	}
	if change.Source == nil {
		return
	}
	warnOfReads(change.Source, it, found)
	if !change.Source.IsTemplate() {
		return
	}
	for _, text := range texts(change.New.Tree) {
		if strings.Contains(text, "<no value>") {
			change.Source.In(found).Warn(topology.SuspectValue, "prints <no value>, since something that it reads is not set", "give the variable a default, or test it with if")
		}
		if exponent().MatchString(text) {
			change.Source.In(found).Warn(topology.SuspectValue, "prints a number with an exponent, like 1e+06, into a string", "pipe it into int64")
		}
	}
}

// loses reports whether a list or an object has entries that its successor lacks.
func loses(old, successor any) bool {
	switch old := old.(type) {
	case []any:
		elements, _ := successor.([]any)
		return slices.ContainsFunc(old, func(was any) bool {
			return !slices.ContainsFunc(elements, func(is any) bool { return jsondoc.Contains(is, was) })
		})
	case map[string]any:
		fields, _ := successor.(map[string]any)
		for name, was := range old {
			if is, kept := fields[name]; !kept || loses(was, is) {
				return true
			}
		}
	}
	return false
}

func onlyText(value any) bool {
	fields, isObject := value.(map[string]any)
	for _, field := range fields {
		if !onlyText(field) {
			return false
		}
	}
	_, isText := value.(string)
	return isObject || isText
}

// texts lists the strings and keys of decoded JSON.
func texts(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			all = append(all, texts(element)...)
		}
	case map[string]any:
		for key, field := range value {
			all = append(append(all, key), texts(field)...)
		}
	}
	return all
}

func warnOfReads(source *patch.Source, it *item, found *finding.List) {
	if source == nil {
		return
	}
	for _, path := range source.Reads {
		switch read := strings.Join(path, "."); {
		case read == "builtin.cluster.topology.version" && it.IsWorker():
			own := "builtin.machineDeployment.version"
			if it.Holder.Kind == selector.MachinePool {
				own = "builtin.machinePool.version"
			}
			source.In(found).Warn(topology.EarlyUpgrade, read+" changes before the control plane is upgraded, and would replace workers then", "read "+own)
		case isGenerated(read):
			source.In(found).Warn(finding.AssumedValue,
				fmt.Sprintf("%s is chosen by the live cluster; unless the input has it, %s or a uid of zeros stands for its random part", read, capi.PlaceholderSuffix), "")
		}
	}
}

func isGenerated(read string) bool {
	return read == "builtin.cluster.uid" || strings.HasSuffix(read, ".name") && !strings.Contains(read, ".metadata.") &&
		(strings.HasPrefix(read, "builtin.controlPlane.") || strings.HasPrefix(read, "builtin.machine"))
}
