package nodegroup

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The reasons of a group's Ready condition.
const (
	ReasonSelected     = "NodesSelected"
	ReasonInvalidName  = "InvalidName"
	ReasonNodeConflict = "NodeConflict"
	ReasonNodeMissing  = "NodeMissing"
	ReasonLabelFailed  = "LabelFailed"
	ReasonEvicting     = "Evicting"
)

// Roll is how the nodes stand towards one group.
type Roll struct {
	selected []*corev1.Node
	// leaving names the nodes that are no longer wanted, and still have the group's label or pods.
	leaving []string
}

// Rolls sorts nodes, as they are stored, by group.
func Rolls(placements []Placement) map[string]Roll {
	rolls := map[string]Roll{}
	for _, p := range placements {
		for _, group := range p.SelectedBy {
			rolls[group] = Roll{append(rolls[group].selected, p.Node), rolls[group].leaving}
		}
		left := Evicting(p.Node)
		if holder := GroupOf(p.Node); !slices.Contains(p.SelectedBy, holder) {
			left = append(left, holder)
		}
		for _, group := range left {
			rolls[group] = Roll{rolls[group].selected, append(rolls[group].leaving, p.Node.Name)}
		}
	}
	return rolls
}

// IsEmpty reports whether nothing of the group is left on any node.
func (r Roll) IsEmpty() bool { return len(r.selected)+len(r.leaving) == 0 }

// Status returns a group's entries and its Ready condition, which says nothing of the nodes' own readiness.
func (r Roll) Status(group *v1alpha1.NodeGroup) ([]v1alpha1.NodeStatus, metav1.Condition) {
	var entries []v1alpha1.NodeStatus
	failed, exists := map[string][]string{}, map[string]bool{}
	add := func(name string, ready v1alpha1.ReadyStatus, reason, text string) {
		entry := v1alpha1.NodeStatus{NodeName: name, ReadyStatus: ready, SelectionStatus: v1alpha1.SelectionSucceeded}
		if exists[name] = true; reason != "" {
			entry.SelectionStatus, entry.SelectionStatusReason = v1alpha1.SelectionFailed, text
			failed[reason] = append(failed[reason], name)
		}
		entries = append(entries, entry)
	}
	for _, node := range r.selected {
		reason, text := whyNotMember(node, group.Name)
		add(node.Name, ReadyStatusOf(node), reason, text)
	}
	for _, name := range group.Spec.Nodes {
		if !exists[name] && group.DeletionTimestamp == nil {
			add(name, v1alpha1.NodeUnknown, ReasonNodeMissing, "node does not exist")
		}
	}
	slices.SortFunc(entries, func(a, b v1alpha1.NodeStatus) int { return cmp.Compare(a.NodeName, b.NodeName) })
	failed[ReasonEvicting] = r.leaving
	return entries, readyOf(group, len(entries), failed)
}

const nameTooLong = "the group's name is longer than the 63 characters of a label's value"

func whyNotMember(node *corev1.Node, group string) (reason, text string) {
	switch holder := GroupOf(node); {
	case holder == group:
		return "", ""
	case !canLabel(group):
		return ReasonInvalidName, nameTooLong
	case holder == "":
		return ReasonLabelFailed, "node could not be labelled"
	default:
		return ReasonNodeConflict, fmt.Sprintf("node %s has already belonged to NodeGroup %s", node.Name, holder)
	}
}

func readyOf(group *v1alpha1.NodeGroup, selected int, failed map[string][]string) metav1.Condition {
	if !canLabel(group.Name) {
		return condition.New(v1alpha1.ReadyCondition, false, ReasonInvalidName, nameTooLong)
	}
	for _, problem := range []struct{ reason, text string }{
		{ReasonLabelFailed, "could not label "},
		{ReasonNodeConflict, "other groups hold "},
		{ReasonNodeMissing, "there is no node "},
		{ReasonEvicting, "pods, which a disruption budget may protect, have yet to leave "},
	} {
		if nodes := failed[problem.reason]; len(nodes) > 0 {
			return condition.New(v1alpha1.ReadyCondition, false, problem.reason, problem.text+finding.Summarize(slices.Sorted(slices.Values(nodes))))
		}
	}
	return condition.New(v1alpha1.ReadyCondition, true, ReasonSelected, fmt.Sprintf("members: %d", selected))
}

// ReadyStatusOf maps a node's Ready condition.
func ReadyStatusOf(node *corev1.Node) v1alpha1.ReadyStatus {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue {
			return v1alpha1.NodeReady
		} else if c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse {
			return v1alpha1.NodeNotReady
		}
	}
	return v1alpha1.NodeUnknown
}
