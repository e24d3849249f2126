package render

import (
	"context"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// renderer previews what one capability makes of one kind, with the code that its controller runs.
type renderer interface {
	Kind() schema.GroupKind
	AddFlags(*pflag.FlagSet)
	// Render is called for each object of the kind, in the order of the input.
	Render(ctx context.Context, subject manifest.Document, inputs *Inputs) Rendered
}

// Rendered is the preview of one object. If its findings refuse it, none of its objects are printed.
type Rendered struct {
	Objects  []runtime.Object
	Findings finding.List
	// Explanation is needed only if Inputs.Explain is set.
	Explanation []string
	// Idle is set for an object that has the kind, but is not one that Keelson acts on.
	Idle bool
}

// Inputs are all the objects that were read.
type Inputs struct {
	Explain bool

	byKind map[schema.GroupKind][]manifest.Document
	byName map[input.Key][]manifest.Document
	asked  map[schema.GroupKind]bool
}

// Of returns the objects of a kind. A kind that nothing asks for is reported as passed over.
func (in *Inputs) Of(kind schema.GroupKind) []manifest.Document {
	in.asked[kind] = true
	return in.byKind[kind]
}

// Named is Of for one name, in any namespace.
func (in *Inputs) Named(kind schema.GroupKind, name string) []manifest.Document {
	in.asked[kind] = true
	return in.byName[input.Key{GroupKind: kind, Name: name}]
}

func newInputs(documents []manifest.Document, explain bool) *Inputs {
	in := &Inputs{
		Explain: explain, asked: map[schema.GroupKind]bool{},
		byKind: map[schema.GroupKind][]manifest.Document{}, byName: map[input.Key][]manifest.Document{},
	}
	for _, d := range documents {
		key := input.Key{GroupKind: input.KeyOf(d).GroupKind, Name: d.Name}
		in.byKind[key.GroupKind], in.byName[key] = append(in.byKind[key.GroupKind], d), append(in.byName[key], d)
	}
	return in
}
