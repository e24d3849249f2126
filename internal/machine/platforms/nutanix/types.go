package nutanix

import (
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is the part of a NutanixMachine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID           string                      `json:"providerID,omitempty"`
	VCPUSockets          int32                       `json:"vcpuSockets"`
	VCPUsPerSocket       int32                       `json:"vcpusPerSocket"`
	MemorySize           resource.Quantity           `json:"memorySize"`
	SystemDiskSize       resource.Quantity           `json:"systemDiskSize"`
	Image                identifier                  `json:"image,omitzero"`
	Cluster              identifier                  `json:"cluster,omitzero"`
	Project              identifier                  `json:"project,omitzero"`
	Subnets              []identifier                `json:"subnet,omitempty"`
	AdditionalCategories []machinev1.NutanixCategory `json:"additionalCategories,omitempty"`
	BootType             string                      `json:"bootType,omitempty"`
	GPUs                 []machinev1.NutanixGPU      `json:"gpus,omitempty"`
	DataDisks            []machinev1.NutanixVMDisk   `json:"dataDisks,omitempty"`
	BootstrapRef         corev1.ObjectReference      `json:"bootstrapRef,omitzero"`
}

type identifier struct {
	Type machinev1.NutanixIdentifierType `json:"type"`
	UUID string                          `json:"uuid,omitempty"`
	Name string                          `json:"name,omitempty"`
}

type clusterSpec struct {
	ControlPlaneEndpoint capiv1.APIEndpoint `json:"controlPlaneEndpoint"`
	PrismCentral         prismCentral       `json:"prismCentral"`
	FailureDomains       []failureDomain    `json:"failureDomains,omitempty"`
}

type prismCentral struct {
	Address       string                 `json:"address"`
	Port          int32                  `json:"port"`
	CredentialRef corev1.ObjectReference `json:"credentialRef"`
}

type failureDomain struct {
	Name         string                               `json:"name"`
	Cluster      configv1.NutanixResourceIdentifier   `json:"cluster"`
	Subnets      []configv1.NutanixResourceIdentifier `json:"subnets"`
	ControlPlane bool                                 `json:"controlPlane"`
}
