package adapter

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Gap is a field that the other API lacks.
type Gap struct {
	// Path has "[]" after the name of a list.
	Path string
	// Why and Fix are for when there is more to say than that.
	Why, Fix string
	// Harmless is true if the machine is the same without it, so that a warning will do.
	Harmless bool
}

// Gaps are all such fields of one document.
type Gaps []Gap

// Refused lists fields that change the machine.
func Refused(paths ...string) Gaps { return gaps(paths, Gap{}) }

// Dropped lists fields that do not, for one reason.
func Dropped(why string, paths ...string) Gaps { return gaps(paths, Gap{Why: why, Harmless: true}) }

func gaps(paths []string, like Gap) Gaps {
	all := make(Gaps, len(paths))
	for i := range paths {
		like.Path = paths[i]
		all[i] = like
	}
	return all
}

// forbidden returns the refused paths that admission can check, which are those outside lists.
func (g Gaps) forbidden() []string {
	var paths []string
	for _, gap := range g {
		if !gap.Harmless && !strings.Contains(gap.Path, "[]") {
			paths = append(paths, gap.Path)
		}
	}
	return paths
}

// cut takes the fields out of a document, and reports each that says anything.
func (g Gaps) cut(document map[string]any, at finding.Field, otherAPI string) {
	for _, gap := range g {
		gap.cut(document, gap.Path, at, otherAPI)
	}
}

func (g Gap) cut(node any, below string, at finding.Field, otherAPI string) {
	fields, _ := node.(map[string]any)
	step, rest, descends := strings.Cut(below, ".")
	name, isList := strings.CutSuffix(step, "[]")
	value, given := fields[name]
	switch {
	case !given:
	case isList:
		items, _ := value.([]any)
		for i, item := range items {
			g.cut(item, rest, at.Child(name).Index(i), otherAPI)
		}
	case descends:
		g.cut(value, rest, at.Child(name), otherAPI)
	default:
		delete(fields, name)
		if !isUnset(value) {
			g.report(at.Child(name), otherAPI)
		}
	}
}

func (g Gap) report(at finding.Field, otherAPI string) {
	if g.Harmless {
		at.Warn(finding.DroppedField, g.Why, g.Fix)
	} else {
		at.Refuse(finding.UnsupportedField, cmp.Or(g.Why, otherAPI+" cannot express this"), cmp.Or(g.Fix, "remove it"))
	}
}

func isUnset(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !isUnset(field) })
	case []any:
		return len(value) == 0
	default:
		return value == nil || reflect.ValueOf(value).IsZero()
	}
}
