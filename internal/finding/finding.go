// Package finding describes what Keelson refuses or warns about. One value
// becomes a condition, an Event, a line on a terminal or JSON.
package finding

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Severity says whether the work went on.
type Severity string

// A Warning leaves a result; a Refusal leaves none.
const (
	Warning Severity = "Warning"
	Refusal Severity = "Error"
)

// Reason is a stable name for a kind of finding. Scripts and alerts match on it.
type Reason string

// The reasons that every capability shares.
const (
	InvalidValue     Reason = "InvalidValue"
	MissingValue     Reason = "MissingValue"
	UnknownField     Reason = "UnknownField"
	UnsupportedField Reason = "UnsupportedField"
	DroppedField     Reason = "DroppedField"
	AssumedValue     Reason = "AssumedValue"
)

// Finding is one warning or refusal.
type Finding struct {
	Severity Severity `json:"severity"`
	Reason   Reason   `json:"reason"`
	// Object names the object that holds Field, where that is not the one being worked on.
	Object  string `json:"object,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func (f Finding) String() string {
	text := f.Message
	if where := strings.TrimSpace(f.Object + " " + f.Field); where != "" {
		text = where + ": " + text
	}
	if f.Fix != "" {
		text += "; " + f.Fix
	}
	return Printable(text)
}

// List holds all the findings about one object.
type List []Finding

// Refused reports whether any finding is a refusal.
func (l List) Refused() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Refusal })
}

// Only returns the findings of one severity.
func (l List) Only(severity Severity) List {
	return slices.DeleteFunc(slices.Clone(l), func(f Finding) bool { return f.Severity != severity })
}

// Sorted returns the findings in a stable order, refusals first, without repeats.
func (l List) Sorted() List {
	sorted := slices.Clone(l)
	slices.SortFunc(sorted, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Reason returns that of the first finding in the stable order, which a condition takes. There must be one.
func (l List) Reason() string { return string(l.Sorted()[0].Reason) }

// ByReason groups the findings, in the order of their reasons.
func (l List) ByReason() []List {
	groups := map[Reason]List{}
	for _, f := range l {
		groups[f.Reason] = append(groups[f.Reason], f)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b List) int { return cmp.Compare(a[0].Reason, b[0].Reason) })
}

// String joins the findings into one message.
func (l List) String() string {
	lines := make([]string, 0, len(l))
	for _, f := range l.Sorted() {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, ". ")
}

// At returns a place to record findings. With no path they concern the whole object.
func (l *List) At(path string) Field {
	return l.In("", path)
}

// In is At for a field of another object.
func (l *List) In(object, path string) Field {
	at := Field{list: l, object: object}
	if path != "" {
		at.path = field.NewPath(path)
	}
	return at
}

// Beside returns the same place as another list's field.
func (l *List) Beside(other Field) Field {
	other.list = l
	return other
}

// Field records findings about one field.
type Field struct {
	list   *List
	object string
	path   *field.Path
}

// Child descends into a field, or several joined by dots.
func (f Field) Child(name string) Field {
	f.path = f.path.Child(name)
	return f
}

// Index descends into a list.
func (f Field) Index(i int) Field {
	f.path = f.path.Index(i)
	return f
}

// Key descends into a map.
func (f Field) Key(key string) Field {
	f.path = f.path.Key(key)
	return f
}

// Refuse records why there can be no result, and what to do about it.
func (f Field) Refuse(reason Reason, cause, fix string) { f.add(Refusal, reason, cause, fix) }

// Warn records something that the result loses or assumes.
func (f Field) Warn(reason Reason, cause, fix string) { f.add(Warning, reason, cause, fix) }

// RefuseValue refuses a value that is not among the allowed ones.
func (f Field) RefuseValue(value string, allowed ...string) {
	f.Refuse(InvalidValue, fmt.Sprintf("%q is not supported", value), "use one of "+strings.Join(allowed, ", "))
}

func (f Field) add(severity Severity, reason Reason, cause, fix string) {
	found := Finding{Severity: severity, Reason: reason, Object: f.object, Message: cause, Fix: fix}
	if f.path != nil {
		found.Field = f.path.String()
	}
	*f.list = append(*f.list, found)
}
