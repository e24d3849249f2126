package adapter

import (
	"cmp"
	"reflect"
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

// report records each field of a document that says anything.
func (g Gaps) report(document view, at finding.Field, otherAPI string) {
	for _, gap := range g {
		document.visit(gap.Path, at, func(holder view, name string, at finding.Field) {
			if !holder.child(name).isUnset() {
				gap.report(at, otherAPI)
			}
		})
	}
}

// cut takes the fields out of decoded JSON.
func (g Gaps) cut(document view, at finding.Field) {
	for _, gap := range g {
		document.visit(gap.Path, at, func(holder view, name string, _ finding.Field) {
			holder.SetMapIndex(reflect.ValueOf(name), reflect.Value{})
		})
	}
}

func (g Gap) report(at finding.Field, otherAPI string) {
	if g.Harmless {
		at.Warn(finding.DroppedField, g.Why, g.Fix)
	} else {
		at.Refuse(finding.UnsupportedField, cmp.Or(g.Why, otherAPI+" cannot express this"), cmp.Or(g.Fix, "remove it"))
	}
}
