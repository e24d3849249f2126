package openstack

import (
	"cmp"

	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

func toCAPI(config *mapiv1alpha1.OpenstackProviderSpec, f *adapter.Forward) machineSpec {
	at := f.At
	vips, known := virtualIPs(f.Cluster)
	if !known && len(config.Networks) > 0 {
		f.Guesses(at.Child("networks"), "the API and ingress addresses are not known, so the ports get no allowed address pairs for them", "add the Infrastructure to the inputs")
	}
	f.FailureDomain, f.ClusterSpec = config.AvailabilityZone, jsondoc.Encode(carriedCluster{vips})
	spec := machineSpec{
		ProviderID:             f.ProviderID,
		Flavor:                 adapter.Required(config.Flavor, at.Child("flavor")),
		SSHKeyName:             config.KeyName,
		Ports:                  portsToCAPI(config, vips, at),
		SecurityGroups:         adapter.Each(config.SecurityGroups, at.Child("securityGroups"), groupToCAPI),
		Trunk:                  config.Trunk,
		Tags:                   distinct(config.Tags),
		ConfigDrive:            adapter.Value(config.ConfigDrive),
		AdditionalBlockDevices: adapter.Each(config.AdditionalBlockDevices, at.Child("additionalBlockDevices"), deviceToCAPI),
		IdentityRef:            identityToCAPI(config, f),
	}
	adapter.Required(len(spec.Ports), at.Child("networks"))
	spec.vetoPorts(f)
	root := adapter.Value(config.RootVolume)
	spec.Image.Filter.Name = adapter.Required(cmp.Or(config.Image, root.SourceUUID), at.Child("image"))
	if root.SourceUUID != "" && root.SourceUUID != spec.Image.Filter.Name {
		f.Loses(at.Child("rootVolume.sourceUUID"), "the Machine API boots from this, and Cluster API from image", "make the two equal")
	}
	if config.RootVolume != nil {
		spec.RootVolume = rootVolume{adapter.Required(root.Size, at.Child("rootVolume.diskSize")), volume{root.VolumeType, volumeZone{Name: root.Zone}}}
	}
	for key, value := range config.ServerMetadata {
		spec.ServerMetadata = append(spec.ServerMetadata, metadataItem{key, value})
	}
	if config.ServerGroupID+config.ServerGroupName != "" {
		spec.ServerGroup = selectorOf(config.ServerGroupID, filter{Name: config.ServerGroupName}, at.Child("serverGroupID"))
	}
	return spec
}

func identityToCAPI(config *mapiv1alpha1.OpenstackProviderSpec, f *adapter.Forward) identityRef {
	secret := adapter.Value(config.CloudsSecret)
	f.CheckNamespace(secret, f.At.Child("cloudsSecret"))
	if secret.Name = adapter.Assumed(secret.Name, credentialsSecret, f.At.Child("cloudsSecret")); secret.Name != credentialsSecret {
		f.At.Child("cloudsSecret.name").Warn(finding.AssumedValue, "Cluster API reads this Secret from its own namespace", "copy it there")
		f.Veto(f.At.Child("cloudsSecret.name"), "if the provider's Secret of this name is for another project, it would create a second server", "use "+credentialsSecret)
	}
	return identityRef{Name: secret.Name, CloudName: adapter.Assumed(config.CloudName, defaultCloud, f.At.Child("cloudName"))}
}

func deviceToCAPI(from mapiv1alpha1.AdditionalBlockDevice, at finding.Field) blockDevice {
	device := blockDevice{Name: adapter.Required(from.Name, at.Child("name")), SizeGiB: adapter.Required(from.SizeGiB, at.Child("sizeGiB"))}
	device.Storage.Type = adapter.OneOf(from.Storage.Type, at.Child("storage.type"), "Local", "Volume")
	given := adapter.Value(from.Storage.Volume)
	device.Storage.Volume = volume{given.Type, volumeZone{Name: given.AvailabilityZone}}
	return device
}

func toMAPI(spec *machineSpec, b *adapter.Back) mapiv1alpha1.OpenstackProviderSpec {
	at := b.At
	identity := cmp.Or(spec.IdentityRef, jsondoc.Lenient[clusterSpec](b.Cluster.InfraClusterSpec).IdentityRef)
	adapter.OneOf(identity.Type, at.Child("identityRef.type"), secretIdentity)
	group := adapter.Value(spec.ServerGroup)
	config := mapiv1alpha1.OpenstackProviderSpec{
		CloudsSecret:     &corev1.SecretReference{Name: cmp.Or(identity.Name, credentialsSecret), Namespace: machine.DefaultMAPIManagedNamespace},
		CloudName:        cmp.Or(identity.CloudName, defaultCloud),
		Flavor:           adapter.Required(spec.Flavor, at.Child("flavor")),
		Image:            adapter.Required(spec.Image.Filter.Name, at.Child("image.filter.name")),
		KeyName:          spec.SSHKeyName,
		AvailabilityZone: b.FailureDomain,
		SecurityGroups:   adapter.Each(spec.SecurityGroups, at.Child("securityGroups"), groupToMAPI),
		Trunk:            spec.Trunk,
		Tags:             spec.Tags,
		ServerMetadata:   map[string]string{},
		ConfigDrive:      machine.NilIfZero(spec.ConfigDrive),
		ServerGroupID:    group.ID,
		ServerGroupName:  group.Filter.Name,
	}
	vips, _ := virtualIPs(b.Cluster)
	config.Networks, config.Ports = portsToMAPI(spec.Ports, vips, at.Child("ports"))
	if spec.widensAPort() {
		b.Loses(at.Child("ports"), "the Machine API does not add the machine's security groups to a port that has its own", "list them, by ID, in both places")
	}
	for _, item := range spec.ServerMetadata {
		config.ServerMetadata[item.Key] = item.Value
	}
	zoneOf := func(of volume) string {
		if of.AvailabilityZone.From == "Machine" {
			at.Warn(finding.AssumedValue, "the Machine API must name a volume's zone, so the Machine's is written out", "")
			return b.FailureDomain
		}
		return of.AvailabilityZone.Name
	}
	if root := spec.RootVolume; root != (rootVolume{}) {
		// Releases of the Machine API differ in which of the two they boot from.
		config.RootVolume = &mapiv1alpha1.RootVolume{SourceUUID: config.Image, Size: root.SizeGiB, VolumeType: root.Type, Zone: zoneOf(root.volume)}
	}
	for _, device := range spec.AdditionalBlockDevices {
		storage := mapiv1alpha1.BlockDeviceStorage{
			Type: device.Storage.Type, Volume: machine.NilIfZero(mapiv1alpha1.BlockDeviceVolume{Type: device.Storage.Volume.Type, AvailabilityZone: zoneOf(device.Storage.Volume)}),
		}
		config.AdditionalBlockDevices = append(config.AdditionalBlockDevices, mapiv1alpha1.AdditionalBlockDevice{Name: device.Name, SizeGiB: device.SizeGiB, Storage: storage})
	}
	b.InstanceType, b.Zone = config.Flavor, config.AvailabilityZone
	return config
}
