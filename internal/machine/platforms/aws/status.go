package aws

import (
	"bytes"
	"encoding/json"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

func copyDedicatedHost(s adapter.StatusSync) {
	adapter.Set(s.To, "dedicatedHost", adapter.Get[mapiv1.DedicatedHostStatus](s.From, "dedicatedHost"))
}

func statusToCAPI(s adapter.StatusSync) {
	copyDedicatedHost(s)
	adapter.Set(s.To, "interruptible", isSpot(s.Spec))

	ready := corev1.ConditionUnknown
	if adapter.Get[bool](s.To, "ready") {
		ready = corev1.ConditionTrue
	}
	stored := adapter.Get[[]capiv1.Condition](s.To, "conditions")
	updated := slices.Clone(stored)
	condition.Set(&updated, s.Now, capiv1.Condition{Type: "Ready", Status: ready}, capiv1.Condition{Type: "InstanceReady", Status: ready})
	if !slices.Equal(updated, stored) {
		adapter.Set(s.To, "conditions", updated)
	}
}

// isSpot runs on every pass, so it decodes only a spec that may be one.
func isSpot(spec json.RawMessage) bool {
	return bytes.Contains(spec, []byte("spotMarketOptions")) && jsondoc.Lenient[machineSpec](spec).SpotMarketOptions != nil
}

// statusToMAPI takes an instance that exists to have been created, whether or not it runs.
func statusToMAPI(s adapter.StatusSync) {
	copyDedicatedHost(s)
	creation := metav1.Condition{Type: string(mapiv1.MachineCreation)}
	switch failure := adapter.Get[string](s.From, "failureMessage"); {
	case adapter.Get[string](s.To, "instanceId") != "" || adapter.Get[string](s.To, "instanceState") != "":
		creation.Status, creation.Reason, creation.Message = metav1.ConditionTrue, mapiv1.MachineCreationSucceededConditionReason, "Machine successfully created"
	case failure != "":
		creation.Status, creation.Reason, creation.Message = metav1.ConditionFalse, mapiv1.MachineCreationFailedConditionReason, failure
	default:
		return
	}
	if conditions := adapter.Get[[]metav1.Condition](s.To, "conditions"); condition.Status(conditions, creation.Type) != creation.Status {
		condition.Set(&conditions, s.Now, creation)
		adapter.Set(s.To, "conditions", conditions)
	}
}
