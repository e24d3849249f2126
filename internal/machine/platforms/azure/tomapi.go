package azure

import (
	"cmp"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

func toMAPI(spec *machineSpec, b *adapter.Back) mapiv1.AzureMachineProviderSpec {
	at, known := b.At, knownCluster(b.Cluster, b.ProviderID)
	b.RequireOwnName()
	spec.checkCAPIOnly(b)
	nic := adapter.First(spec.NetworkInterfaces, at.Child("networkInterfaces"))
	config := mapiv1.AzureMachineProviderSpec{
		Location:                   known.Location,
		ResourceGroup:              known.ResourceGroup,
		Vnet:                       known.NetworkSpec.Vnet.Name,
		NetworkResourceGroup:       known.NetworkSpec.Vnet.ResourceGroup,
		PublicLoadBalancer:         known.NetworkSpec.NodeOutboundLB.Name,
		Zone:                       cmp.Or(b.FailureDomain, spec.FailureDomain),
		VMSize:                     adapter.Required(spec.VMSize, at.Child("vmSize")),
		Image:                      imageToMAPI(spec.Image, known.SubscriptionID, b),
		OSDisk:                     osDiskToMAPI(spec.OSDisk, at.Child("osDisk")),
		DataDisks:                  adapter.Each(spec.DataDisks, at.Child("dataDisks"), dataDiskToMAPI),
		SSHPublicKey:               spec.SSHPublicKey,
		PublicIP:                   spec.AllocatePublicIP,
		Tags:                       adapter.UnmarkOwned(spec.AdditionalTags, ownerTagPrefix+b.Cluster.Name),
		Subnet:                     adapter.Required(nic.SubnetName, at.Child("networkInterfaces").Index(0).Child("subnetName")),
		AcceleratedNetworking:      adapter.Value(nic.AcceleratedNetworking),
		ManagedIdentity:            spec.identityToMAPI(&known, at),
		SecurityProfile:            securityToMAPI(spec.SecurityProfile, at.Child("securityProfile")),
		CapacityReservationGroupID: spec.CapacityReservationGroupID,
	}
	if boot := spec.Diagnostics.Boot; boot.StorageAccountType != disabled {
		kind := diagnosticTypes.ToMAPI(boot.StorageAccountType, at.Child("diagnostics.boot.storageAccountType"))
		config.Diagnostics.Boot = &mapiv1.AzureBootDiagnostics{StorageAccountType: mapiv1.AzureBootDiagnosticsStorageAccountType(kind), CustomerManaged: boot.UserManaged}
	} else {
		adapter.Inexpressible(boot.UserManaged != nil, at.Child("diagnostics.boot.userManaged"))
	}
	if ultra := spec.AdditionalCapabilities.UltraSSDEnabled; ultra != nil {
		config.UltraSSDCapability = state[mapiv1.AzureUltraSSDCapabilityState](*ultra)
	}
	if spot := spec.SpotVMOptions; spot != nil {
		adapter.OneOf(spot.EvictionPolicy, at.Child("spotVMOptions.evictionPolicy"), evictDelete)
		config.SpotVMOptions = &mapiv1.SpotVMOptions{MaxPrice: spot.MaxPrice}
	}
	b.InstanceType, b.Region, b.Zone = config.VMSize, config.Location, config.Zone
	return config
}

func (s *machineSpec) checkCAPIOnly(b *adapter.Back) {
	nic, atNIC := s.NetworkInterfaces[0], b.At.Child("networkInterfaces").Index(0)
	adapter.Inexpressible(nic.PrivateIPConfigs > 1, atNIC.Child("privateIPConfigs"))
	if s.SubnetName != "" || s.AcceleratedNetworking != nil {
		b.At.Child("networkInterfaces").Refuse(finding.InvalidValue, "subnetName or acceleratedNetworking is given beside this", "keep only networkInterfaces")
	}
	if nic.AcceleratedNetworking == nil {
		b.Loses(atNIC.Child("acceleratedNetworking"), "Cluster API goes by the VM size, and the Machine API leaves this off", "set it")
	}
	if !adapter.Value(s.DisableExtensionOperations) {
		b.At.Child("disableExtensionOperations").Warn(finding.DroppedField, "the Machine API installs no bootstrap extension", "set it to true")
	}
	if s.FailureDomain != "" && b.FailureDomain != "" && s.FailureDomain != b.FailureDomain {
		b.At.Child("failureDomain").Warn(finding.DroppedField, "the Machine's failureDomain overrides this", "remove it")
	}
}

func (s *machineSpec) identityToMAPI(known *clusterSpec, at finding.Field) string {
	adapter.OneOf(s.Identity, at.Child("identity"), none, userAssigned)
	at = at.Child("userAssignedIdentities")
	id := strings.TrimPrefix(adapter.First(s.UserAssignedIdentities, at).ProviderID, idScheme)
	if (s.Identity == userAssigned) != (subscriptionOf(id) != "") {
		at.Refuse(finding.InvalidValue, "identity UserAssigned and one identity's resource ID go together", "set both or neither")
	}
	return strings.TrimPrefix(id, "/subscriptions/"+known.SubscriptionID+known.identities())
}

func imageToMAPI(from image, subscription string, b *adapter.Back) mapiv1.Image {
	listed, at := from.Marketplace, b.At.Child("image")
	switch owner := subscriptionOf(from.ID); {
	case (from.ID == "") == (listed == marketplaceImage{}):
		at.Refuse(finding.InvalidValue, "the Machine API needs either an id or a marketplace image", "set one")
	case from.ID == "":
		converted := mapiv1.Image{Publisher: listed.Publisher, Offer: listed.Offer, SKU: listed.SKU, Version: listed.Version}
		if listed.ThirdPartyImage {
			converted.Type = mapiv1.AzureImageTypeMarketplaceWithPlan
		}
		return converted
	case owner == "" || subscription != "" && !strings.EqualFold(owner, subscription):
		at.Child("id").Refuse(finding.UnsupportedField, "the Machine API finds images only in the cluster's own subscription", "copy the image there")
	case subscription == "":
		b.Loses(at.Child("id"), "the Machine API looks in the cluster's own subscription, which is not known", "set --"+subscriptionFlag)
	}
	return mapiv1.Image{ResourceID: subscriptionPrefix.ReplaceAllString(from.ID, "")}
}

func osDiskToMAPI(from osDisk, at finding.Field) mapiv1.OSDisk {
	managed := from.ManagedDisk
	return mapiv1.OSDisk{
		OSType: from.OSType, DiskSizeGB: adapter.Required(from.DiskSizeGB, at.Child("diskSizeGB")), CachingType: from.CachingType,
		DiskSettings: mapiv1.DiskSettings{EphemeralStorageLocation: from.DiffDiskSettings.Option},
		ManagedDisk: mapiv1.OSDiskManagedDiskParameters{
			StorageAccountType: managed.StorageAccountType, DiskEncryptionSet: machine.NilIfZero(managed.DiskEncryptionSet), SecurityProfile: mapiv1.VMDiskSecurityProfile(managed.SecurityProfile),
		},
	}
}

func dataDiskToMAPI(from dataDisk, _ finding.Field) mapiv1.DataDisk {
	return mapiv1.DataDisk{
		NameSuffix: from.NameSuffix, DiskSizeGB: from.DiskSizeGB, Lun: *from.Lun,
		CachingType: mapiv1.CachingTypeOption(from.CachingType), DeletionPolicy: mapiv1.DiskDeletionPolicyTypeDelete,
		ManagedDisk: mapiv1.DataDiskManagedDiskParameters{
			StorageAccountType: mapiv1.StorageAccountType(from.ManagedDisk.StorageAccountType), DiskEncryptionSet: machine.NilIfZero(from.ManagedDisk.DiskEncryptionSet),
		},
	}
}

func securityToMAPI(from securityProfile, at finding.Field) *mapiv1.SecurityProfile {
	settings := mapiv1.SecuritySettings{SecurityType: from.SecurityType}
	if from.UEFISettings != nil {
		uefi := mapiv1.UEFISettings{
			SecureBoot:                       state[mapiv1.SecureBootPolicy](from.UEFISettings.SecureBootEnabled),
			VirtualizedTrustedPlatformModule: state[mapiv1.VirtualizedTrustedPlatformModulePolicy](from.UEFISettings.VTPMEnabled),
		}
		if adapter.Required(from.SecurityType, at.Child("securityType")) == mapiv1.SecurityTypesConfidentialVM {
			settings.ConfidentialVM = &mapiv1.ConfidentialVM{UEFISettings: uefi}
		} else {
			settings.TrustedLaunch = &mapiv1.TrustedLaunch{UEFISettings: uefi}
		}
	}
	return machine.NilIfZero(mapiv1.SecurityProfile{EncryptionAtHost: from.EncryptionAtHost, Settings: settings})
}

func state[T ~string](on bool) T {
	if on {
		return enabled
	}
	return disabled
}
