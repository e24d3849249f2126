// Package preview works out, with no cluster, what a ClusterClass's patches do to a Cluster's templates.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/patch"
)

// The annotations that only a preview has.
const (
	UseAnnotation     = "topology.keelson.dev/use"
	PartialAnnotation = "topology.keelson.dev/partial"
)

// Previewer reads each class once, however many Clusters use it.
type Previewer struct {
	files   Files
	explain bool
	classes map[types.NamespacedName]*class
}

// New returns a Previewer of some files.
func New(files Files, explain bool) *Previewer {
	return &Previewer{files: files, explain: explain, classes: map[types.NamespacedName]*class{}}
}

// Result is the preview of one Cluster.
type Result struct {
	// Templates holds each use of a template, in the order of the topology. It is empty if the findings refuse.
	Templates   []*unstructured.Unstructured
	Findings    finding.List
	Explanation []string
}

// Render previews a Cluster as if it were new.
func (p *Previewer) Render(ctx context.Context, d Document) Result {
	var found finding.List
	cluster := capi.DecodeCluster(ctx, d.APIVersion, d.JSON, found.At(""))
	if cluster == nil {
		return Result{Findings: found}
	}
	if !cluster.Spec.Topology.IsDefined() {
		found.At("spec.topology").Warn(finding.MissingValue, "is not set, so there is nothing to render", "")
		return Result{Findings: found}
	}
	if cluster.Name == "" {
		found.At("metadata.name").Refuse(finding.MissingValue, "is not set", "")
	}
	cluster.Namespace, cluster.UID = cmp.Or(cluster.Namespace, p.files.DefaultNamespace), cmp.Or(cluster.UID, capi.PlaceholderUID)
	key := cluster.GetClassKey()
	if p.classes[key] == nil {
		p.classes[key] = loadClass(ctx, p.files, key)
	}
	c := p.classes[key]
	if found = append(found, c.found...); !c.usable() {
		return Result{Findings: found}
	}
	if c.partial {
		c.dropUndefined(&cluster.Spec.Topology, &found)
	}
	if problems := capi.Admit(ctx, cluster, c.ClusterClass); problems.Refused() {
		return Result{Findings: append(found, problems...)}
	}
	budget := bounded.NewBudget(ctx)
	plan, err := capi.NewPlan(ctx, budget, cluster, c.ClusterClass, c.templates)
	if err != nil {
		found.At("").Refuse(topology.RefusedByClusterAPI, err.Error(), "")
		return Result{Findings: found}
	}
	r := &run{Result: Result{Findings: found}, class: c, plan: plan, budget: budget, explain: p.explain}
	return r.render()
}

// run patches one Cluster's templates.
type run struct {
	Result
	class   *class
	plan    capi.Plan
	budget  *bounded.Budget
	explain bool
	items   []*item
	// exhausted is set once a limit is passed, which would only happen again for each further template.
	exhausted bool
}

func (r *run) render() Result {
	for _, use := range r.plan.Uses {
		it, err := newItem(use)
		if err != nil {
			r.Findings.In(use.Template.GetKind()+"/"+use.Template.GetName(), "").Refuse(finding.InvalidValue, err.Error(), "")
			return r.Result
		}
		r.items = append(r.items, it)
	}
	for _, e := range r.class.entries {
		r.applyEntry(e)
	}
	for _, it := range r.items {
		if it.failed {
			continue
		}
		template, err := it.surviving()
		if err != nil {
			r.Findings.At("").Refuse(topology.PatchFailed, fmt.Sprintf("the patches leave %s in a shape that Cluster API cannot use: %v", &it.Target, err), "")
			continue
		}
		it.warnOfLosses(template, &r.Findings)
		r.Templates = append(r.Templates, it.printed(template, r.class.partial))
	}
	if r.Findings.Refused() {
		r.Templates = nil
	}
	return r.Result
}

func (r *run) applyEntry(e entry) {
	if e.foreign != "" {
		r.say("patch %q: not evaluated, since %s is another extension", e.name, e.foreign)
		return
	}
	global := r.class.visible(e.source, r.plan.Variables)
	if e.library != nil {
		if unsent := e.library.CheckSent(global); unsent.Refused() {
			r.Findings = append(r.Findings, unsent...)
			return
		}
	}
	cluster := patch.NewScope(r.budget, global)
	scopes := make([]*patch.Scope, len(r.items))
	for i, it := range r.items {
		scopes[i] = cluster.With(r.class.visible(e.source, it.use.Variables))
	}
	for _, p := range e.patches {
		if e.library != nil {
			r.say("patch %q: %q of %s", e.name, p.Name, p.Object)
		} else {
			r.say("patch %q", p.Name)
		}
		for i, it := range r.items {
			r.applyPatch(p, it, scopes[i])
		}
	}
}

func (r *run) applyPatch(p *patch.Patch, it *item, scope *patch.Scope) {
	if it.failed || r.exhausted {
		r.say("  %s: not tried, after an earlier failure", &it.Target)
		return
	}
	before := len(it.Changes)
	outcome, found := p.Apply(&it.Item, scope)
	changes := it.Changes[before:]
	it.failed = outcome == patch.Failed
	r.exhausted = slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Reason == topology.LimitExceeded })
	r.Findings = append(r.Findings, found...)
	if outcome != patch.Missed {
		warnOfReads(p.EnabledIf(), it, &r.Findings)
	}
	for _, change := range changes {
		warnOfTraps(change, it, &r.Findings)
	}
	if r.explain {
		r.explainOutcome(p, it, outcome, changes)
	}
}
