// Package nodegroup decides which NodeGroup each node belongs to, and what that means for its labels.
package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
)

const (
	// Finalizer is KubeEdge's, so that either controller can finish a deletion.
	Finalizer = "apps.kubeedge.io/nodegroup-controller"
	// EvictingAnnotation lists the groups that a node has left and may still run pods of.
	EvictingAnnotation = "keelson.dev/evicting"
	// ZoneAnnotation is GROUP=ZONE: the zone that a node had before its group's name took that label.
	ZoneAnnotation = "keelson.dev/zone-before"
)

// Groups are all the NodeGroups of a cluster.
type Groups struct {
	byName map[string]*v1alpha1.NodeGroup
	// naming and matching hold the groups that select, by node name and by one of their labels.
	naming, matching map[string][]*v1alpha1.NodeGroup
}

// Index prepares groups for Decide. One that is being deleted selects nothing.
func Index(groups []v1alpha1.NodeGroup) Groups {
	g := Groups{map[string]*v1alpha1.NodeGroup{}, map[string][]*v1alpha1.NodeGroup{}, map[string][]*v1alpha1.NodeGroup{}}
	for i := range groups {
		group := &groups[i]
		if g.byName[group.Name] = group; group.DeletionTimestamp != nil {
			continue
		}
		for _, node := range group.Spec.Nodes {
			g.naming[node] = append(g.naming[node], group)
		}
		for key, value := range group.Spec.MatchLabels {
			g.matching[key+"="+value] = append(g.matching[key+"="+value], group)
			break
		}
	}
	return g
}

// Placement is the decision about one node.
type Placement struct {
	// Node has the labels and annotations that it should have.
	Node *corev1.Node
	// SelectedBy names the groups that want the node, oldest first.
	SelectedBy []string
}

// GroupOf returns the name of a node's group, or "".
func GroupOf(node *corev1.Node) string { return node.Labels[v1alpha1.BelongingToLabel] }

// Evicting returns the groups whose pods must leave a node.
func Evicting(node *corev1.Node) []string {
	return strings.FieldsFunc(node.Annotations[EvictingAnnotation], func(r rune) bool { return r == ',' })
}

// Decide gives a node to its holder for as long as that selects it, and otherwise to the oldest group that does.
func (g Groups) Decide(node *corev1.Node) Placement {
	p := Placement{Node: node.DeepCopy(), SelectedBy: g.selecting(node)}
	holder, owner := GroupOf(node), ""
	if i := slices.IndexFunc(p.SelectedBy, canLabel); slices.Contains(p.SelectedBy, holder) {
		owner = holder
	} else if i >= 0 {
		owner = p.SelectedBy[i]
	}
	g.placeZone(p.Node, holder, owner)

	evicting := Evicting(node)
	// A label that names no NodeGroup is someone else's, until a group asks for the node.
	if owner != holder && (owner != "" || g.byName[holder] != nil) {
		set(&p.Node.Labels, v1alpha1.BelongingToLabel, owner)
		if holder != "" && !slices.Contains(evicting, holder) {
			evicting = append(evicting, holder)
		}
	}
	evicting = slices.DeleteFunc(evicting, func(group string) bool { return group == GroupOf(p.Node) })
	set(&p.Node.Annotations, EvictingAnnotation, strings.Join(evicting, ","))
	return p
}

func canLabel(group string) bool { return len(validation.IsValidLabelValue(group)) == 0 }

// selecting also tries the node's earlier zone, or a group that selects a zone and replaces it would lose the node again.
func (g Groups) selecting(node *corev1.Node) []string {
	views := []labels.Set{node.Labels}
	if _, zone, _ := strings.Cut(node.Annotations[ZoneAnnotation], "="); zone != "" {
		views = append(views, labels.Merge(node.Labels, labels.Set{corev1.LabelTopologyZone: zone}))
	}
	groups := slices.Clone(g.naming[node.Name])
	for _, view := range views {
		for key, value := range view {
			for _, group := range g.matching[key+"="+value] {
				if labels.ValidatedSetSelector(group.Spec.MatchLabels).Matches(view) {
					groups = append(groups, group)
				}
			}
		}
	}
	slices.SortFunc(groups, func(a, b *v1alpha1.NodeGroup) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, group := range slices.Compact(groups) {
		names = append(names, group.Name)
	}
	return names
}

// placeZone takes back the zone that a group wrote, and then writes the owner's.
func (g Groups) placeZone(node *corev1.Node, holder, owner string) {
	writer, before, recorded := strings.Cut(node.Annotations[ZoneAnnotation], "=")
	if !recorded && g.hasTopology(holder) {
		writer = holder // KubeEdge keeps no record.
	}
	if writer != "" && node.Labels[corev1.LabelTopologyZone] == writer {
		set(&node.Labels, corev1.LabelTopologyZone, before)
	}
	delete(node.Annotations, ZoneAnnotation)
	if g.hasTopology(owner) {
		// A label that was removed by hand does not erase what the zone was.
		set(&node.Annotations, ZoneAnnotation, owner+"="+cmp.Or(node.Labels[corev1.LabelTopologyZone], before))
		set(&node.Labels, corev1.LabelTopologyZone, owner)
	}
}

func (g Groups) hasTopology(group string) bool {
	return g.byName[group] != nil && g.byName[group].Spec.TopologyEnabled
}

// set removes a key that is given no value.
func set(keys *map[string]string, key, value string) {
	if value == "" {
		delete(*keys, key)
	} else {
		*keys = labels.Merge(*keys, labels.Set{key: value})
	}
}

// Differs reports whether two states of a node have other labels or annotations.
func Differs(a, b metav1.Object) bool {
	return !maps.Equal(a.GetLabels(), b.GetLabels()) || !maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// MustLeave reports whether a pod runs on a node for the sake of a group that the node has left.
func MustLeave(pod *corev1.Pod, node *corev1.Node) bool {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !ended && pod.DeletionTimestamp == nil && slices.Contains(Evicting(node), pod.Spec.NodeSelector[v1alpha1.BelongingToLabel])
}
