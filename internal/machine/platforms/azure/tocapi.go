package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

func toCAPI(config *mapiv1.AzureMachineProviderSpec, f *adapter.Forward) machineSpec {
	at, implied := f.At, impliedCluster(config, f)
	f.FailureDomain, f.ClusterSpec = config.Zone, jsondoc.Encode(implied)
	spec := machineSpec{
		ProviderID:       f.ProviderID,
		VMSize:           adapter.Assumed(config.VMSize, "Standard_D4s_V3", at.Child("vmSize")),
		Image:            imageToCAPI(config.Image, &implied, f),
		OSDisk:           osDiskToCAPI(config.OSDisk, at.Child("osDisk")),
		DataDisks:        adapter.Each(config.DataDisks, at.Child("dataDisks"), dataDiskToCAPI),
		SSHPublicKey:     config.SSHPublicKey,
		AdditionalTags:   adapter.MarkOwned(config.Tags, ownerTagPrefix+f.Cluster.Name),
		AllocatePublicIP: config.PublicIP,
		SecurityProfile:  securityToCAPI(adapter.Value(config.SecurityProfile), at.Child("securityProfile.settings")),
		NetworkInterfaces: []networkInterface{{
			SubnetName: adapter.Assumed(config.Subnet, f.Cluster.Name+"-worker-subnet", at.Child("subnet")), AcceleratedNetworking: &config.AcceleratedNetworking,
		}},
		DisableExtensionOperations: new(true),
		CapacityReservationGroupID: config.CapacityReservationGroupID,
	}
	spec.Diagnostics.Boot = diagnosticsToCAPI(config.Diagnostics.Boot, at.Child("diagnostics.boot"))
	if state := adapter.OneOf(config.UltraSSDCapability, at.Child("ultraSSDCapability"), enabled, disabled); state != "" {
		spec.AdditionalCapabilities.UltraSSDEnabled = new(state == enabled)
	}
	if config.SpotVMOptions != nil {
		spec.SpotVMOptions = &spotOptions{MaxPrice: config.SpotVMOptions.MaxPrice, EvictionPolicy: evictDelete}
	}
	if identity := config.ManagedIdentity; identity != "" {
		if subscriptionOf(identity) == "" {
			identity = implied.inSubscription(implied.identities()+identity, at.Child("managedIdentity"))
		}
		spec.Identity, spec.UserAssignedIdentities = userAssigned, []userIdentity{{identity}}
	}
	vetoAdoption(config, &implied, f)
	return spec
}

func vetoAdoption(config *mapiv1.AzureMachineProviderSpec, implied *clusterSpec, f *adapter.Forward) {
	sought := fmt.Sprintf("%s/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/virtualMachines/%s", idScheme, implied.SubscriptionID, implied.ResourceGroup, f.Name)
	if !strings.EqualFold(f.ProviderID, sought) {
		f.Veto(f.AtProviderID, "the provider would look for "+sought+", and miss this VM", adapter.Replace)
	}
	if config.PublicIP {
		f.Veto(f.At.Child("publicIP"), "the provider names public IPs otherwise, so it would make a second one and leak the first", adapter.Replace)
	}
	if config.Zone == "" {
		f.Veto(f.At.Child("zone"), "a VM with no zone may be in an availability set, which the provider names otherwise and would leak", adapter.Replace)
	}
	if strings.EqualFold(config.OSDisk.OSType, "Windows") {
		f.VetoNew(f.At.Child("osDisk.osType"), "only the Machine API has a new Windows VM run its user data", adapter.Leave)
	}
	if f.ControlPlane {
		f.Veto(f.At, "the provider would manage a control-plane VM's load balancers and NAT rules", adapter.Leave)
	}
}

func imageToCAPI(from mapiv1.Image, implied *clusterSpec, f *adapter.Forward) image {
	at := f.At.Child("image")
	kind := adapter.OneOf(from.Type, at.Child("type"), "MarketplaceWithPlan", "MarketplaceNoPlan", "ID")
	listed := marketplaceImage{Publisher: from.Publisher, Offer: from.Offer, SKU: from.SKU, Version: from.Version}
	switch {
	case from.ResourceID != "" && listed != marketplaceImage{}:
		at.Refuse(finding.InvalidValue, "this has both a resourceID and a marketplace image", "keep one")
	case subscriptionOf(from.ResourceID) != "":
		return image{ID: from.ResourceID}
	case strings.HasPrefix(from.ResourceID, "/"):
		return image{ID: implied.inSubscription(from.ResourceID, at.Child("resourceID"))}
	case from.ResourceID != "":
		at.Child("resourceID").Refuse(finding.InvalidValue, "this would run into the subscription's ID", "start it with /resourceGroups/")
	case listed == marketplaceImage{}:
		listed = marketplaceImage{Publisher: "azureopenshift", Offer: "aro4", SKU: "aro_420", Version: "9.6.20251015"}
		f.Guesses(at, "the Machine API's webhook picks an image by release and architecture; "+listed.SKU+" for x86 is used", "set one")
	case slices.Contains([]string{from.Publisher, from.Offer, from.SKU, from.Version}, ""):
		at.Refuse(finding.MissingValue, "a marketplace image needs publisher, offer, sku and version", "set them all")
	}
	listed.ThirdPartyImage = kind == mapiv1.AzureImageTypeMarketplaceWithPlan
	return image{Marketplace: listed}
}

func osDiskToCAPI(from mapiv1.OSDisk, at finding.Field) osDisk {
	managed := from.ManagedDisk
	adapter.OneOf(managed.SecurityProfile.SecurityEncryptionType, at.Child("managedDisk.securityProfile.securityEncryptionType"), "VMGuestStateOnly", "DiskWithVMGuestState")
	disk := osDisk{
		OSType: from.OSType, DiskSizeGB: adapter.Required(from.DiskSizeGB, at.Child("diskSizeGB")),
		CachingType: adapter.OneOf(from.CachingType, at.Child("cachingType"), cachingTypes...),
		ManagedDisk: managedDisk{cmp.Or(managed.StorageAccountType, premiumDisk), adapter.Value(managed.DiskEncryptionSet), diskSecurity(managed.SecurityProfile)},
	}
	disk.DiffDiskSettings.Option = adapter.OneOf(from.DiskSettings.EphemeralStorageLocation, at.Child("diskSettings.ephemeralStorageLocation"), "Local")
	return disk
}

func dataDiskToCAPI(from mapiv1.DataDisk, at finding.Field) dataDisk {
	if from.DeletionPolicy != mapiv1.DiskDeletionPolicyTypeDelete {
		at.Child("deletionPolicy").Refuse(finding.UnsupportedField, "Cluster API always deletes a data disk with its VM", "use Delete, or keep the data on a PersistentVolume")
	}
	return dataDisk{
		NameSuffix: adapter.Required(from.NameSuffix, at.Child("nameSuffix")), DiskSizeGB: adapter.Required(from.DiskSizeGB, at.Child("diskSizeGB")), Lun: &from.Lun,
		CachingType: cmp.Or(adapter.OneOf(string(from.CachingType), at.Child("cachingType"), cachingTypes...), none),
		ManagedDisk: managedDisk{StorageAccountType: cmp.Or(string(from.ManagedDisk.StorageAccountType), premiumDisk), DiskEncryptionSet: adapter.Value(from.ManagedDisk.DiskEncryptionSet)},
	}
}

func diagnosticsToCAPI(from *mapiv1.AzureBootDiagnostics, at finding.Field) bootDiagnostics {
	if from == nil {
		return bootDiagnostics{StorageAccountType: disabled}
	}
	at = at.Child("storageAccountType")
	return bootDiagnostics{diagnosticTypes.ToCAPI(adapter.Required(string(from.StorageAccountType), at), at), from.CustomerManaged}
}

func securityToCAPI(from mapiv1.SecurityProfile, at finding.Field) securityProfile {
	settings := from.Settings
	profile := securityProfile{EncryptionAtHost: from.EncryptionAtHost, SecurityType: adapter.OneOf(settings.SecurityType, at.Child("securityType"), "TrustedLaunch", "ConfidentialVM")}
	convert := func(given bool, uefi mapiv1.UEFISettings, securityType mapiv1.SecurityTypes, at finding.Field) {
		if given && securityType != profile.SecurityType {
			at.Refuse(finding.InvalidValue, "this needs securityType "+string(securityType), "set that, or remove this")
		} else if given {
			profile.UEFISettings = &uefiSettings{
				adapter.OneOf(uefi.SecureBoot, at.Child("uefiSettings.secureBoot"), enabled, disabled) == enabled,
				adapter.OneOf(uefi.VirtualizedTrustedPlatformModule, at.Child("uefiSettings.virtualizedTrustedPlatformModule"), enabled, disabled) == enabled,
			}
		}
	}
	convert(settings.ConfidentialVM != nil, adapter.Value(settings.ConfidentialVM).UEFISettings, mapiv1.SecurityTypesConfidentialVM, at.Child("confidentialVM"))
	convert(settings.TrustedLaunch != nil, adapter.Value(settings.TrustedLaunch).UEFISettings, mapiv1.SecurityTypesTrustedLaunch, at.Child("trustedLaunch"))
	return profile
}
