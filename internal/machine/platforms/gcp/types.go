package gcp

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is the part of a GCPMachine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID             string                           `json:"providerID,omitempty"`
	InstanceType           string                           `json:"instanceType"`
	Subnet                 string                           `json:"subnet,omitempty"`
	PublicIP               bool                             `json:"publicIP,omitempty"`
	IPForwarding           string                           `json:"ipForwarding,omitempty"`
	Image                  string                           `json:"image,omitempty"`
	ImageFamily            string                           `json:"imageFamily,omitempty"`
	RootDeviceSize         int64                            `json:"rootDeviceSize,omitempty"`
	RootDeviceType         string                           `json:"rootDeviceType,omitempty"`
	RootDiskEncryptionKey  encryptionKey                    `json:"rootDiskEncryptionKey,omitzero"`
	AdditionalDisks        []disk                           `json:"additionalDisks,omitempty"`
	AdditionalLabels       map[string]string                `json:"additionalLabels,omitempty"`
	AdditionalMetadata     []metadataItem                   `json:"additionalMetadata,omitempty"`
	AdditionalNetworkTags  []string                         `json:"additionalNetworkTags,omitempty"`
	ResourceManagerTags    []mapiv1.ResourceManagerTag      `json:"resourceManagerTags,omitempty"`
	ServiceAccount         *serviceAccount                  `json:"serviceAccounts,omitempty"`
	GuestAccelerators      []mapiv1.GCPGPUConfig            `json:"guestAccelerators,omitempty"`
	Preemptible            bool                             `json:"preemptible,omitempty"`
	ProvisioningModel      mapiv1.GCPProvisioningModelType  `json:"provisioningModel,omitempty"`
	OnHostMaintenance      mapiv1.GCPHostMaintenanceType    `json:"onHostMaintenance,omitempty"`
	ConfidentialCompute    mapiv1.ConfidentialComputePolicy `json:"confidentialCompute,omitempty"`
	ShieldedInstanceConfig mapiv1.GCPShieldedInstanceConfig `json:"shieldedInstanceConfig,omitzero"`
}

type disk struct {
	DeviceType    string        `json:"deviceType,omitempty"`
	Size          int64         `json:"size,omitempty"`
	EncryptionKey encryptionKey `json:"encryptionKey,omitzero"`
}

type encryptionKey struct {
	KeyType              string `json:"keyType"`
	KMSKeyServiceAccount string `json:"kmsKeyServiceAccount,omitempty"`
	ManagedKey           struct {
		KMSKeyName string `json:"kmsKeyName,omitempty"`
	} `json:"managedKey,omitzero"`
}

type metadataItem struct {
	Key   string  `json:"key"`
	Value *string `json:"value,omitempty"`
}

type serviceAccount struct {
	Email  string   `json:"email,omitempty"`
	Scopes []string `json:"scopes,omitempty"`
}

type clusterSpec struct {
	Project              string             `json:"project,omitempty"`
	Region               string             `json:"region,omitempty"`
	Network              network            `json:"network,omitzero"`
	ControlPlaneEndpoint capiv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}

type network struct {
	Name        string `json:"name,omitempty"`
	HostProject string `json:"hostProject,omitempty"`
}
