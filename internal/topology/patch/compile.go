// Package patch applies ClusterClass patches to templates. It serves inline
// patches and libraries alike, offline and in the extension.
package patch

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
)

// The limits of Cluster API's CRD, which nothing else applies to a file.
const (
	maxPatches   = 1000
	maxListed    = 100
	maxEnabledIf = 256
	maxPath      = 512
	maxTemplate  = 10240
)

// Patch is parsed, and safe for concurrent use.
type Patch struct {
	Name string
	Place
	// Strict fails a template that is missed only by its apiVersion.
	Strict bool

	enabledIf   *Source
	definitions []definition
}

// Place is where something is written.
type Place struct{ Object, Field string }

// In returns where to record findings about the place.
func (p Place) In(found *finding.List) finding.Field { return found.In(p.Object, p.Field) }

func (p Place) below(format string, args ...any) Place {
	return Place{p.Object, p.Field + "." + fmt.Sprintf(format, args...)}
}

type definition struct {
	selector   capiv1.PatchSelector
	operations []*Operation
	// leavesSpec is set if any of the operations does.
	leavesSpec bool
}

// Operation is one entry of jsonPatches.
type Operation struct {
	Place
	Op, Path string
	// Segments are the path's, unescaped.
	Segments []string
	// Source is nil for remove.
	Source *Source

	// The path, and the end of a list at the path, as JSON.
	encodedPath, encodedEnd []byte
}

// LeavesSpec reports whether the operation removes spec or writes beside it, which Cluster API undoes after each definition.
func (o *Operation) LeavesSpec() bool {
	return !strings.HasPrefix(o.Path, "/spec/") && (o.Path != "/spec" || o.Op == topologyv1.OpRemove)
}

// FromInline returns an inline patch as a library would hold it.
func FromInline(inline capiv1.ClusterClassPatch) topologyv1.Patch {
	converted := topologyv1.Patch{Name: inline.Name, Description: inline.Description, EnabledIf: inline.EnabledIf}
	for _, d := range inline.Definitions {
		operations := make([]topologyv1.Operation, len(d.JSONPatches))
		for i, operation := range d.JSONPatches {
			operations[i] = topologyv1.Operation(operation)
		}
		converted.Definitions = append(converted.Definitions, topologyv1.Definition{Selector: d.Selector, JSONPatches: operations})
	}
	return converted
}

// Compile parses the spec.patches of an object. They can be used only if nothing
// is refused, here or by Cluster API's admission, which checks their shape.
func Compile(object string, specs []topologyv1.Patch) ([]*Patch, finding.List) {
	var c compiler
	if !c.within(Place{object, "spec.patches"}, len(specs), maxPatches, "entries") {
		return nil, c.found
	}
	patches := make([]*Patch, len(specs))
	for i, spec := range specs {
		p := &Patch{Name: spec.Name, Place: Place{object, fmt.Sprintf("spec.patches[%d]", i)}}
		if spec.EnabledIf != "" {
			p.enabledIf = c.template(p.below("enabledIf"), spec.EnabledIf, maxEnabledIf)
		}
		c.within(p.below("definitions"), len(spec.Definitions), maxListed, "entries")
		for j, d := range spec.Definitions {
			p.definitions = append(p.definitions, c.definition(p.below("definitions[%d]", j), d))
		}
		patches[i] = p
	}
	return patches, c.found
}

type compiler struct{ found finding.List }

func (c *compiler) within(at Place, count, limit int, unit string) bool {
	if count > limit {
		at.In(&c.found).Refuse(topology.LimitExceeded, fmt.Sprintf("has %d %s, and the limit is %d", count, unit, limit), "split it")
	}
	return count <= limit
}

func (c *compiler) definition(at Place, spec topologyv1.Definition) definition {
	d := definition{selector: spec.Selector}
	c.within(at.below("jsonPatches"), len(spec.JSONPatches), maxListed, "entries")
	if len(spec.JSONPatches) == 0 {
		at.below("jsonPatches").In(&c.found).Refuse(finding.MissingValue, "holds no operation", "")
	}
	for i, given := range spec.JSONPatches {
		o := &Operation{Place: at.below("jsonPatches[%d]", i), Op: given.Op, Path: given.Path, Segments: jsondoc.SplitPointer(given.Path)}
		o.encodedPath, o.encodedEnd = jsondoc.Encode(o.Path), jsondoc.Encode(o.Path+"/-")
		c.within(o.below("path"), utf8.RuneCountInString(o.Path), maxPath, "characters")
		if o.Op != topologyv1.OpRemove {
			o.Source = c.source(o.Place, given)
		}
		d.operations, d.leavesSpec = append(d.operations, o), d.leavesSpec || o.LeavesSpec()
	}
	return d
}

func (c *compiler) source(at Place, given topologyv1.Operation) *Source {
	switch from := given.ValueFrom; {
	case given.Value != nil:
		literal, err := valueOf(given.Value.Raw)
		if err != nil {
			at.below("value").In(&c.found).Refuse(finding.InvalidValue, err.Error(), "")
		}
		return &Source{Place: at.below("value"), literal: literal}
	case from != nil && from.Variable != "":
		s := &Source{Place: at.below("valueFrom.variable"), variable: parseVariable(from.Variable)}
		if s.variable == nil {
			s.In(&c.found).Refuse(finding.InvalidValue, fmt.Sprintf("%q is no path to a variable", from.Variable), "write it like a.b[0].c")
		}
		s.Reads = [][]string{s.variable}
		return s
	case from != nil && from.Template != "":
		return c.template(at.below("valueFrom.template"), from.Template, maxTemplate)
	default:
		at.In(&c.found).Refuse(finding.MissingValue, "has no value", "set value, valueFrom.variable or valueFrom.template")
		return nil
	}
}

func (c *compiler) template(at Place, text string, limit int) *Source {
	if !c.within(at, utf8.RuneCountInString(text), limit, "characters") {
		return nil
	}
	parsed, err := bounded.Parse(text)
	if err != nil {
		at.In(&c.found).Refuse(topology.InvalidTemplate, err.Error(), "")
		return nil
	}
	return &Source{Place: at, Facts: parsed.Facts, template: parsed}
}

// Operations lists all of a patch's.
func (p *Patch) Operations() (all []*Operation) {
	for _, d := range p.definitions {
		all = append(all, d.operations...)
	}
	return all
}

// EnabledIf returns the patch's condition, or nil.
func (p *Patch) EnabledIf() *Source { return p.enabledIf }

// Lint finds templates that read a variable which is not declared, or whose output varies.
func (p *Patch) Lint(declared []capiv1.ClusterClassVariable, severity finding.Severity) finding.List {
	var found finding.List
	sources := []*Source{p.enabledIf}
	for _, o := range p.Operations() {
		sources = append(sources, o.Source)
	}
	for _, s := range sources {
		if s == nil || s.template == nil {
			continue
		}
		for _, path := range s.Reads {
			if path[0] != hooksv1.BuiltinsName && !slices.ContainsFunc(declared, func(v capiv1.ClusterClassVariable) bool { return v.Name == path[0] }) {
				s.In(&found).Warn(topology.UndeclaredVariable, fmt.Sprintf("reads %q, which is never set here", path[0]),
					"declare it in this object's spec.variables, since a patch sees no others")
			}
		}
		if len(s.Unstable) > 0 {
			s.In(&found).Warn(topology.UnstableOutput, "the result of "+strings.Join(s.Unstable, ", ")+" varies, and each change replaces machines",
				"take the value from a variable, and pipe keys and values into sortAlpha")
		}
	}
	for i := range found {
		found[i].Severity = severity
	}
	return found
}
