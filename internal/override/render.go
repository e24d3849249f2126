package override

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The reasons of a rendering's findings, beside those that every capability shares.
const (
	InvalidName        finding.Reason = "InvalidName"
	InvalidImage       finding.Reason = "InvalidImage"
	InvalidPath        finding.Reason = "InvalidPath"
	NameCollision      finding.Reason = "NameCollision"
	ForbiddenKind      finding.Reason = "ForbiddenKind"
	ForbiddenNamespace finding.Reason = "ForbiddenNamespace"
	TooLarge           finding.Reason = "TooLarge"
	RuleHasNoEffect    finding.Reason = "RuleHasNoEffect"
	NodeGroupMissing   finding.Reason = "NodeGroupMissing"
	NoTargets          finding.Reason = "NoTargets"
	WorkloadNotSplit   finding.Reason = "WorkloadNotSplit"
)

// Cluster is what a rendering needs to know beyond the application.
type Cluster interface {
	HasGroup(name string) bool
	IsClusterScoped(schema.GroupVersionKind) bool
	// HasUnsplit reports whether the application has a workload under its manifest's own name, as KubeEdge makes them.
	HasUnsplit(Ref) bool
}

// Object is one generated object.
type Object struct {
	Ref
	// Content is nil if the object could not be rendered.
	Content *unstructured.Unstructured
	// Target and Changes are set by Explain, for a copy.
	Target  string
	Changes []Change
}

// Rendering is all that an application consists of. If its findings refuse it, none of it may be applied.
type Rendering struct {
	Objects  []Object
	Findings finding.List
}

// Render returns an application's objects: in the order of the manifests, and a workload's copies in that of the targets.
func Render(app *v1alpha1.EdgeApplication, policy Policy, cluster Cluster) Rendering {
	return (&renderer{app: app, Policy: policy, cluster: cluster}).render()
}

// Explain is Render, with the changes that make each copy.
func Explain(app *v1alpha1.EdgeApplication, policy Policy, cluster Cluster) Rendering {
	return (&renderer{app: app, Policy: policy, cluster: cluster, explain: true}).render()
}

type renderer struct {
	Policy
	Rendering
	app     *v1alpha1.EdgeApplication
	cluster Cluster
	explain bool

	madeBy           map[ID]rule
	matched, refused map[rule]bool
}

func (r *renderer) render() Rendering {
	r.madeBy, r.matched, r.refused = map[ID]rule{}, map[rule]bool{}, map[rule]bool{}
	r.Findings = r.CheckAccount(r.app)
	targets := targetsOf(r.app.Spec.WorkloadScope)
	var templates []template
	for ordinal, manifest := range r.app.Spec.WorkloadTemplate.Manifests {
		if t, valid := r.readTemplate(ordinal, manifest); valid {
			templates = append(templates, t)
		}
	}
	if r.withinLimits(templates, targets) {
		for _, target := range targets {
			r.checkTarget(target)
		}
		for _, t := range templates {
			r.renderTemplate(t, targets)
		}
		r.warnOfIdleRules(targets)
	}
	r.Findings = r.Findings.Sorted()
	return r.Rendering
}

func (r *renderer) checkTarget(target OverriderInfo) {
	found := target.check()
	r.refused[target.rule] = found.Refused()
	if group := target.TargetNodeGroup; group != "" && !r.cluster.HasGroup(group) {
		found.At(string(target.rule.child("name"))).Warn(NodeGroupMissing, "there is no NodeGroup "+quote(group)+", so its pods stay Pending", "create it")
	}
	r.Findings = append(r.Findings, found...)
}

func (r *renderer) renderTemplate(t template, targets []OverriderInfo) {
	whole, by := Object{Ref: refOf(t.ordinal, t.Unstructured), Content: t.Unstructured}, manifestRule(t.ordinal)
	switch {
	case !t.layout.workload:
		r.add(whole, by)
	case whole.GroupKind != deploymentKind && r.app.Annotations[SplitAnnotation] != "true" && r.cluster.HasUnsplit(whole.Ref):
		r.Findings.At(string(by)).Warn(WorkloadNotSplit, whole.String()+" stays one object with no overrides, as KubeEdge made it",
			"set the annotation "+SplitAnnotation+`: "true" to replace it with a copy for each target, which start with new volumes`)
		r.add(whole, by)
	case len(targets) == 0:
		r.Findings.At(string(by)).Warn(NoTargets, whole.String()+" runs nowhere", "add a target to spec.workloadScope")
	default:
		for _, target := range targets {
			r.add(r.copyFor(t, target), target.rule)
		}
	}
}

var ownersPath = []string{"metadata", "ownerReferences"}

func (r *renderer) copyFor(t template, target OverriderInfo) Object {
	copied := Object{Ref: refOf(t.ordinal, t.Unstructured)}
	label := target.String() + ", " + copied.String()
	// A name that is refused for its length must still fit the status.
	copied.Name = finding.Shorten(copied.Name+"-"+target.suffix, 2*validation.DNS1123SubdomainMaxLength)
	if r.refused[target.rule] {
		return copied
	}
	w := &Workload{Unstructured: t.DeepCopy(), layout: t.layout, label: label, explain: r.explain, matched: r.matched}
	overriders.ApplyOverrides(w, target)
	// A predicate can point anywhere, and must not be a way into another namespace, kind or owner.
	if refOf(t.ordinal, w.Unstructured) != copied.Ref || lookup(w.Object, []string{"metadata", "labels", GeneratedLabel}) != "true" ||
		!reflect.DeepEqual(lookup(w.Object, ownersPath), lookup(t.Object, ownersPath)) {
		w.refuse(target.rules().child("imageOverriders"), InvalidPath, "a predicate changes the copy's identity", "point it at an image")
	}
	if r.Findings = append(r.Findings, w.found...); !w.found.Refused() {
		copied.Content, copied.Target, copied.Changes = w.Unstructured, target.String(), w.changes
	}
	return copied
}

func (r *renderer) add(object Object, by rule) {
	if earlier, taken := r.madeBy[object.ID]; taken {
		r.Findings.At(string(by)).Refuse(NameCollision, fmt.Sprintf("%s is also made by %s", object.ID, earlier), "remove or rename one of them")
		return
	}
	r.madeBy[object.ID] = by
	r.Objects = append(r.Objects, object)
}

// warnOfIdleRules is silent where a refusal, or a workload that is not split, may hide the container.
func (r *renderer) warnOfIdleRules(targets []OverriderInfo) {
	if r.Findings.Refused() || slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Reason == WorkloadNotSplit }) {
		return
	}
	for _, target := range targets {
		for by, name := range target.containerRules() {
			if !r.matched[by] {
				r.Findings.At(string(by.child("containerName"))).Warn(RuleHasNoEffect, target.String()+": no copy has a container "+quote(name), "check its spelling")
			}
		}
	}
}
