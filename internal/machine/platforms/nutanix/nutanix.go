// Package nutanix converts between NutanixMachineProviderConfig and the kinds of
// Cluster API Provider Nutanix (CAPX).
package nutanix

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const credentialsSecret = "nutanix-credentials" //nolint:gosec // A Secret's name.

var (
	bootTypes = adapter.Enum{{"Legacy", "legacy"}, {"UEFI", "uefi"}}
	gpuTypes  = adapter.Enum{{"Name", "name"}, {"DeviceID", "deviceID"}}
)

// Platform is the Nutanix adapter.
var Platform = adapter.New(adapter.Of[machinev1.NutanixMachineProviderConfig, machineSpec]{
	Facts: machine.Traits{
		Type:              configv1.NutanixPlatformType,
		Kinds:             infra.KindsOf[machineSpec]("Nutanix", "v1beta1"),
		ProviderSpecKind:  "NutanixMachineProviderConfig",
		Finalizer:         infra.Group + "/nutanixmachine",
		MutableFields:     []string{"providerID"},
		PausesSilently:    true,
		PausesWithMachine: true,
		Credentials:       machine.CredentialsSource{Name: credentialsSecret, InMAPI: true},
	},
	APIVersion:        machinev1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: credentialsSecret},
	CAPIOnly:          adapter.Refused("imageLookup", "dataDisks[].storageConfig.storageContainer.name"),
	Status:            adapter.Status{MAPI: adapter.StatusFields{ID: "vmUUID"}, CAPI: adapter.StatusFields{ID: "vmUUID"}},
	Defaults:          (*machineSpec).fillDefaults,
	Forward:           toCAPI,
	Back:              toMAPI,
	Cluster:           infraCluster,
})

func (s *machineSpec) fillDefaults() {
	// CAPX copies the Machine's bootstrap Secret here.
	if s.BootstrapRef.Kind == "Secret" {
		s.BootstrapRef = corev1.ObjectReference{}
	}
	for _, disk := range s.DataDisks {
		if disk.DeviceProperties != nil {
			disk.DeviceProperties.DeviceType = cmp.Or(disk.DeviceProperties.DeviceType, machinev1.NutanixDiskDeviceTypeDisk)
		}
		if disk.StorageConfig != nil {
			disk.StorageConfig.DiskMode = cmp.Or(disk.StorageConfig.DiskMode, machinev1.NutanixDiskModeStandard)
		}
	}
}

func ownerCategory(of machine.Cluster) machinev1.NutanixCategory {
	return machinev1.NutanixCategory{Key: "kubernetes-io-cluster-" + of.Name, Value: "owned"}
}

func toCAPI(config *machinev1.NutanixMachineProviderConfig, f *adapter.Forward) machineSpec {
	at := f.At
	f.FailureDomain, f.ClusterSpec = adapter.Value(config.FailureDomain).Name, json.RawMessage("{}")
	spec := machineSpec{
		ProviderID:           f.ProviderID,
		VCPUSockets:          adapter.Required(config.VCPUSockets, at.Child("vcpuSockets")),
		VCPUsPerSocket:       adapter.Required(config.VCPUsPerSocket, at.Child("vcpusPerSocket")),
		MemorySize:           atLeast("2Gi", config.MemorySize, at.Child("memorySize")),
		SystemDiskSize:       atLeast("20Gi", config.SystemDiskSize, at.Child("systemDiskSize")),
		Image:                adapter.Required(identifierToCAPI(config.Image, at.Child("image")), at.Child("image")),
		Cluster:              identifierToCAPI(config.Cluster, at.Child("cluster")),
		Project:              identifierToCAPI(config.Project, at.Child("project")),
		Subnets:              adapter.Each(config.Subnets, at.Child("subnets"), identifierToCAPI),
		AdditionalCategories: config.Categories,
		GPUs:                 adapter.Each(config.GPUs, at.Child("gpus"), gpuWith(gpuTypes.ToCAPI)),
		DataDisks:            adapter.Each(config.DataDisks, at.Child("dataDisks"), diskToCAPI),
	}
	adapter.Distinct(spec.Subnets, at.Child("subnets"), func(subnet identifier) identifier { return subnet })
	if !slices.Contains(config.Categories, ownerCategory(f.Cluster)) {
		spec.AdditionalCategories = append(spec.AdditionalCategories, ownerCategory(f.Cluster))
	}
	if config.BootType == machinev1.NutanixSecureBoot {
		at.Child("bootType").Refuse(finding.UnsupportedField, "Cluster API has no secure boot", "use UEFI, if the machine can do without it")
	} else {
		spec.BootType = bootTypes.ToCAPI(string(config.BootType), at.Child("bootType"))
	}
	if !adapter.IsUUID(strings.TrimPrefix(f.ProviderID, "nutanix://")) {
		f.Veto(f.AtProviderID, "this holds no VM UUID, without which the provider would leak the VM", adapter.Replace)
	}
	f.VetoNameless("the Machine API adds /etc/hostname to a new VM's user data, and Cluster API does not")
	return spec
}

func toMAPI(spec *machineSpec, b *adapter.Back) machinev1.NutanixMachineProviderConfig {
	at := b.At
	adapter.Inexpressible(spec.BootstrapRef != corev1.ObjectReference{}, at.Child("bootstrapRef"))
	return machinev1.NutanixMachineProviderConfig{
		VCPUSockets:    spec.VCPUSockets,
		VCPUsPerSocket: spec.VCPUsPerSocket,
		MemorySize:     spec.MemorySize,
		SystemDiskSize: spec.SystemDiskSize,
		Image:          identifierToMAPI(adapter.Required(spec.Image, at.Child("image")), at),
		Cluster:        identifierToMAPI(spec.Cluster, at),
		Project:        identifierToMAPI(spec.Project, at),
		Subnets:        adapter.Each(spec.Subnets, at, identifierToMAPI),
		Categories:     slices.DeleteFunc(spec.AdditionalCategories, func(c machinev1.NutanixCategory) bool { return c == ownerCategory(b.Cluster) }),
		BootType:       machinev1.NutanixBootType(bootTypes.ToMAPI(spec.BootType, at.Child("bootType"))),
		GPUs:           adapter.Each(spec.GPUs, at.Child("gpus"), gpuWith(gpuTypes.ToMAPI)),
		DataDisks:      spec.DataDisks,
		FailureDomain:  machine.NilIfZero(machinev1.NutanixFailureDomainReference{Name: b.FailureDomain}),
	}
}

func atLeast(least string, size resource.Quantity, at finding.Field) resource.Quantity {
	if size.Cmp(resource.MustParse(least)) < 0 {
		at.Refuse(finding.InvalidValue, "Cluster API needs at least "+least, "raise it")
	}
	return size
}

// gpuWith converts either way, since only the type's spelling differs.
func gpuWith(translate func(string, finding.Field) string) func(machinev1.NutanixGPU, finding.Field) machinev1.NutanixGPU {
	return func(gpu machinev1.NutanixGPU, at finding.Field) machinev1.NutanixGPU {
		at = at.Child("type")
		gpu.Type = machinev1.NutanixGPUIdentifierType(translate(adapter.Required(string(gpu.Type), at), at))
		return gpu
	}
}

func diskToCAPI(disk machinev1.NutanixVMDisk, at finding.Field) machinev1.NutanixVMDisk {
	atLeast("1Gi", disk.DiskSize, at.Child("diskSize"))
	if device := disk.DeviceProperties; device != nil {
		atAdapter := at.Child("deviceProperties.adapterType")
		adapter.OneOf(device.DeviceType, at.Child("deviceProperties.deviceType"), "Disk", "CDRom")
		adapter.OneOf(adapter.Required(device.AdapterType, atAdapter), atAdapter, "SCSI", "IDE", "PCI", "SATA", "SPAPR")
	}
	if storage := disk.StorageConfig; storage != nil {
		adapter.OneOf(storage.DiskMode, at.Child("storageConfig.diskMode"), "Standard", "Flash")
		container := adapter.Value(storage.StorageContainer)
		if identifierToCAPI(machinev1.NutanixResourceIdentifier{Type: container.Type, UUID: container.UUID}, at.Child("storageConfig.storageContainer")) == (identifier{}) {
			storage.StorageContainer = nil
		}
	}
	disk.DataSource = machine.NilIfZero(identifierToMAPI(identifierToCAPI(adapter.Value(disk.DataSource), at.Child("dataSource")), at))
	return disk
}

// identifierToCAPI keeps only the key that the type names, since the CRD rejects the other.
func identifierToCAPI(from machinev1.NutanixResourceIdentifier, at finding.Field) identifier {
	given := identifier{Type: from.Type, UUID: adapter.Value(from.UUID), Name: adapter.Value(from.Name)}
	if given == (identifier{}) {
		return given
	}
	kept := identifier{Type: adapter.OneOf(adapter.Required(from.Type, at.Child("type")), at.Child("type"), "uuid", "name")}
	switch kept.Type {
	case machinev1.NutanixIdentifierName:
		kept.Name = adapter.Required(given.Name, at.Child("name"))
	case machinev1.NutanixIdentifierUUID:
		if kept.UUID = given.UUID; !adapter.IsUUID(given.UUID) {
			at.Child("uuid").Refuse(finding.InvalidValue, "this is not a UUID", "")
		}
	default:
		return kept
	}
	if kept != given {
		at.Warn(finding.DroppedField, "only the key that type names is read", "remove the other")
	}
	return kept
}

func identifierToMAPI(from identifier, _ finding.Field) machinev1.NutanixResourceIdentifier {
	return machinev1.NutanixResourceIdentifier{Type: from.Type, UUID: machine.NilIfZero(from.UUID), Name: machine.NilIfZero(from.Name)}
}
