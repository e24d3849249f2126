package powervs

import (
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is an IBMPowerVSMachine's spec.
type machineSpec struct {
	ProviderID string `json:"providerID,omitempty"`
	// ServiceInstanceID is deprecated, yet the CRD requires it.
	ServiceInstanceID string                         `json:"serviceInstanceID"`
	ServiceInstance   reference                      `json:"serviceInstance,omitzero"`
	Image             reference                      `json:"image,omitzero"`
	ImageRef          corev1.LocalObjectReference    `json:"imageRef,omitzero"`
	Network           reference                      `json:"network"`
	SSHKey            string                         `json:"sshKey,omitempty"`
	SystemType        string                         `json:"systemType,omitempty"`
	ProcessorType     machinev1.PowerVSProcessorType `json:"processorType,omitempty"`
	Processors        intstr.IntOrString             `json:"processors"`
	MemoryGiB         int32                          `json:"memoryGiB,omitempty"`
}

type reference struct {
	ID    string `json:"id,omitempty"`
	Name  string `json:"name,omitempty"`
	RegEx string `json:"regex,omitempty"`
}

type clusterSpec struct {
	ServiceInstanceID    string             `json:"serviceInstanceID"`
	ServiceInstance      reference          `json:"serviceInstance,omitzero"`
	Network              reference          `json:"network,omitzero"`
	Zone                 string             `json:"zone,omitempty"`
	ControlPlaneEndpoint capiv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}
