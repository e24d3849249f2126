package aws

import (
	"encoding/json"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

// instanceSpec is what a status needs of machineSpec.
type instanceSpec struct {
	InstanceID        string       `json:"instanceID"`
	SpotMarketOptions *spotOptions `json:"spotMarketOptions"`
}

// InfraStatus implements machine.Platform.
func (Platform) InfraStatus(from *mapiv1.Machine, stored infra.Body, now metav1.Time) json.RawMessage {
	source := jsondoc.Lenient[mapiv1.AWSMachineProviderStatus](adapter.Value(from.Status.ProviderStatus).Raw)
	return jsondoc.Edit(stored.Status, func(status *machineStatus) {
		status.InstanceState = adapter.Value(source.InstanceState)
		status.Ready = status.InstanceState == "running"
		status.Interruptible = jsondoc.Lenient[instanceSpec](stored.Spec).SpotMarketOptions != nil
		status.Addresses = machine.AddressesToCAPI(from.Status.Addresses)
		status.DedicatedHost.ID = adapter.Value(source.DedicatedHost).ID

		ready := corev1.ConditionUnknown
		if status.Ready {
			ready = corev1.ConditionTrue
		}
		condition.Set(&status.Conditions, now, capiv1.Condition{Type: "Ready", Status: ready}, capiv1.Condition{Type: "InstanceReady", Status: ready})
	})
}

// ProviderStatus implements machine.Platform. An instance that exists was created, whether or not it runs.
func (Platform) ProviderStatus(from infra.Body, stored json.RawMessage, now metav1.Time) json.RawMessage {
	source := jsondoc.Lenient[machineStatus](from.Status)
	return jsondoc.Edit(stored, func(status *mapiv1.AWSMachineProviderStatus) {
		status.InstanceID = machine.NilIfZero(jsondoc.Lenient[instanceSpec](from.Spec).InstanceID)
		status.InstanceState = machine.NilIfZero(source.InstanceState)
		status.DedicatedHost = machine.NilIfZero(mapiv1.DedicatedHostStatus(source.DedicatedHost))

		creation := metav1.Condition{Type: string(mapiv1.MachineCreation)}
		switch {
		case status.InstanceID != nil || status.InstanceState != nil:
			creation.Status, creation.Reason, creation.Message = metav1.ConditionTrue, mapiv1.MachineCreationSucceededConditionReason, "Machine successfully created"
		case source.FailureMessage != "":
			creation.Status, creation.Reason, creation.Message = metav1.ConditionFalse, mapiv1.MachineCreationFailedConditionReason, source.FailureMessage
		default:
			return
		}
		if condition.Status(status.Conditions, creation.Type) != creation.Status {
			condition.Set(&status.Conditions, now, creation)
		}
	})
}

// InstanceState implements machine.Platform.
func (Platform) InstanceState(from infra.Body) string {
	return jsondoc.Lenient[struct {
		InstanceState string `json:"instanceState"`
	}](from.Status).InstanceState
}
