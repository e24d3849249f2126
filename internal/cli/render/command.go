// Package render is "keelson render". Each capability has a file.
package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/manifest"
)

type options struct {
	input.Files
	renderers []renderer
	explain   bool
}

// Command returns the command.
func Command() *cobra.Command {
	o := &options{renderers: []renderer{&apiServerRenderer{}, &meshRenderer{}, &edgeRenderer{}, &topologyRenderer{}}}
	command := &cobra.Command{
		Use:   "render -f PATH",
		Short: "Show what Keelson would make of an object, offline",
		Long: "Show what Keelson would make of each object, with no cluster.\nIt renders: " + o.kinds() + `.

Objects go to standard output; findings and explanations go to standard error.
The exit code is 1 if anything was refused; the rest is still printed.`,
		Example: `  keelson render -f manifests/ --explain`,
		Args:    cobra.NoArgs,
		RunE:    cmdline.Work(cmdline.Interruptible(o.run)),
	}
	o.AddFlags(command)
	command.Flags().BoolVar(&o.explain, "explain", false, "say why each object is as it is")
	for _, renderer := range o.renderers {
		renderer.AddFlags(command.Flags())
	}
	return command
}

func (o *options) kinds() string {
	kinds := make([]string, len(o.renderers))
	for i, renderer := range o.renderers {
		kinds[i] = renderer.Kind().Kind
	}
	return strings.Join(kinds, ", ")
}

func (o *options) run(command *cobra.Command) error {
	documents := o.Read(command)
	inputs := newInputs(documents, o.explain)
	renderers := map[schema.GroupKind]renderer{}
	for _, renderer := range o.renderers {
		renderers[renderer.Kind()], inputs.asked[renderer.Kind()] = renderer, true
	}
	var objects []runtime.Object
	idle := true
	for _, d := range documents {
		if renderer := renderers[input.KeyOf(d).GroupKind]; renderer != nil {
			rendered := renderer.Render(command.Context(), d, inputs)
			objects, idle = append(objects, o.show(d, rendered)...), idle && rendered.Idle
		}
	}
	unused := slices.DeleteFunc(documents, func(d manifest.Document) bool { return inputs.asked[input.KeyOf(d).GroupKind] })
	o.PassOver(o.RefuseMisspelt(unused, slices.Collect(maps.Keys(inputs.asked))))
	if idle && !o.Failed {
		o.Fail("the input holds none of " + o.kinds() + " that Keelson acts on")
	}
	return input.Finish(&o.Files, command, objects)
}

func (o *options) show(subject manifest.Document, rendered Rendered) []runtime.Object {
	if o.explain && len(rendered.Explanation) > 0 {
		o.Say("explain", subject.String(), rendered.Explanation...)
	}
	if !o.Report(subject, rendered.Findings) {
		return nil
	}
	return rendered.Objects
}
