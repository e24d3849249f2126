package override

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

var requiredTerms = []string{"spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"}

// NodeSelectorOverrider keeps a copy's pods to the target's nodes, on top of what the manifest asks for.
type NodeSelectorOverrider struct{}

// ApplyOverrides implements Overrider.
func (NodeSelectorOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	if info.TargetNodeLabelSelector == nil {
		w.pod().child("spec", "nodeSelector", v1alpha1.BelongingToLabel).set(info.TargetNodeGroup, info.rule)
		return
	}
	with := func(expressions []any) []any {
		for _, requirement := range requirementsOf(*info.TargetNodeLabelSelector) {
			expressions = append(expressions, jsondoc.Tree(requirement))
		}
		return expressions
	}
	terms := w.pod().child(requiredTerms...)
	if len(terms.list()) == 0 {
		terms.set([]any{map[string]any{"matchExpressions": with(nil)}}, info.rule)
		return
	}
	// Terms are alternatives, so each must hold the target's requirements.
	for _, term := range terms.items() {
		expressions := term.child("matchExpressions")
		expressions.set(with(expressions.list()), info.rule)
	}
}

// requirementsOf returns a selector in one order, however it was written.
func requirementsOf(selector metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	var all []metav1.LabelSelectorRequirement
	for key, value := range selector.MatchLabels {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	for _, expression := range selector.MatchExpressions {
		expression.Values = slices.Sorted(slices.Values(expression.Values))
		all = append(all, expression)
	}
	slices.SortFunc(all, func(a, b metav1.LabelSelectorRequirement) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Operator, b.Operator), slices.Compare(a.Values, b.Values))
	})
	return all
}
