// Package azure converts between AzureMachineProviderSpec and the kinds of
// Cluster API Provider Azure (CAPZ).
package azure

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	subscriptionFlag = "azure-subscription"
	ownerTagPrefix   = "kubernetes.io_cluster."
	idScheme         = "azure://"

	none         = "None"
	enabled      = "Enabled"
	disabled     = "Disabled"
	userAssigned = "UserAssigned"
	evictDelete  = "Delete"
	ultraDisk    = "UltraSSD_LRS"
	premiumDisk  = "Premium_LRS"
)

var (
	cachingTypes    = []string{none, "ReadOnly", "ReadWrite"}
	diagnosticTypes = adapter.Enum{{"AzureManaged", "Managed"}, {"CustomerManaged", "UserManaged"}}
)

// Platform is the Azure adapter.
var Platform = adapter.New(adapter.Of[mapiv1.AzureMachineProviderSpec, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.AzurePlatformType,
		Kinds:            infra.KindsWithIdentity[machineSpec]("Azure", "v1beta1"),
		ProviderSpecKind: "AzureMachineProviderSpec",
		Finalizer:        "azuremachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID", "additionalTags"},
		GeneratedFields:  []string{"sshPublicKey"},
		PausesSilently:   true,
		Credentials:      machine.CredentialsSource{Name: bootstrapSecret},
		AccountFlag:      subscriptionFlag,
	},
	APIVersion:        mapiv1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: "azure-cloud-credentials", Namespace: machine.DefaultMAPIManagedNamespace},
	MAPIOnly: adapter.Gaps{
		{Path: "securityGroup", Why: "Cluster API puts no security group on an interface", Fix: "attach it to the subnet"},
		{Path: "applicationSecurityGroups"},
		{Path: "natRule"},
		{Path: "internalLoadBalancer", Why: "Cluster API chooses the internal load balancer itself, and only for the control plane"},
		{Path: "availabilitySet", Why: "Cluster API names availability sets itself", Fix: "remove it, or use a zone"},
	},
	CAPIOnly: slices.Concat(
		adapter.Refused("dnsServers", "enableIPForwarding", "vmExtensions", "roleAssignmentName", "systemAssignedIdentityRole",
			"osDisk.diffDiskSettings.placement", "dataDisks[].managedDisk.securityProfile"),
		adapter.Gaps{{Path: "image.computeGallery", Fix: "give the image's resource ID as image.id"}, {Path: "image.sharedGallery", Fix: "give the image's resource ID as image.id"}},
		adapter.Dropped("the Machine API installs no extension anyway", "disableVMBootstrapExtension")),
	Status: adapter.Status{
		MAPI:     adapter.StatusFields{ID: "vmId", State: "vmState", Running: "Running"},
		CAPI:     adapter.StatusFields{State: "vmState", Running: "Succeeded"},
		IDPrefix: idScheme,
	},
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

func (s *machineSpec) fillDefaults() {
	s.Identity = cmp.Or(s.Identity, none)
	s.OSDisk.OSType, s.OSDisk.CachingType = cmp.Or(s.OSDisk.OSType, "Linux"), cmp.Or(s.OSDisk.CachingType, none)
	s.Diagnostics.Boot.StorageAccountType = cmp.Or(s.Diagnostics.Boot.StorageAccountType, "Managed")
	for i := range s.DataDisks {
		disk := &s.DataDisks[i]
		if disk.ManagedDisk.StorageAccountType == ultraDisk {
			disk.CachingType = cmp.Or(disk.CachingType, none)
		}
		disk.CachingType = cmp.Or(disk.CachingType, "ReadWrite")
		for lun := int32(0); disk.Lun == nil; lun++ {
			if !slices.ContainsFunc(s.DataDisks, func(d dataDisk) bool { return d.Lun != nil && *d.Lun == lun }) {
				disk.Lun = new(lun)
			}
		}
	}
	if spot := s.SpotVMOptions; spot != nil && spot.EvictionPolicy == "" {
		if spot.EvictionPolicy = "Deallocate"; s.OSDisk.DiffDiskSettings.Option != "" {
			spot.EvictionPolicy = evictDelete
		}
	}
	if len(s.NetworkInterfaces) == 0 {
		s.NetworkInterfaces = []networkInterface{{SubnetName: s.SubnetName, AcceleratedNetworking: s.AcceleratedNetworking}}
		s.SubnetName, s.AcceleratedNetworking = "", nil
	}
	for i := range s.NetworkInterfaces {
		s.NetworkInterfaces[i].PrivateIPConfigs = cmp.Or(s.NetworkInterfaces[i].PrivateIPConfigs, 1)
	}
}
