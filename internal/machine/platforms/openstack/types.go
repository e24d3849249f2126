package openstack

import (
	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is the part of an OpenStackMachine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID string `json:"providerID,omitempty"`
	Flavor     string `json:"flavor,omitempty"`
	Image      struct {
		Filter filter `json:"filter,omitzero"`
	} `json:"image,omitzero"`
	SSHKeyName             string         `json:"sshKeyName,omitempty"`
	Ports                  []port         `json:"ports,omitempty"`
	SecurityGroups         []selector     `json:"securityGroups,omitempty"`
	Trunk                  bool           `json:"trunk,omitempty"`
	Tags                   []string       `json:"tags,omitempty"`
	ServerMetadata         []metadataItem `json:"serverMetadata,omitempty"`
	ConfigDrive            bool           `json:"configDrive,omitempty"`
	RootVolume             rootVolume     `json:"rootVolume,omitzero"`
	AdditionalBlockDevices []blockDevice  `json:"additionalBlockDevices,omitempty"`
	ServerGroup            *selector      `json:"serverGroup,omitempty"`
	IdentityRef            identityRef    `json:"identityRef,omitzero"`
}

// selector finds a network, subnet, security group or server group.
type selector struct {
	ID     string `json:"id,omitempty"`
	Filter filter `json:"filter,omitzero"`
}

// filter has a subnet's fields, of which the other kinds take a part.
type filter struct {
	Name            string  `json:"name,omitempty"`
	Description     string  `json:"description,omitempty"`
	ProjectID       string  `json:"projectID,omitempty"`
	IPVersion       int     `json:"ipVersion,omitempty"`
	GatewayIP       string  `json:"gatewayIP,omitempty"`
	CIDR            string  `json:"cidr,omitempty"`
	IPv6AddressMode string  `json:"ipv6AddressMode,omitempty"`
	IPv6RAMode      string  `json:"ipv6RAMode,omitempty"`
	Tags            tagList `json:"tags,omitempty"`
	TagsAny         tagList `json:"tagsAny,omitempty"`
	NotTags         tagList `json:"notTags,omitempty"`
	NotTagsAny      tagList `json:"notTagsAny,omitempty"`
}

type port struct {
	Network             *selector                  `json:"network,omitempty"`
	NameSuffix          string                     `json:"nameSuffix,omitempty"`
	Description         string                     `json:"description,omitempty"`
	FixedIPs            []fixedIP                  `json:"fixedIPs,omitempty"`
	SecurityGroups      []selector                 `json:"securityGroups,omitempty"`
	Tags                []string                   `json:"tags,omitempty"`
	Trunk               *bool                      `json:"trunk,omitempty"`
	AdminStateUp        *bool                      `json:"adminStateUp,omitempty"`
	MACAddress          string                     `json:"macAddress,omitempty"`
	AllowedAddressPairs []mapiv1alpha1.AddressPair `json:"allowedAddressPairs,omitempty"`
	VNICType            string                     `json:"vnicType,omitempty"`
	Profile             profile                    `json:"profile,omitzero"`
	DisablePortSecurity *bool                      `json:"disablePortSecurity,omitempty"`
}

type fixedIP struct {
	Subnet    *selector `json:"subnet,omitempty"`
	IPAddress string    `json:"ipAddress,omitempty"`
}

type profile struct {
	OVSHWOffload bool `json:"ovsHWOffload,omitempty"`
	TrustedVF    bool `json:"trustedVF,omitempty"`
}

type metadataItem struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type rootVolume struct {
	SizeGiB int `json:"sizeGiB"`
	volume
}

type volume struct {
	Type             string     `json:"type,omitempty"`
	AvailabilityZone volumeZone `json:"availabilityZone,omitzero"`
}

type volumeZone struct {
	From string `json:"from,omitempty"`
	Name string `json:"name,omitempty"`
}

type blockDevice struct {
	Name    string `json:"name"`
	SizeGiB int    `json:"sizeGiB"`
	Storage struct {
		Type   mapiv1alpha1.BlockDeviceType `json:"type"`
		Volume volume                       `json:"volume,omitzero"`
	} `json:"storage,omitzero"`
}

type identityRef struct {
	Type      string `json:"type,omitempty"`
	Name      string `json:"name"`
	CloudName string `json:"cloudName"`
}

type clusterSpec struct {
	ControlPlaneEndpoint       capiv1.APIEndpoint `json:"controlPlaneEndpoint"`
	DisableAPIServerFloatingIP bool               `json:"disableAPIServerFloatingIP,omitempty"`
	DisableExternalNetwork     bool               `json:"disableExternalNetwork,omitempty"`
	IdentityRef                identityRef        `json:"identityRef"`
	Network                    *selector          `json:"network,omitempty"`
	Subnets                    []selector         `json:"subnets,omitempty"`
	Tags                       []string           `json:"tags,omitempty"`
}

// carriedCluster takes the Infrastructure's addresses through an offline conversion.
type carriedCluster struct {
	VirtualIPs []mapiv1alpha1.AddressPair `json:"virtualIPs,omitempty"`
}
