package vsphere

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is the part of a VSphereMachine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID   string           `json:"providerID,omitempty"`
	Template     string           `json:"template"`
	CloneMode    mapiv1.CloneMode `json:"cloneMode,omitempty"`
	Snapshot     string           `json:"snapshot,omitempty"`
	Server       string           `json:"server,omitempty"`
	Datacenter   string           `json:"datacenter,omitempty"`
	Folder       string           `json:"folder,omitempty"`
	Datastore    string           `json:"datastore,omitempty"`
	ResourcePool string           `json:"resourcePool,omitempty"`
	Network      struct {
		Devices []device `json:"devices,omitempty"`
	} `json:"network,omitzero"`
	NumCPUs           int32                `json:"numCPUs,omitempty"`
	NumCoresPerSocket int32                `json:"numCoresPerSocket,omitempty"`
	MemoryMiB         int64                `json:"memoryMiB,omitempty"`
	DiskGiB           int32                `json:"diskGiB,omitempty"`
	DataDisks         []mapiv1.VSphereDisk `json:"dataDisks,omitempty"`
	TagIDs            []string             `json:"tagIDs,omitempty"`
	CustomVMXKeys     map[string]string    `json:"customVMXKeys,omitempty"`
	PowerOffMode      string               `json:"powerOffMode,omitempty"`
}

type device struct {
	NetworkName        string    `json:"networkName"`
	DHCP4              bool      `json:"dhcp4,omitempty"`
	Gateway4           string    `json:"gateway4,omitempty"`
	Gateway6           string    `json:"gateway6,omitempty"`
	IPAddrs            []string  `json:"ipAddrs,omitempty"`
	Nameservers        []string  `json:"nameservers,omitempty"`
	AddressesFromPools []poolRef `json:"addressesFromPools,omitempty"`
}

type poolRef struct {
	APIGroup string `json:"apiGroup,omitempty"`
	Kind     string `json:"kind"`
	Name     string `json:"name"`
}

type clusterSpec struct {
	Server               string             `json:"server,omitempty"`
	IdentityRef          identityRef        `json:"identityRef,omitzero"`
	ControlPlaneEndpoint capiv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}

type identityRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}
