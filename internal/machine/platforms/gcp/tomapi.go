package gcp

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

var keyName = regexp.MustCompile(`^projects/([^/]+)/locations/([^/]+)/keyRings/([^/]+)/cryptoKeys/([^/]+)$`)

func toMAPI(spec *machineSpec, b *adapter.Back) mapiv1.GCPMachineProviderSpec {
	at, known := b.At, knownCluster(b.Cluster)
	b.RequireOwnName()
	if b.FailureDomain == "" {
		at.Refuse(finding.MissingValue, "the Machine API needs a zone", "set the Machine's failureDomain")
	}
	config := mapiv1.GCPMachineProviderSpec{
		ProjectID:    known.Project,
		Region:       cmp.Or(known.Region, b.FailureDomain[:max(strings.LastIndex(b.FailureDomain, "-"), 0)]),
		Zone:         b.FailureDomain,
		MachineType:  adapter.Required(spec.InstanceType, at.Child("instanceType")),
		CanIPForward: spec.IPForwarding == enabled,
		NetworkInterfaces: []*mapiv1.GCPNetworkInterface{{
			Network:   adapter.Assumed(known.Network.Name, b.Cluster.Name+"-network", b.AtCluster.Child("network.name")),
			ProjectID: known.Network.HostProject, Subnetwork: adapter.Required(spec.Subnet, at.Child("subnet")), PublicIP: spec.PublicIP,
		}},
		Disks:                  spec.disksToMAPI(at),
		Labels:                 adapter.UnmarkOwned(spec.AdditionalLabels, ownerLabelPrefix+b.Cluster.Name),
		Tags:                   spec.AdditionalNetworkTags,
		ResourceManagerTags:    spec.ResourceManagerTags,
		ServiceAccounts:        []mapiv1.GCPServiceAccount{mapiv1.GCPServiceAccount(*spec.ServiceAccount)},
		Preemptible:            spec.Preemptible,
		ProvisioningModel:      machine.NilIfZero(spec.ProvisioningModel),
		OnHostMaintenance:      spec.OnHostMaintenance,
		ConfidentialCompute:    spec.ConfidentialCompute,
		ShieldedInstanceConfig: spec.ShieldedInstanceConfig,
	}
	for _, item := range spec.AdditionalMetadata {
		config.Metadata = append(config.Metadata, new(mapiv1.GCPMetadata(item)))
	}
	if len(spec.GuestAccelerators) > 0 {
		gpu := adapter.First(spec.GuestAccelerators, at.Child("guestAccelerators"))
		if !strings.Contains(gpu.Type, acceleratorPrefix(b.FailureDomain)) {
			at.Child("guestAccelerators").Index(0).Child("type").Warn(finding.AssumedValue, "the Machine API looks for this type in the machine's own zone", "")
		}
		config.GPUs = []mapiv1.GCPGPUConfig{{Count: gpu.Count, Type: path.Base(gpu.Type)}}
		// CAPG forces this, and MAPI's webhook demands it.
		config.OnHostMaintenance = mapiv1.TerminateHostMaintenanceType
	}
	b.InstanceType, b.Region, b.Zone = config.MachineType, config.Region, config.Zone
	return config
}

func (s *machineSpec) disksToMAPI(at finding.Field) []*mapiv1.GCPDisk {
	if !strings.Contains(s.Image, "/") {
		at.Child("image").Refuse(finding.MissingValue, "the Machine API needs the image's full name", "use projects/<project>/global/images/<name>")
	}
	boot := &mapiv1.GCPDisk{
		AutoDelete: true, Boot: true, Image: s.Image, SizeGB: s.RootDeviceSize, Type: s.RootDeviceType,
		EncryptionKey: keyToMAPI(s.RootDiskEncryptionKey, at.Child("rootDiskEncryptionKey")),
	}
	return slices.Insert(adapter.Each(s.AdditionalDisks, at.Child("additionalDisks"), func(from disk, at finding.Field) *mapiv1.GCPDisk {
		s.checkDisk(from, at)
		return &mapiv1.GCPDisk{AutoDelete: true, SizeGB: from.Size, Type: from.DeviceType, EncryptionKey: keyToMAPI(from.EncryptionKey, at.Child("encryptionKey"))}
	}), 0, boot)
}

func keyToMAPI(from encryptionKey, at finding.Field) *mapiv1.GCPEncryptionKeyReference {
	if from == (encryptionKey{}) {
		return nil
	}
	parts := keyName.FindStringSubmatch(from.ManagedKey.KMSKeyName)
	if from.KeyType != managedKey || parts == nil {
		at.Refuse(finding.UnsupportedField, "the Machine API takes only a Cloud KMS key", "use keyType Managed, with the key's full name")
		return nil
	}
	return &mapiv1.GCPEncryptionKeyReference{
		KMSKey:               &mapiv1.GCPKMSKeyReference{ProjectID: parts[1], Location: parts[2], KeyRing: parts[3], Name: parts[4]},
		KMSKeyServiceAccount: from.KMSKeyServiceAccount,
	}
}
