package overview

import (
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Kind is a kind whose conditions tell how a capability is doing.
type Kind struct {
	schema.GroupVersionKind
	Namespaced bool
	// verdict returns the condition that says what is wrong, nil if all is well, or unreported.
	verdict func([]metav1.Condition) *metav1.Condition
}

// Kinds are those of every capability but the machines.
var Kinds = []Kind{
	{operatorv1.GroupVersion.WithKind("OpenShiftAPIServer"), false, unlessAvailable},
	{meshv1.GroupVersion.WithKind("Mesh"), true, unlessReady},
	{edgev1.EdgeApplicationKind, true, unlessReady},
	{edgev1.NodeGroupKind, false, unlessReady},
	{topologyv1.GroupVersion.WithKind("PatchLibrary"), false, unlessReady},
}

// Resource is one object of those kinds.
type Resource struct {
	standing.Ref
	// Ready is Unknown until a controller has reported on the object's present generation.
	Ready  metav1.ConditionStatus `json:"ready"`
	Reason string                 `json:"reason,omitempty"`
}

var unreported = &metav1.Condition{Status: metav1.ConditionUnknown, Reason: "NotReported"}

func (o *Overview) addResource(object *unstructured.Unstructured) {
	kind := Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.Kind == object.GetKind() })]
	status := jsondoc.Lenient[struct{ Conditions []metav1.Condition }](jsondoc.Encode(object.Object["status"]))
	fault := kind.verdict(status.Conditions)
	if ready := condition.Find(status.Conditions, "Ready"); ready != nil && ready.ObservedGeneration != 0 && ready.ObservedGeneration < object.GetGeneration() {
		fault = unreported
	}

	r := Resource{Ref: standing.Ref{Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}, Ready: metav1.ConditionTrue}
	switch {
	case fault == nil:
	case fault.Status == metav1.ConditionUnknown:
		r.Ready, r.Reason = metav1.ConditionUnknown, fault.Reason
	default:
		r.Ready, r.Reason = metav1.ConditionFalse, fault.Reason
		o.Stuck = append(o.Stuck, Stuck{Ref: r.Ref, Since: fault.LastTransitionTime, Blocker: fault.Reason, Message: fault.Message})
	}
	o.Resources = append(o.Resources, r)
}

func unlessReady(conditions []metav1.Condition) *metav1.Condition {
	switch ready := condition.Find(conditions, "Ready"); {
	case ready == nil:
		return unreported
	case ready.Status == metav1.ConditionTrue:
		return nil
	default:
		return ready
	}
}

// unlessAvailable reads an OpenShift operator's conditions, whichever operator is in charge.
func unlessAvailable(conditions []metav1.Condition) *metav1.Condition {
	find := func(suffix string, status metav1.ConditionStatus) int {
		return slices.IndexFunc(conditions, func(c metav1.Condition) bool { return strings.HasSuffix(c.Type, suffix) && c.Status == status })
	}
	for _, i := range []int{find("Available", metav1.ConditionFalse), find("Degraded", metav1.ConditionTrue)} {
		if i >= 0 {
			return &conditions[i]
		}
	}
	if find("Available", metav1.ConditionTrue) < 0 {
		return unreported
	}
	return nil
}
