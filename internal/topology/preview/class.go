package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/library"
	"github.com/keelson-operator/keelson/internal/topology/patch"
)

const (
	generatePatches   = topologyv1.GeneratePatchesHandler + "." + topologyv1.ExtensionName
	discoverVariables = topologyv1.DiscoverVariablesHandler + "." + topologyv1.ExtensionName
)

// class is a ClusterClass with all that it refers to.
type class struct {
	*capiv1.ClusterClass
	files     Files
	object    string
	templates capi.Templates
	entries   []entry
	// partial is set if another vendor's extension takes part.
	partial bool
	found   finding.List
}

// entry is one of a class's spec.patches.
type entry struct {
	name string
	// source is the origin of the only variables that its patches see.
	source  string
	patches []*patch.Patch
	library *library.Library
	// foreign names the extension that would be called, if it is not Keelson's.
	foreign string
}

// usable overlooks selectors that hit nothing, so that the rest of such a class is still explained.
func (c *class) usable() bool {
	return !slices.ContainsFunc(c.found.Only(finding.Refusal), func(f finding.Finding) bool { return !capi.IsIdleSelector(f) })
}

func loadClass(ctx context.Context, files Files, key types.NamespacedName) *class {
	c := &class{files: files, object: "ClusterClass/" + key.Name}
	d, found := files.find(capiv1.GroupVersion.WithKind("ClusterClass").GroupKind(), key.Namespace, key.Name, c.found.At("spec.topology"))
	if !found {
		return c
	}
	if c.ClusterClass = capi.DecodeClass(ctx, d.APIVersion, d.JSON, c.found.In(c.object, "")); c.ClusterClass == nil {
		return c
	}
	c.Namespace, c.Status = key.Namespace, capiv1.ClusterClassStatus{}
	c.loadTemplates()

	specs := make([]topologyv1.Patch, len(c.Spec.Patches))
	for i, inline := range c.Spec.Patches {
		specs[i] = patch.FromInline(inline)
	}
	patches, problems := patch.Compile(c.object, specs)
	if err := capi.CheckNaming(bounded.NewBudget(ctx), c.ClusterClass); err != nil {
		problems.In(c.object, "spec").Refuse(topology.InvalidTemplate, err.Error(), "")
	}
	if c.found = append(c.found, problems...); problems.Refused() {
		return c
	}
	c.found = append(c.found, capi.CheckClass(ctx, c.object, c.ClusterClass)...)
	c.define(capiv1.VariableDefinitionFromInline, c.Spec.Variables)
	for i, p := range patches {
		if external := c.Spec.Patches[i].External; external != nil {
			c.entries = append(c.entries, c.loadExternal(ctx, p, external))
		} else {
			c.entries = append(c.entries, entry{name: p.Name, source: capiv1.VariableDefinitionFromInline, patches: patches[i : i+1]})
			c.found = append(c.found, p.Lint(c.Spec.Variables, finding.Warning)...)
		}
	}
	return c
}

func (c *class) loadTemplates() {
	c.templates = capi.Templates{}
	at := c.found.In(c.object, "")
	for _, ref := range capi.References(c.ClusterClass) {
		if !ref.IsDefined() {
			continue // Admission names the field.
		}
		d, found := c.files.find(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), c.Namespace, ref.Name, at)
		if !found {
			continue
		}
		if d.APIVersion != ref.APIVersion {
			at.Refuse(topology.StaleAPIVersion, fmt.Sprintf("refers to %s %s as %s, but the input has it as %s", ref.Kind, ref.Name, ref.APIVersion, d.APIVersion),
				"give it in the version that the class names, since only its provider can convert it")
		}
		template := &unstructured.Unstructured{Object: jsondoc.Tree(d.JSON)}
		template.SetNamespace(c.Namespace)
		c.templates[ref] = template
	}
}

func (c *class) loadExternal(ctx context.Context, p *patch.Patch, external *capiv1.ExternalPatchDefinition) entry {
	e := entry{name: p.Name, source: p.Name}
	at := p.In(&c.found)
	if p.EnabledIf() != nil {
		at.Child("enabledIf").Warn(topology.NoEffect, "Cluster API ignores enabledIf on an external patch", "move it into the library's patches")
	}
	at = at.Child("external")
	c.checkHandlers(p.Name, external, at)
	var l *library.Library
	if external.GeneratePatchesExtension == generatePatches || external.DiscoverVariablesExtension == discoverVariables {
		l = c.loadLibrary(ctx, external.Settings[topologyv1.LibrarySetting], at.Child("settings").Key(topologyv1.LibrarySetting))
	}
	if l != nil && external.DiscoverVariablesExtension == discoverVariables {
		c.define(p.Name, l.Variables)
	} else if l != nil && len(l.Variables) > 0 {
		at.Warn(topology.VariablesNotSent, "none of the variables of "+l.Object+" reach it", "set discoverVariablesExtension: "+discoverVariables)
	}
	if external.GeneratePatchesExtension != generatePatches {
		e.foreign = external.GeneratePatchesExtension
	} else if l != nil {
		e.library, e.patches = l, l.Patches
	}
	return e
}

func (c *class) checkHandlers(name string, external *capiv1.ExternalPatchDefinition, at finding.Field) {
	handlers := []string{external.GeneratePatchesExtension, external.DiscoverVariablesExtension, external.ValidateTopologyExtension}
	var others []string
	for i, served := range []string{generatePatches, discoverVariables, ""} {
		switch handler := handlers[i]; {
		case handler == "" || handler == served:
		case strings.HasSuffix(handler, "."+topologyv1.ExtensionName):
			at.Refuse(finding.InvalidValue, fmt.Sprintf("Keelson does not serve %q there", handler),
				"use generatePatchesExtension: "+generatePatches+" and discoverVariablesExtension: "+discoverVariables)
		default:
			others = append(others, handler)
		}
	}
	if len(others) > 0 {
		c.partial = true
		at.Warn(topology.NotEvaluated, fmt.Sprintf("patch %q calls %s, which cannot be evaluated offline, so the result is partial", name, strings.Join(others, " and ")), "")
	}
	if external.GeneratePatchesExtension == "" {
		at.Refuse(finding.MissingValue, "without generatePatchesExtension, Cluster API fails every Cluster of the class", "")
	}
}

func (c *class) loadLibrary(ctx context.Context, name string, at finding.Field) *library.Library {
	if name == "" {
		at.Refuse(finding.MissingValue, "names no PatchLibrary", "")
		return nil
	}
	d, found := c.files.find(topologyv1.GroupVersion.WithKind("PatchLibrary").GroupKind(), "", name, at)
	if !found {
		return nil
	}
	// Without its lenient decoder, so that unknown fields are seen.
	type strict topologyv1.PatchLibrary
	var stored topologyv1.PatchLibrary
	at = c.found.In("PatchLibrary/"+name, "")
	if d.APIVersion != topologyv1.GroupVersion.String() {
		at.Child("apiVersion").RefuseValue(d.APIVersion, topologyv1.GroupVersion.String())
	}
	if !jsondoc.Decode(d.JSON, (*strict)(&stored), jsondoc.ExactCase, at) {
		return nil
	}
	l, problems := library.Compile(ctx, &stored)
	c.found = append(c.found, problems...)
	return l
}
