// Package library checks a PatchLibrary, and answers Cluster API's requests from it.
package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	strictjson "sigs.k8s.io/json"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/patch"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

// Library is valid, parsed, and safe for concurrent use.
type Library struct {
	// Object names it in findings.
	Object    string
	Variables []capiv1.ClusterClassVariable
	Patches   []*patch.Patch
}

// Compile returns the library, or all that is wrong with it.
func Compile(ctx context.Context, stored *topologyv1.PatchLibrary) (*Library, finding.List) {
	spec := stored.Spec.DeepCopy()
	l := &Library{Object: "PatchLibrary/" + stored.Name, Variables: spec.Variables}
	var found finding.List
	if !jsondoc.Decode(spec.Unread, spec, jsondoc.ExactCase, found.In(l.Object, "spec")) {
		return nil, found
	}
	if l.Patches, found = patch.Compile(l.Object, spec.Patches); found.Refused() {
		return nil, found
	}
	if len(l.Patches) == 0 {
		found.In(l.Object, "spec.patches").Refuse(finding.MissingValue, "holds no patch", "")
	}
	found = append(found, capi.CheckPatches(ctx, l.Object, spec.Variables, asInline(spec.Patches))...)
	for _, p := range l.Patches {
		p.Strict = true
		found = append(found, p.Lint(spec.Variables, finding.Refusal)...)
		for _, o := range p.Operations() {
			if o.LeavesSpec() {
				o.In(&found).Refuse(topology.NoEffect, fmt.Sprintf("Cluster API would undo %s %s", o.Op, o.Path), "change something below /spec/template")
			}
		}
	}
	if found.Refused() {
		return nil, found
	}
	return l, nil
}

// asInline is for admission, whose rules for add hold for append too.
func asInline(patches []topologyv1.Patch) []capiv1.ClusterClassPatch {
	inline := make([]capiv1.ClusterClassPatch, len(patches))
	for i, p := range patches {
		inline[i].Name = p.Name
		for _, d := range p.Definitions {
			definition := capiv1.PatchDefinition{Selector: d.Selector}
			for _, o := range d.JSONPatches {
				if o.Op == topologyv1.OpAppend {
					o.Op = topologyv1.OpAdd
				}
				definition.JSONPatches = append(definition.JSONPatches, capiv1.JSONPatch(o))
			}
			inline[i].Definitions = append(inline[i].Definitions, definition)
		}
	}
	return inline
}

// CheckSent refuses a Cluster's variables if they lack one that Cluster API would always send.
// A template would otherwise render without it, and succeed.
func (l *Library) CheckSent(sent []hooksv1.Variable) (found finding.List) {
	for _, declared := range l.Variables {
		alwaysSet := ptr.Deref(declared.Required, false) || declared.Schema.OpenAPIV3Schema.Default != nil
		if alwaysSet && !slices.ContainsFunc(sent, func(v hooksv1.Variable) bool { return v.Name == declared.Name }) {
			found.In(l.Object, "spec.variables").Key(declared.Name).Refuse(topology.VariablesNotSent, "Cluster API does not send this variable",
				fmt.Sprintf("set discoverVariablesExtension: %s.%s in the class's patch", topologyv1.DiscoverVariablesHandler, topologyv1.ExtensionName))
		}
	}
	return found
}

type requested struct {
	patch.Item
	uid   types.UID
	use   string
	scope *patch.Scope
}

// Generate returns one JSON patch for each template that changes, or the first failure.
func (l *Library) Generate(ctx context.Context, request *hooksv1.GeneratePatchesRequest) ([]hooksv1.GeneratePatchesResponseItem, finding.List) {
	found := l.CheckSent(request.Variables)
	cluster := patch.NewScope(bounded.NewBudget(ctx), request.Variables)
	items := make([]*requested, len(request.Items))
	for i, sent := range request.Items {
		var template unstructured.Unstructured
		if err := strictjson.UnmarshalCaseSensitivePreserveInts(sent.Object.Raw, &template.Object); err != nil || template.GetKind() == "" {
			found.At("items").Refuse(finding.InvalidValue, "the request holds an item that is no Kubernetes object", "")
		}
		target := selector.TargetOf(template.GroupVersionKind(), sent.HolderReference, sent.Variables)
		items[i] = &requested{patch.Item{Target: target, Object: template.Object}, sent.UID, target.Use(), cluster.With(sent.Variables)}
	}
	if found.Refused() {
		return nil, found
	}
	// Workers arrive in any order, and a message that changed with it would keep the Cluster's condition from settling.
	slices.SortStableFunc(items, func(a, b *requested) int { return cmp.Compare(a.use, b.use) })
	var answers []hooksv1.GeneratePatchesResponseItem
	var reused []patch.Change
	for _, item := range items {
		item.Changes = reused[:0]
		for _, p := range l.Patches {
			if outcome, found := p.Apply(&item.Item, item.scope); outcome == patch.Failed {
				return nil, found
			}
		}
		if reused = item.Changes; len(item.Changes) > 0 {
			answers = append(answers, hooksv1.GeneratePatchesResponseItem{UID: item.uid, PatchType: hooksv1.JSONPatchType, Patch: patch.Encode(item.Changes)})
		}
	}
	return answers, nil
}
