package gcp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	webhookDiskGB = 128
	webhookImage  = "projects/rhcos-cloud/global/images/rhcos-414-92-202307070025-0-gcp-x86-64"
)

func toCAPI(config *mapiv1.GCPMachineProviderSpec, f *adapter.Forward) machineSpec {
	at, atNIC := f.At, f.At.Child("networkInterfaces").Index(0)
	nic := adapter.Value(adapter.First(config.NetworkInterfaces, at.Child("networkInterfaces")))
	nic.Network = adapter.Assumed(nic.Network, f.Cluster.Name+"-network", atNIC.Child("network"))
	implied := impliedCluster(config, nic, f)
	f.FailureDomain, f.ClusterSpec = adapter.Required(config.Zone, at.Child("zone")), jsondoc.Encode(implied)

	spec := machineSpec{
		ProviderID:            f.ProviderID,
		InstanceType:          adapter.Assumed(config.MachineType, "n1-standard-4", at.Child("machineType")),
		Subnet:                adapter.Assumed(nic.Subnetwork, f.Cluster.Name+"-worker-subnet", atNIC.Child("subnetwork")),
		PublicIP:              nic.PublicIP,
		IPForwarding:          disabled,
		AdditionalLabels:      adapter.MarkOwned(config.Labels, ownerLabelPrefix+f.Cluster.Name),
		AdditionalNetworkTags: config.Tags,
		ResourceManagerTags:   config.ResourceManagerTags,
		ServiceAccount:        new(serviceAccount(adapter.First(config.ServiceAccounts, at.Child("serviceAccounts")))),
	}
	if config.CanIPForward {
		spec.IPForwarding = enabled
	}
	if len(config.Tags) == 0 {
		spec.AdditionalNetworkTags = []string{adapter.Assumed("", f.Cluster.Name+"-worker", at.Child("tags"))}
	}
	if spec.ServiceAccount.Email == "" {
		at.Child("serviceAccounts").Refuse(finding.MissingValue, "with none, Cluster API attaches the project's default account with full scope", "name an account, even one with no rights")
	}
	for _, item := range config.Metadata {
		spec.AdditionalMetadata = append(spec.AdditionalMetadata, metadataItem(adapter.Value(item)))
	}
	adapter.Distinct(spec.AdditionalMetadata, at.Child("gcpMetadata"), func(item metadataItem) string { return item.Key })
	if len(config.GPUs) > 0 {
		gpu := adapter.First(config.GPUs, at.Child("gpus"))
		spec.GuestAccelerators = []mapiv1.GCPGPUConfig{{Count: cmp.Or(gpu.Count, 1), Type: acceleratorPrefix(config.Zone) + adapter.Required(gpu.Type, at.Child("gpus").Index(0).Child("type"))}}
	}
	spec.setDisks(config, implied.Project, f)
	spec.setPolicies(config, at)

	if f.Windows {
		at.Refuse(finding.UnsupportedField, "Cluster API passes user data under a key that Windows does not read", "leave Windows machines with the Machine API")
	}
	if sought := fmt.Sprintf("gce://%s/%s/%s", implied.Project, config.Zone, f.Name); f.ProviderID != sought {
		f.Veto(f.AtProviderID, "the provider would look for "+sought+", and create it", "make projectID and zone those of the instance")
	}
	if f.ControlPlane {
		f.Veto(f.At, "the provider would add a control-plane instance to an instance group of its own", adapter.Leave)
	}
	return spec
}

func impliedCluster(config *mapiv1.GCPMachineProviderSpec, nic mapiv1.GCPNetworkInterface, f *adapter.Forward) clusterSpec {
	known := knownCluster(f.Cluster)
	ownProject, _, _ := strings.Cut(strings.TrimPrefix(f.ProviderID, "gce://"), "/")
	implied := clusterSpec{
		Project: cmp.Or(f.ClusterWide("projectID", config.ProjectID, known.Project), ownProject),
		Region:  f.ClusterWide("region", config.Region, known.Region),
		Network: network{Name: f.ClusterWide("networkInterfaces[0].network", nic.Network, known.Network.Name), HostProject: nic.ProjectID},
	}
	if known.Network.Name != "" {
		f.ClusterWide("networkInterfaces[0].projectID", cmp.Or(nic.ProjectID, implied.Project), cmp.Or(known.Network.HostProject, known.Project))
	}
	return implied
}

func (s *machineSpec) setPolicies(config *mapiv1.GCPMachineProviderSpec, at finding.Field) {
	s.Preemptible = config.Preemptible
	s.ProvisioningModel = adapter.OneOf(adapter.Value(config.ProvisioningModel), at.Child("provisioningModel"), "Spot")
	s.OnHostMaintenance = adapter.OneOf(config.OnHostMaintenance, at.Child("onHostMaintenance"), "Migrate", "Terminate")
	s.ConfidentialCompute = adapter.OneOf(config.ConfidentialCompute, at.Child("confidentialCompute"),
		enabled, disabled, "AMDEncryptedVirtualization", "AMDEncryptedVirtualizationNestedPaging", "IntelTrustedDomainExtensions")
	shield, atShield := config.ShieldedInstanceConfig, at.Child("shieldedInstanceConfig")
	s.ShieldedInstanceConfig = mapiv1.GCPShieldedInstanceConfig{
		SecureBoot:                       adapter.OneOf(shield.SecureBoot, atShield.Child("secureBoot"), enabled, disabled),
		VirtualizedTrustedPlatformModule: adapter.OneOf(shield.VirtualizedTrustedPlatformModule, atShield.Child("virtualizedTrustedPlatformModule"), enabled, disabled),
		IntegrityMonitoring:              adapter.OneOf(shield.IntegrityMonitoring, atShield.Child("integrityMonitoring"), enabled, disabled),
	}

	at = at.Child("restartPolicy")
	switch policy := adapter.OneOf(config.RestartPolicy, at, "Always", "Never"); {
	case policy == mapiv1.RestartPolicyNever && !s.Preemptible && s.ProvisioningModel == "":
		at.Refuse(finding.UnsupportedField, "under Cluster API an ordinary instance always restarts", "remove it")
	case policy != "":
		at.Warn(finding.DroppedField, "Compute Engine restarts ordinary instances, and no others, without being told", "")
	}
}

func (s *machineSpec) setDisks(config *mapiv1.GCPMachineProviderSpec, project string, f *adapter.Forward) {
	disks, at := config.Disks, f.At.Child("disks")
	if len(disks) == 0 {
		disks = []*mapiv1.GCPDisk{{AutoDelete: true, Boot: true}}
	}
	bootIndex := slices.IndexFunc(disks, func(d *mapiv1.GCPDisk) bool { return adapter.Value(d).Boot })
	if bootIndex < 0 {
		at.Refuse(finding.MissingValue, "no disk is the boot disk", "set boot on one")
		return
	}
	boot, atBoot := disks[bootIndex], at.Index(bootIndex)
	if s.Image = cmp.Or(boot.Image, webhookImage); boot.Image == "" {
		f.Guesses(atBoot.Child("image"), "the Machine API's webhook picks an image by release and architecture; "+webhookImage+" is used", "set one")
	}
	if !strings.Contains(s.Image, "/") {
		s.Image = inProject(project, "global/images/"+s.Image, atBoot.Child("image"))
	}
	s.RootDeviceSize, s.RootDeviceType = adapter.Assumed(boot.SizeGB, webhookDiskGB, atBoot.Child("sizeGb")), boot.Type
	s.RootDiskEncryptionKey = keyToCAPI(boot.EncryptionKey, project, atBoot.Child("encryptionKey"))

	for i := range disks {
		from, at := adapter.Value(disks[i]), at.Index(i)
		if !from.AutoDelete {
			at.Child("autoDelete").Refuse(finding.UnsupportedField, "Cluster API always deletes a disk with its instance", "set it to true, or keep the data on a PersistentVolume")
		}
		if len(from.Labels) > 0 && (i != bootIndex || !maps.Equal(from.Labels, config.Labels)) {
			at.Child("labels").Refuse(finding.UnsupportedField, "Cluster API labels only the boot disk, and as it labels the instance", "move them to the machine's labels")
		}
		if i != bootIndex {
			s.addDisk(from, project, at)
		}
	}
}

func (s *machineSpec) addDisk(from mapiv1.GCPDisk, project string, at finding.Field) {
	added := disk{DeviceType: from.Type, Size: adapter.Required(from.SizeGB, at.Child("sizeGb")), EncryptionKey: keyToCAPI(from.EncryptionKey, project, at.Child("encryptionKey"))}
	if from.Boot || from.Image != "" {
		at.Refuse(finding.UnsupportedField, "under Cluster API every disk but one starts empty and does not boot", "remove image and boot")
	}
	s.checkDisk(added, at)
	s.AdditionalDisks = append(s.AdditionalDisks, added)
}

// checkDisk refuses a disk that the two APIs would not make alike.
func (s *machineSpec) checkDisk(d disk, at finding.Field) {
	if d.EncryptionKey != (encryptionKey{}) && d.EncryptionKey != s.RootDiskEncryptionKey {
		at.Child("encryptionKey").Refuse(finding.UnsupportedField, "Cluster API encrypts every disk with the boot disk's key", "use that key")
	}
	if d.DeviceType == "local-ssd" {
		at.Refuse(finding.UnsupportedField, "only Cluster API attaches local SSDs", "use a persistent disk")
	}
}

func keyToCAPI(from *mapiv1.GCPEncryptionKeyReference, project string, at finding.Field) encryptionKey {
	if adapter.Value(from) == (mapiv1.GCPEncryptionKeyReference{}) {
		return encryptionKey{}
	}
	kms, at := adapter.Value(from.KMSKey), at.Child("kmsKey")
	key := encryptionKey{KeyType: managedKey, KMSKeyServiceAccount: from.KMSKeyServiceAccount}
	key.ManagedKey.KMSKeyName = inProject(cmp.Or(kms.ProjectID, project), fmt.Sprintf("locations/%s/keyRings/%s/cryptoKeys/%s",
		adapter.Required(kms.Location, at.Child("location")), adapter.Required(kms.KeyRing, at.Child("keyRing")), adapter.Required(kms.Name, at.Child("name"))), at)
	return key
}

func inProject(project, name string, at finding.Field) string {
	if project == "" {
		at.Refuse(finding.MissingValue, "Cluster API needs the project here, and it is not known", "set projectID or --"+projectFlag+", or provide the Infrastructure")
	}
	return "projects/" + project + "/" + name
}
