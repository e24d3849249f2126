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

	matters matters
}

// matters says which instances would be different without a field.
type matters uint8

const (
	always matters = iota
	whenNew
	never
)

// Gaps are all such fields of one document.
type Gaps []Gap

// Refused lists fields that change the machine.
func Refused(paths ...string) Gaps { return gaps(paths, Gap{}) }

// Dropped lists fields that do not, for one reason.
func Dropped(why string, paths ...string) Gaps { return gaps(paths, Gap{Why: why, matters: never}) }

// Lost lists fields that change only an instance that is yet to be made.
func Lost(paths ...string) Gaps { return gaps(paths, Gap{matters: whenNew}) }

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
		if gap.matters == always && !strings.Contains(gap.Path, "[]") {
			paths = append(paths, gap.Path)
		}
	}
	return paths
}

// destination is a Forward or a Back.
type destination interface {
	api() string
	Loses(at finding.Field, cause, fix string)
}

func (*Forward) api() string { return "Cluster API" }

func (*Back) api() string { return "the Machine API" }

// report records each field of a document that says anything.
func (g Gaps) report(document view, at finding.Field, to destination) {
	for _, gap := range g {
		document.visit(gap.Path, at, func(holder view, name string, at finding.Field) {
			if !holder.child(name).isUnset() {
				gap.report(at, to)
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

func (g Gap) report(at finding.Field, to destination) {
	switch why, fix := cmp.Or(g.Why, to.api()+" cannot express this"), cmp.Or(g.Fix, "remove it"); g.matters {
	case always:
		at.Refuse(finding.UnsupportedField, why, fix)
	case whenNew:
		to.Loses(at, why, fix)
	case never:
		at.Warn(finding.DroppedField, why, g.Fix)
	}
}
