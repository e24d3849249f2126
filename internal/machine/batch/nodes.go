package batch

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Answerable reports whether a migration answers for a Machine's Node, as both were at its start. Node may be nil.
//
// It does for a healthy Node. It also does for one that has failed since its Machine
// went to Cluster API, so that running again does not pass over what stopped the
// last run. Nothing that went wrong earlier holds up the way back.
func Answerable(m *standing.Standing, node *corev1.Node, to lifecycle.API) bool {
	if node == nil {
		return false
	}
	ready := readiness(node)
	moved := to == lifecycle.ClusterAPI && m.Under(to)
	return ready.Status == corev1.ConditionTrue || moved && !ready.LastTransitionTime.Time.Before(m.SyncedSince())
}

// CheckNode fails if a Machine's Node has gone or is not ready, unless the Machine is going too.
func CheckNode(m *standing.Standing, node *corev1.Node) error {
	switch {
	case m.Deleting:
		return nil
	case node == nil:
		return fmt.Errorf("the Node of %s, which has moved, is gone", m.Ref)
	case readiness(node).Status != corev1.ConditionTrue:
		ready := readiness(node)
		return fmt.Errorf("the Node %s of %s, which has moved, is not ready (%s): %s", node.Name, m.Ref, ready.Reason, ready.Message)
	default:
		return nil
	}
}

func readiness(node *corev1.Node) corev1.NodeCondition {
	conditions := node.Status.Conditions
	if i := slices.IndexFunc(conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }); i >= 0 {
		return conditions[i]
	}
	return corev1.NodeCondition{Reason: "NoStatus", Message: "its kubelet has not reported"}
}
