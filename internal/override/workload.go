package override

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Workload is one copy while it is overridden. It is decoded JSON, so that what no rule touches stays as written.
type Workload struct {
	*unstructured.Unstructured
	layout layout
	// label says, in a finding, which copy this is.
	label string

	explain bool
	changes []Change
	found   finding.List
	// matched collects the rules that have found their container.
	matched map[rule]bool
}

// Change is what one rule did to one field. Old and New are JSON, or empty for a field that is absent.
type Change struct {
	Field, Old, New, Rule string
}

// rule is the path of a rule in the EdgeApplication.
type rule string

func (r rule) child(name string) rule { return r + "." + rule(name) }

func (r rule) item(list string, i int) rule { return r.child(list + "[" + strconv.Itoa(i) + "]") }

func (w *Workload) refuse(by rule, reason finding.Reason, cause, fix string) {
	w.found.At(string(by)).Refuse(reason, w.label+": "+cause, fix)
}

func (w *Workload) warn(by rule, reason finding.Reason, cause, fix string) {
	w.found.At(string(by)).Warn(reason, w.label+": "+cause, fix)
}

func (w *Workload) at(path ...string) place { return place{w, path} }

func (w *Workload) pod() place { return w.at(w.layout.pod...) }

func (w *Workload) containers() []place { return w.pod().child("spec", "containers").items() }

func (w *Workload) allContainers() []place {
	return append(w.pod().child("spec", "initContainers").items(), w.containers()...)
}

// named returns the containers that a rule is for.
func (w *Workload) named(name string, by rule) []place {
	containers := slices.DeleteFunc(w.allContainers(), func(c place) bool { return c.child("name").text() != name })
	if len(containers) > 0 {
		w.matched[by] = true
	}
	return containers
}

// place is a field of a workload, which need not exist. Its path holds keys and list indices.
type place struct {
	workload *Workload
	path     []string
}

func below(path []string, steps ...string) []string { return slices.Concat(path, steps) }

func (p place) child(steps ...string) place { return place{p.workload, below(p.path, steps...)} }

func (p place) get() any { return lookup(p.workload.Object, p.path) }

func (p place) text() string {
	text, _ := p.get().(string)
	return text
}

func (p place) list() []any {
	list, _ := p.get().([]any)
	return list
}

func (p place) items() []place {
	items := make([]place, len(p.list()))
	for i := range items {
		items[i] = p.child(strconv.Itoa(i))
	}
	return items
}

// set stores a value, and makes the objects that lead to it.
func (p place) set(value any, by rule) {
	p.record("", p.get(), value, by)
	store(p.workload.Object, p.path, value)
}

// record explains a change of the field, or of its list item that has a name.
func (p place) record(name string, before, after any, by rule) {
	if !p.workload.explain {
		return
	}
	change := Change{Field: p.String(), Old: show(before), New: show(after), Rule: string(by)}
	if name != "" {
		change.Field += "[" + name + "]"
	}
	if change.Old != change.New {
		p.workload.changes = append(p.workload.changes, change)
	}
}

// readable undoes the escapes that JSON has only for HTML's sake.
var readable = strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")

func show(value any) string {
	if value == nil {
		return ""
	}
	return readable.Replace(string(jsondoc.Encode(value)))
}

func (p place) String() string {
	var text strings.Builder
	for _, step := range p.path {
		if _, err := strconv.Atoi(step); err == nil || strings.ContainsAny(step, "./") {
			fmt.Fprintf(&text, "[%s]", step)
		} else {
			text.WriteString("." + step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func lookup(value any, path []string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, err := strconv.ParseUint(step, 10, 31)
			if err != nil || int(i) >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// store returns parent with a value at a path. An index in the path must exist.
func store(parent any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, isList := parent.([]any); isList {
		i, _ := strconv.Atoi(path[0]) // It came from items, or has passed lookup.
		list[i] = store(list[i], path[1:], value)
		return list
	}
	fields, _ := parent.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = store(fields[path[0]], path[1:], value)
	return fields
}

// nameOf returns the name of a list item.
func nameOf(item any) string {
	name, _ := lookup(item, []string{"name"}).(string)
	return name
}
