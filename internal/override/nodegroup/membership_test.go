package nodegroup_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
)

const belongs, zone = v1alpha1.BelongingToLabel, corev1.LabelTopologyZone

type spec = v1alpha1.NodeGroupSpec

func group(name string, born int64, s spec) v1alpha1.NodeGroup {
	return v1alpha1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(time.Unix(born, 0))}, Spec: s}
}

func node(has labels.Set) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: labels.Merge(has, labels.Set{"site": "x"})}}
}

// decide also checks that the decision is final.
func decide(t *testing.T, n *corev1.Node, groups ...v1alpha1.NodeGroup) *corev1.Node {
	t.Helper()
	decided := nodegroup.Index(groups).Decide(n).Node
	if again := nodegroup.Index(groups).Decide(decided).Node; nodegroup.Differs(decided, again) {
		t.Fatalf("%v became %v", decided.ObjectMeta, again.ObjectMeta)
	}
	return decided
}

var (
	byName   = spec{Nodes: []string{"n"}}
	byLabel  = spec{MatchLabels: labels.Set{"site": "x"}}
	topology = spec{Nodes: []string{"n"}, TopologyEnabled: true}
)

func TestWhichGroupGetsANode(t *testing.T) {
	deleted := group("a", 1, byName)
	deleted.DeletionTimestamp = new(metav1.Now())
	type groups = []v1alpha1.NodeGroup
	for name, c := range map[string]struct {
		holder         string
		groups         groups
		want, evicting string
	}{
		"the holder keeps it":           {"b", groups{group("a", 1, byName), group("b", 2, byLabel)}, "b", ""},
		"else the oldest":               {"", groups{group("a", 2, byName), group("b", 1, byLabel)}, "b", ""},
		"then by name":                  {"", groups{group("b", 1, byName), group("a", 1, byLabel)}, "a", ""},
		"the loser gets it on release":  {"a", groups{deleted, group("b", 2, byLabel)}, "b", "a"},
		"empty labels select none":      {"a", groups{group("a", 1, spec{MatchLabels: labels.Set{}})}, "", "a"},
		"all labels must match":         {"", groups{group("a", 1, spec{MatchLabels: labels.Set{"site": "x", "rack": ""}})}, "", ""},
		"a label of no group is left":   {"other", groups{group("a", 1, spec{})}, "other", ""},
		"a name too long gets no nodes": {"", groups{group(strings.Repeat("a", 64), 1, byName), group("b", 2, byName)}, "b", ""},
	} {
		n := node(nil)
		if c.holder != "" {
			n.Labels[belongs] = c.holder
		}
		if n = decide(t, n, c.groups...); nodegroup.GroupOf(n) != c.want || strings.Join(nodegroup.Evicting(n), ",") != c.evicting {
			t.Errorf("%s: got %v and %v", name, n.Labels, n.Annotations)
		}
	}
}

func TestANodeThatComesBackKeepsItsPods(t *testing.T) {
	left := decide(t, node(labels.Set{belongs: "a"}), group("a", 1, spec{}))
	pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: labels.Set{belongs: "a"}}}
	if !nodegroup.MustLeave(pod, left) || nodegroup.MustLeave(&corev1.Pod{}, left) || nodegroup.MustLeave(pod, decide(t, left, group("a", 1, byName))) {
		t.Errorf("got %v", left.Annotations)
	}
}

func TestTheZoneComesBackHoweverANodeLeaves(t *testing.T) {
	for _, before := range []labels.Set{nil, {zone: "cloud-1a"}, {zone: "a"}} {
		for name, s := range map[string]spec{"leaving": {TopologyEnabled: true}, "switching off": byName} {
			joined := decide(t, node(before), group("a", 1, topology))
			after := decide(t, joined, group("a", 1, s))
			if delete(after.Labels, belongs); joined.Labels[zone] != "a" || !maps.Equal(after.Labels, node(before).Labels) || after.Annotations[nodegroup.ZoneAnnotation] != "" {
				t.Errorf("%s: %v became %v and then %v", name, before, joined.Labels, after.ObjectMeta)
			}
		}
	}
}

func TestOnlyAGroupsOwnZoneIsRemoved(t *testing.T) {
	for _, c := range []struct {
		zone     string
		topology bool
		want     string
	}{{"cloud-1a", false, "cloud-1a"}, {"cloud-1a", true, "cloud-1a"}, {"a", false, "a"}, {"a", true, ""}} {
		if got := decide(t, node(labels.Set{belongs: "a", zone: c.zone}), group("a", 1, spec{TopologyEnabled: c.topology})).Labels[zone]; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAGroupThatSelectsAZoneAndReplacesItKeepsTheNode(t *testing.T) {
	n := decide(t, node(labels.Set{zone: "cloud-1a"}), group("a", 1, spec{MatchLabels: labels.Set{zone: "cloud-1a"}, TopologyEnabled: true}))
	if n.Labels[belongs] != "a" || n.Labels[zone] != "a" {
		t.Errorf("got %v", n.Labels)
	}
}

func TestTheStatusSaysWhyANodeIsNoMember(t *testing.T) {
	groups := []v1alpha1.NodeGroup{group("a", 1, byLabel), group("b", 2, spec{Nodes: []string{"n", "absent", "absent"}})}
	n := node(nil)
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
	entries, ready := nodegroup.Rolls([]nodegroup.Placement{nodegroup.Index(groups).Decide(n)})["b"].Status(&groups[1])
	want := []v1alpha1.NodeStatus{
		{NodeName: "absent", ReadyStatus: "Unknown", SelectionStatus: "Failed", SelectionStatusReason: "node does not exist"},
		{NodeName: "n", ReadyStatus: "NotReady", SelectionStatus: "Failed", SelectionStatusReason: "node n has already belonged to NodeGroup a"},
	}
	if !slices.Equal(entries, want) || ready.Reason != nodegroup.ReasonNodeConflict {
		t.Errorf("got %+v and %+v", entries, ready)
	}
}
