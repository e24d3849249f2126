// Package condition marks conditions in memory, in each of the shapes that
// Keelson's APIs use. A transition time moves only when the status does, and
// other writers' conditions are left as they are.
package condition

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Condition is any of the shapes.
type Condition interface {
	metav1.Condition | mapiv1.Condition | capiv1.Condition | configv1.ClusterOperatorStatusCondition | operatorv1.OperatorCondition
}

func parts[C Condition](c *C) (conditionType, status string, since *metav1.Time) {
	switch c := any(c).(type) {
	case *metav1.Condition:
		return c.Type, string(c.Status), &c.LastTransitionTime
	case *mapiv1.Condition:
		return string(c.Type), string(c.Status), &c.LastTransitionTime
	case *capiv1.Condition:
		return string(c.Type), string(c.Status), &c.LastTransitionTime
	case *configv1.ClusterOperatorStatusCondition:
		return string(c.Type), string(c.Status), &c.LastTransitionTime
	case *operatorv1.OperatorCondition:
		return c.Type, string(c.Status), &c.LastTransitionTime
	}
	panic("the Condition constraint has a shape that parts lacks")
}

// Find returns the condition of a type, or nil.
func Find[C Condition, T ~string](list []C, conditionType T) *C {
	for i := range list {
		if found, _, _ := parts(&list[i]); found == string(conditionType) {
			return &list[i]
		}
	}
	return nil
}

// Status returns the status of the condition of a type, or "" if there is none.
func Status[C Condition, T ~string](list []C, conditionType T) metav1.ConditionStatus {
	found := Find(list, conditionType)
	if found == nil {
		return ""
	}
	_, status, _ := parts(found)
	return metav1.ConditionStatus(status)
}

// Set adds or replaces conditions.
func Set[C Condition](list *[]C, now metav1.Time, conditions ...C) {
	for i := range conditions {
		conditionType, status, since := parts(&conditions[i])
		*since = now
		old := Find(*list, conditionType)
		if old == nil {
			*list = append(*list, conditions[i])
			continue
		}
		if _, oldStatus, oldSince := parts(old); oldStatus == status {
			*since = *oldSince
		}
		*old = conditions[i]
	}
}

// Remove drops the condition of a type.
func Remove[C Condition, T ~string](list *[]C, conditionType T) {
	*list = slices.DeleteFunc(*list, func(c C) bool {
		found, _, _ := parts(&c)
		return found == string(conditionType)
	})
}

// Of turns a truth into a condition status.
func Of[S ~string](holds bool) S {
	if holds {
		return "True"
	}
	return "False"
}

// MaxMessage is the longest message that Keelson gives a condition.
const MaxMessage = 4096

// New returns a condition whose message is safe to store and to print, whatever users' text it quotes.
func New(conditionType string, holds bool, reason, message string) metav1.Condition {
	return metav1.Condition{
		Type: conditionType, Status: Of[metav1.ConditionStatus](holds), Reason: reason, Message: finding.Shorten(finding.Printable(message), MaxMessage),
	}
}
