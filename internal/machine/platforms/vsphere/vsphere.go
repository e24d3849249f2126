// Package vsphere converts between VSphereMachineProviderSpec and the kinds of
// Cluster API Provider vSphere (CAPV).
package vsphere

import (
	"cmp"
	"path"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	credentialsSecret = "vsphere-cloud-credentials" //nolint:gosec // A Secret's name.

	anyDatacenter = "*"
	powerOffHard  = "hard"
	minCPUs       = 2
)

// Platform is the vSphere adapter.
var Platform = adapter.New(adapter.Of[mapiv1.VSphereMachineProviderSpec, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.VSpherePlatformType,
		Kinds:            infra.KindsOf[machineSpec]("VSphere", "v1beta1"),
		ProviderSpecKind: "VSphereMachineProviderSpec",
		Finalizer:        "vspheremachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID"},
		Delegate:         &machine.Delegate{Kind: "VSphereVM", Version: "v1beta1", NamedAfterMachine: true},
		Credentials:      machine.CredentialsSource{Name: credentialsSecret, InMAPI: true},
	},
	APIVersion:        mapiv1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: credentialsSecret},
	MAPIOnly:          adapter.Gaps{{Path: "workspace.vmGroup", Why: "Cluster API has VM groups only in failure domains"}},
	CAPIOnly: slices.Concat(
		adapter.Refused("pciDevices", "storagePolicyName", "hardwareVersion", "resources", "additionalDisksGiB", "thumbprint", "os",
			"namingStrategy", "guestSoftPowerOffTimeout", "failureDomain", "network.routes",
			"network.devices[].macAddr", "network.devices[].mtu", "network.devices[].deviceName", "network.devices[].routes",
			"network.devices[].searchDomains", "network.devices[].dhcp6", "network.devices[].dhcp4Overrides", "network.devices[].dhcp6Overrides",
			"network.devices[].skipIPAllocation"),
		adapter.Dropped("the provider no longer reads this", "network.preferredAPIServerCidr")),
	Status:   adapter.Status{MAPI: adapter.StatusFields{ID: "instanceId", State: "instanceState", Running: "poweredOn"}},
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

func (s *machineSpec) fillDefaults() {
	const defaultMemoryMiB = 2048
	s.CloneMode = cmp.Or(s.CloneMode, mapiv1.LinkedClone)
	s.Datacenter, s.PowerOffMode = cmp.Or(s.Datacenter, anyDatacenter), cmp.Or(s.PowerOffMode, powerOffHard)
	if len(s.Network.Devices) == 0 {
		s.Network.Devices = nil
	}
	s.NumCPUs, s.MemoryMiB = max(s.NumCPUs, minCPUs), cmp.Or(s.MemoryMiB, defaultMemoryMiB)
}

func toCAPI(config *mapiv1.VSphereMachineProviderSpec, f *adapter.Forward) machineSpec {
	at, workspace := f.At, adapter.Value(config.Workspace)
	spec := machineSpec{
		ProviderID:        f.ProviderID,
		Template:          adapter.Required(config.Template, at.Child("template")),
		CloneMode:         cmp.Or(adapter.OneOf(config.CloneMode, at.Child("cloneMode"), "linkedClone", "fullClone"), mapiv1.FullClone),
		Snapshot:          config.Snapshot,
		Server:            f.ClusterWide("workspace.server", workspace.Server, jsondoc.Lenient[clusterSpec](f.Cluster.InfraClusterSpec).Server),
		Datacenter:        workspace.Datacenter,
		Folder:            workspace.Folder,
		Datastore:         workspace.Datastore,
		ResourcePool:      workspace.ResourcePool,
		NumCPUs:           config.NumCPUs,
		NumCoresPerSocket: config.NumCoresPerSocket,
		MemoryMiB:         adapter.Required(config.MemoryMiB, at.Child("memoryMiB")),
		DiskGiB:           config.DiskGiB,
		TagIDs:            config.TagIDs,
		DataDisks:         adapter.Distinct(config.DataDisks, at.Child("dataDisks"), func(disk mapiv1.VSphereDisk) string { return disk.Name }),
		CustomVMXKeys:     vmxKeys(f.Name, config.Network.Devices),
	}
	if spec.Server == "" {
		at.Child("workspace.server").Warn(finding.MissingValue, "the provider will use the VSphereCluster's, without which this cannot be converted back", "set it")
	}
	f.ClusterSpec = jsondoc.Encode(clusterSpec{Server: spec.Server})
	spec.Network.Devices = devicesToCAPI(config.Network.Devices, f)
	for i, disk := range config.DataDisks {
		adapter.OneOf(disk.ProvisioningMode, at.Child("dataDisks").Index(i).Child("provisioningMode"), "Thin", "Thick", "EagerlyZeroed")
	}
	if config.NumCPUs < minCPUs {
		at.Child("numCPUs").Refuse(finding.InvalidValue, "Cluster API gives every VM at least 2 CPUs, and never the template's number", "set 2 or more")
	}
	vetoAdoption(spec.Folder, f)
	return spec
}

func vetoAdoption(folder string, f *adapter.Forward) {
	// CAPV would not notice that a VM has been moved or renamed, and nothing in either API tells.
	switch sought, at := path.Join(folder, f.Name), f.At.Child("workspace.folder"); {
	case folder == "":
		f.Veto(at, "the provider finds a VM only by its folder and name, and clones another if it is not there", "set the VM's folder")
	case f.ConfirmedPath != sought:
		f.Veto(at, "the provider finds a VM only by its path, and clones another if it has been moved or renamed",
			"check that it is at that path, then annotate the Machine with "+machine.InstancePathAnnotation+"="+sought)
	}
	// A VM runs the same without the tag.
	f.At.Child("tagIDs").Warn(finding.DroppedField, "the Machine API also attaches the tag "+f.Cluster.Name+", whose ID only vCenter knows", "make sure that its ID is listed here")
	if f.Name == "" {
		f.VetoNameless("a template cannot hold each VM's guestinfo.hostname, from which RHCOS takes its name")
	}
}

func toMAPI(spec *machineSpec, b *adapter.Back) mapiv1.VSphereMachineProviderSpec {
	at := b.At
	config := mapiv1.VSphereMachineProviderSpec{
		Template:  adapter.Required(spec.Template, at.Child("template")),
		CloneMode: adapter.OneOf(spec.CloneMode, at.Child("cloneMode"), "linkedClone", "fullClone"),
		Snapshot:  spec.Snapshot,
		Workspace: &mapiv1.Workspace{
			Server:     adapter.Required(cmp.Or(spec.Server, jsondoc.Lenient[clusterSpec](b.Cluster.InfraClusterSpec).Server), at.Child("server")),
			Datacenter: spec.Datacenter, Folder: spec.Folder, Datastore: spec.Datastore, ResourcePool: spec.ResourcePool,
		},
		Network:           mapiv1.NetworkSpec{Devices: adapter.Each(spec.Network.Devices, at.Child("network.devices"), deviceToMAPI)},
		NumCPUs:           spec.NumCPUs,
		NumCoresPerSocket: spec.NumCoresPerSocket,
		MemoryMiB:         spec.MemoryMiB,
		DiskGiB:           spec.DiskGiB,
		TagIDs:            spec.TagIDs,
		DataDisks:         spec.DataDisks,
	}
	if spec.Datacenter == anyDatacenter {
		config.Workspace.Datacenter = ""
	}
	adapter.OneOf(spec.PowerOffMode, at.Child("powerOffMode"), powerOffHard)
	implicit := vmxKeys(b.Name, config.Network.Devices)
	for key, value := range spec.CustomVMXKeys {
		adapter.Inexpressible(value == "" || implicit[key] != value, at.Child("customVMXKeys").Key(key))
	}
	if implicit[kernelArgumentsKey] != "" && spec.CustomVMXKeys[kernelArgumentsKey] == "" {
		at.Child("network.devices").Warn(finding.AssumedValue, "the Machine API also passes these settings as kernel arguments", "")
	}
	if b.FailureDomain != "" {
		at.Refuse(finding.UnsupportedField, "the Machine's failureDomain overrides this placement, and the Machine API has none", "remove it")
	}
	return config
}

func infraCluster(config *mapiv1.VSphereMachineProviderSpec, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	name, server := from.Infrastructure.Status.InfrastructureName, adapter.Value(config.Workspace).Server
	if vCenters := adapter.Value(from.Infrastructure.Spec.PlatformSpec.VSphere).VCenters; len(vCenters) > 0 {
		server = vCenters[0].Server
	}
	objects := adapter.ReadyCluster(clusterSpec{
		Server: adapter.Required(server, at.Child("workspace.server")), ControlPlaneEndpoint: from.Endpoint, IdentityRef: identityRef{Kind: "Secret", Name: name},
	})
	objects.Secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{
		"username": adapter.Credential(from, credentialsSecret, server+".username", at),
		"password": adapter.Credential(from, credentialsSecret, server+".password", at),
	}}
	return objects
}
