package aws

import (
	"encoding/json"

	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is AWSMachine.spec. A template's name is a hash of this type's
// JSON, so the order of the fields and what omitempty leaves out are fixed.
type machineSpec struct {
	ProviderID               string            `json:"providerID,omitempty"`
	InstanceID               string            `json:"instanceID,omitempty"`
	InstanceMetadataOptions  metadataOptions   `json:"instanceMetadataOptions"`
	AMI                      ami               `json:"ami"`
	InstanceType             string            `json:"instanceType"`
	CPUOptions               cpuOptions        `json:"cpuOptions,omitzero"`
	AdditionalTags           map[string]string `json:"additionalTags,omitempty"`
	IAMInstanceProfile       string            `json:"iamInstanceProfile,omitempty"`
	PublicIP                 *bool             `json:"publicIP,omitempty"`
	AdditionalSecurityGroups []reference       `json:"additionalSecurityGroups,omitempty"`
	Subnet                   reference         `json:"subnet"`
	SSHKeyName               *string           `json:"sshKeyName,omitempty"`
	RootVolume               *volume           `json:"rootVolume,omitempty"`
	NonRootVolumes           []volume          `json:"nonRootVolumes,omitempty"`
	NetworkInterfaceType     string            `json:"networkInterfaceType,omitempty"`
	AssignPrimaryIPv6        string            `json:"assignPrimaryIPv6,omitempty"`
	CloudInit                cloudInit         `json:"cloudInit"`
	Ignition                 ignition          `json:"ignition"`
	SpotMarketOptions        *spotOptions      `json:"spotMarketOptions,omitempty"`
	PlacementGroupName       string            `json:"placementGroupName,omitempty"`
	PlacementGroupPartition  int64             `json:"placementGroupPartition,omitempty"`
	Tenancy                  string            `json:"tenancy,omitempty"`
	PrivateDNSName           privateDNSName    `json:"privateDnsName,omitzero"`
	CapacityReservationID    string            `json:"capacityReservationId,omitempty"`
	MarketType               string            `json:"marketType,omitempty"`
	HostID                   string            `json:"hostID,omitempty"`
	HostAffinity             string            `json:"hostAffinity,omitempty"`
	DynamicHostAllocation    *hostAllocation   `json:"dynamicHostAllocation,omitempty"`

	// The Machine API has none of these. A mirror that has one differs from its source.
	ImageLookupFormat             string            `json:"imageLookupFormat,omitempty"`
	ImageLookupOrg                string            `json:"imageLookupOrg,omitempty"`
	ImageLookupBaseOS             string            `json:"imageLookupBaseOS,omitempty"`
	SecurityGroupOverrides        map[string]string `json:"securityGroupOverrides,omitempty"`
	NetworkInterfaces             []string          `json:"networkInterfaces,omitempty"`
	UncompressedUserData          bool              `json:"uncompressedUserData,omitempty"`
	ElasticIPPool                 json.RawMessage   `json:"elasticIpPool,omitempty"`
	CapacityReservationPreference string            `json:"capacityReservationPreference,omitempty"`
}

type metadataOptions struct {
	HTTPEndpoint            string `json:"httpEndpoint,omitempty"`
	HTTPProtocolIPv6        string `json:"httpProtocolIpv6,omitempty"`
	HTTPPutResponseHopLimit int64  `json:"httpPutResponseHopLimit,omitempty"`
	HTTPTokens              string `json:"httpTokens,omitempty"`
	InstanceMetadataTags    string `json:"instanceMetadataTags,omitempty"`
}

type ami struct {
	ID            string `json:"id,omitempty"`
	EKSLookupType string `json:"eksLookupType,omitempty"`
}

type cpuOptions struct {
	ConfidentialCompute  string `json:"confidentialCompute,omitempty"`
	NestedVirtualization string `json:"nestedVirtualization,omitempty"`
}

type reference struct {
	ID      string   `json:"id,omitempty"`
	Filters []filter `json:"filters,omitempty"`
}

type filter struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

type volume struct {
	DeviceName    string `json:"deviceName,omitempty"`
	Size          int64  `json:"size"`
	Type          string `json:"type,omitempty"`
	IOPS          int64  `json:"iops,omitempty"`
	Throughput    int64  `json:"throughput,omitempty"`
	Encrypted     *bool  `json:"encrypted,omitempty"`
	EncryptionKey string `json:"encryptionKey,omitempty"`
}

type cloudInit struct {
	InsecureSkipSecretsManager bool   `json:"insecureSkipSecretsManager,omitempty"`
	SecretCount                int32  `json:"secretCount,omitempty"`
	SecretPrefix               string `json:"secretPrefix,omitempty"`
	SecureSecretsBackend       string `json:"secureSecretsBackend,omitempty"`
}

type ignition struct {
	Version     string          `json:"version,omitempty"`
	StorageType string          `json:"storageType,omitempty"`
	Proxy       json.RawMessage `json:"proxy,omitempty"`
	TLS         json.RawMessage `json:"tls,omitempty"`
}

type spotOptions struct {
	MaxPrice *string `json:"maxPrice,omitempty"`
}

type privateDNSName struct {
	AAAARecord   bool   `json:"enableResourceNameDnsAAAARecord,omitempty"`
	ARecord      bool   `json:"enableResourceNameDnsARecord,omitempty"`
	HostnameType string `json:"hostnameType,omitempty"`
}

type hostAllocation struct {
	Tags map[string]string `json:"tags,omitempty"`
}

// clusterSpec is the part of AWSCluster.spec that concerns machines.
type clusterSpec struct {
	Region                string             `json:"region,omitempty"`
	ControlPlaneEndpoint  capiv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
	IdentityRef           identityRef        `json:"identityRef,omitzero"`
	LoadBalancer          loadBalancer       `json:"controlPlaneLoadBalancer,omitzero"`
	SecondaryLoadBalancer loadBalancer       `json:"secondaryControlPlaneLoadBalancer,omitzero"`
	Network               network            `json:"network,omitzero"`
}

type identityRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type loadBalancer struct {
	Name   string `json:"name,omitempty"`
	Scheme string `json:"scheme,omitempty"`
	Type   string `json:"loadBalancerType,omitempty"`
}

type network struct {
	VPC struct {
		IPv6 *struct{} `json:"ipv6,omitempty"`
	} `json:"vpc"`
}
