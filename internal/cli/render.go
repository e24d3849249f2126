package cli

import (
	"context"
	"fmt"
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
}

// Inputs are all the objects that were read.
type Inputs struct {
	Explain bool

	byKind map[schema.GroupKind][]manifest.Document
	asked  map[schema.GroupKind]bool
}

// Of returns the objects of a kind. A kind that nothing asks for is reported as passed over.
func (in *Inputs) Of(kind schema.GroupKind) []manifest.Document {
	in.asked[kind] = true
	return in.byKind[kind]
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
		RunE:    work(o.run),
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
	inputs := &Inputs{Explain: o.explain, byKind: map[schema.GroupKind][]manifest.Document{}, asked: map[schema.GroupKind]bool{}}
	for _, d := range documents {
		inputs.byKind[keyOf(d).GroupKind] = append(inputs.byKind[keyOf(d).GroupKind], d)
	}
	var objects []runtime.Object
	var subjects int
	for _, d := range documents {
		if i := slices.IndexFunc(o.renderers, func(r Renderer) bool { return r.Kind() == keyOf(d).GroupKind }); i >= 0 {
			subjects++
			inputs.asked[keyOf(d).GroupKind] = true
			objects = append(objects, o.show(d, o.renderers[i].Render(command.Context(), d, inputs))...)
		}
	}
	o.passOver(slices.DeleteFunc(documents, func(d manifest.Document) bool { return inputs.asked[keyOf(d).GroupKind] }))
	if subjects == 0 && !o.failed {
		o.fail("the input holds none of " + o.kinds())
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
