package azure

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineSpec is the part of an AzureMachine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID             string            `json:"providerID,omitempty"`
	VMSize                 string            `json:"vmSize"`
	Image                  image             `json:"image,omitzero"`
	Identity               string            `json:"identity,omitempty"`
	UserAssignedIdentities []userIdentity    `json:"userAssignedIdentities,omitempty"`
	OSDisk                 osDisk            `json:"osDisk"`
	DataDisks              []dataDisk        `json:"dataDisks,omitempty"`
	SSHPublicKey           string            `json:"sshPublicKey,omitempty"`
	AdditionalTags         map[string]string `json:"additionalTags,omitempty"`
	AdditionalCapabilities struct {
		UltraSSDEnabled *bool `json:"ultraSSDEnabled,omitempty"`
	} `json:"additionalCapabilities,omitzero"`
	AllocatePublicIP bool `json:"allocatePublicIP,omitempty"`
	Diagnostics      struct {
		Boot bootDiagnostics `json:"boot,omitzero"`
	} `json:"diagnostics,omitzero"`
	SpotVMOptions              *spotOptions       `json:"spotVMOptions,omitempty"`
	SecurityProfile            securityProfile    `json:"securityProfile,omitzero"`
	NetworkInterfaces          []networkInterface `json:"networkInterfaces,omitempty"`
	DisableExtensionOperations *bool              `json:"disableExtensionOperations,omitempty"`
	CapacityReservationGroupID string             `json:"capacityReservationGroupID,omitempty"`

	// These are deprecated, and only read.
	FailureDomain         string `json:"failureDomain,omitempty"`
	SubnetName            string `json:"subnetName,omitempty"`
	AcceleratedNetworking *bool  `json:"acceleratedNetworking,omitempty"`
}

type image struct {
	ID          string           `json:"id,omitempty"`
	Marketplace marketplaceImage `json:"marketplace,omitzero"`
}

type marketplaceImage struct {
	Publisher       string `json:"publisher"`
	Offer           string `json:"offer"`
	SKU             string `json:"sku"`
	Version         string `json:"version"`
	ThirdPartyImage bool   `json:"thirdPartyImage"`
}

type userIdentity struct {
	ProviderID string `json:"providerID"`
}

type osDisk struct {
	OSType           string      `json:"osType"`
	DiskSizeGB       int32       `json:"diskSizeGB,omitempty"`
	CachingType      string      `json:"cachingType,omitempty"`
	ManagedDisk      managedDisk `json:"managedDisk,omitzero"`
	DiffDiskSettings struct {
		Option string `json:"option,omitempty"`
	} `json:"diffDiskSettings,omitzero"`
}

type dataDisk struct {
	NameSuffix  string      `json:"nameSuffix"`
	DiskSizeGB  int32       `json:"diskSizeGB"`
	Lun         *int32      `json:"lun,omitempty"`
	CachingType string      `json:"cachingType,omitempty"`
	ManagedDisk managedDisk `json:"managedDisk,omitzero"`
}

type managedDisk struct {
	StorageAccountType string                             `json:"storageAccountType,omitempty"`
	DiskEncryptionSet  mapiv1.DiskEncryptionSetParameters `json:"diskEncryptionSet,omitzero"`
	SecurityProfile    diskSecurity                       `json:"securityProfile,omitzero"`
}

type diskSecurity struct {
	DiskEncryptionSet      mapiv1.DiskEncryptionSetParameters `json:"diskEncryptionSet,omitzero"`
	SecurityEncryptionType mapiv1.SecurityEncryptionTypes     `json:"securityEncryptionType,omitempty"`
}

type bootDiagnostics struct {
	StorageAccountType string                                      `json:"storageAccountType"`
	UserManaged        *mapiv1.AzureCustomerManagedBootDiagnostics `json:"userManaged,omitempty"`
}

type spotOptions struct {
	MaxPrice       *resource.Quantity `json:"maxPrice,omitempty"`
	EvictionPolicy string             `json:"evictionPolicy,omitempty"`
}

type securityProfile struct {
	EncryptionAtHost *bool                `json:"encryptionAtHost,omitempty"`
	SecurityType     mapiv1.SecurityTypes `json:"securityType,omitempty"`
	UEFISettings     *uefiSettings        `json:"uefiSettings,omitempty"`
}

type uefiSettings struct {
	SecureBootEnabled bool `json:"secureBootEnabled"`
	VTPMEnabled       bool `json:"vTpmEnabled"`
}

type networkInterface struct {
	SubnetName            string `json:"subnetName,omitempty"`
	PrivateIPConfigs      int    `json:"privateIPConfigs,omitempty"`
	AcceleratedNetworking *bool  `json:"acceleratedNetworking,omitempty"`
}

type clusterSpec struct {
	SubscriptionID       string                 `json:"subscriptionID,omitempty"`
	Location             string                 `json:"location,omitempty"`
	ResourceGroup        string                 `json:"resourceGroup,omitempty"`
	AzureEnvironment     string                 `json:"azureEnvironment,omitempty"`
	IdentityRef          corev1.ObjectReference `json:"identityRef,omitzero"`
	ControlPlaneEndpoint capiv1.APIEndpoint     `json:"controlPlaneEndpoint,omitzero"`
	NetworkSpec          struct {
		Vnet           vnet         `json:"vnet,omitzero"`
		NodeOutboundLB loadBalancer `json:"nodeOutboundLB,omitzero"`
	} `json:"networkSpec,omitzero"`
}

type vnet struct {
	ID            string `json:"id,omitempty"`
	Name          string `json:"name,omitempty"`
	ResourceGroup string `json:"resourceGroup,omitempty"`
}

type loadBalancer struct {
	Name        string                      `json:"name,omitempty"`
	BackendPool corev1.LocalObjectReference `json:"backendPool,omitzero"`
}

type identitySpec struct {
	Type              string                 `json:"type"`
	ClientID          string                 `json:"clientID"`
	TenantID          string                 `json:"tenantID"`
	ClientSecret      corev1.SecretReference `json:"clientSecret,omitzero"`
	AllowedNamespaces struct {
		List []string `json:"list,omitempty"`
	} `json:"allowedNamespaces,omitzero"`
}
