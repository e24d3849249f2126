package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// Renderer previews what one capability makes of one kind, with the code that its controller runs.
type Renderer interface {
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
	byName map[objectKey][]manifest.Document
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
	return in.byName[objectKey{GroupKind: kind, name: name}]
}

func newInputs(documents []manifest.Document, explain bool) *Inputs {
	in := &Inputs{
		Explain: explain, asked: map[schema.GroupKind]bool{},
		byKind: map[schema.GroupKind][]manifest.Document{}, byName: map[objectKey][]manifest.Document{},
	}
	for _, d := range documents {
		key := objectKey{GroupKind: keyOf(d).GroupKind, name: d.Name}
		in.byKind[key.GroupKind], in.byName[key] = append(in.byKind[key.GroupKind], d), append(in.byName[key], d)
	}
	return in
}

type renderOptions struct {
	files
	renderers []Renderer
	explain   bool
}

func renderCommand(renderers []Renderer) *cobra.Command {
	o := &renderOptions{renderers: renderers}
	command := &cobra.Command{
		Use:   "render -f PATH",
		Short: "Show what Keelson would make of an object, offline",
		Long: "Show what Keelson would make of each object, with no cluster.\nIt renders: " + o.kinds() + `.

Objects go to standard output; findings and explanations go to standard error.
The exit code is 1 if anything was refused; the rest is still printed.`,
		Example: `  keelson render -f manifests/ --explain`,
		Args:    cobra.NoArgs,
		RunE:    work(interruptible(o.run)),
	}
	o.addFlags(command)
	command.Flags().BoolVar(&o.explain, "explain", false, "say why each object is as it is")
	for _, renderer := range renderers {
		renderer.AddFlags(command.Flags())
	}
	return command
}

func (o *renderOptions) kinds() string {
	kinds := make([]string, len(o.renderers))
	for i, renderer := range o.renderers {
		kinds[i] = renderer.Kind().Kind
	}
	return strings.Join(kinds, ", ")
}

func (o *renderOptions) run(command *cobra.Command) error {
	documents := o.read(command)
	inputs := newInputs(documents, o.explain)
	renderers := map[schema.GroupKind]Renderer{}
	for _, renderer := range o.renderers {
		renderers[renderer.Kind()], inputs.asked[renderer.Kind()] = renderer, true
	}
	var objects []runtime.Object
	idle := true
	for _, d := range documents {
		if renderer := renderers[keyOf(d).GroupKind]; renderer != nil {
			rendered := renderer.Render(command.Context(), d, inputs)
			objects, idle = append(objects, o.show(d, rendered)...), idle && rendered.Idle
		}
	}
	unused := slices.DeleteFunc(documents, func(d manifest.Document) bool { return inputs.asked[keyOf(d).GroupKind] })
	o.passOver(o.refuseMisspelt(unused, slices.Collect(maps.Keys(inputs.asked))))
	if idle && !o.failed {
		o.fail("the input holds none of " + o.kinds() + " that Keelson acts on")
	}
	return finish(&o.files, command, objects)
}

func (o *renderOptions) show(subject manifest.Document, rendered Rendered) []runtime.Object {
	if o.explain && len(rendered.Explanation) > 0 {
		o.say("explain", subject.String())
		for _, line := range rendered.Explanation {
			_, _ = fmt.Fprintln(o.stderr, "  "+finding.Printable(line)) // There is nowhere to report this failure.
		}
	}
	if !o.report(subject, rendered.Findings) {
		return nil
	}
	return rendered.Objects
}
