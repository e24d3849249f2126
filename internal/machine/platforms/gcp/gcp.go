// Package gcp converts between GCPMachineProviderSpec and the kinds of
// Cluster API Provider GCP (CAPG).
package gcp

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	projectFlag      = "gcp-project"
	ownerLabelPrefix = "kubernetes-io-cluster-"

	enabled      = "Enabled"
	disabled     = "Disabled"
	standardDisk = "pd-standard"
	managedKey   = "Managed"
)

// Platform is the GCP adapter.
var Platform = adapter.New(adapter.Of[mapiv1.GCPMachineProviderSpec, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.GCPPlatformType,
		Kinds:            infra.KindsOf[machineSpec]("GCP", "v1beta1"),
		ProviderSpecKind: "GCPMachineProviderSpec",
		Finalizer:        "gcpmachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID", "additionalLabels", "additionalNetworkTags"},
		PausesSilently:   true,
		AccountFlag:      projectFlag,
	},
	APIVersion:        mapiv1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: "gcp-cloud-credentials"},
	MAPIOnly: adapter.Gaps{
		{Path: "targetPools", Why: "Cluster API registers no instance with a target pool", Fix: "register the instances another way"},
		{Path: "deletionProtection"},
	},
	CAPIOnly: adapter.Refused("aliasIPRanges", "rootDiskEncryptionKey.suppliedKey", "additionalDisks[].encryptionKey.suppliedKey"),
	Status: adapter.Status{
		MAPI: adapter.StatusFields{ID: "instanceId", State: "instanceState", Running: "RUNNING"},
		CAPI: adapter.StatusFields{State: "instanceState", Running: "RUNNING"},
	},
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

func (s *machineSpec) fillDefaults() {
	const defaultDiskGB = 30
	s.IPForwarding = cmp.Or(s.IPForwarding, enabled)
	s.RootDeviceSize, s.RootDeviceType = cmp.Or(s.RootDeviceSize, defaultDiskGB), cmp.Or(s.RootDeviceType, standardDisk)
	s.Image, s.ImageFamily = cmp.Or(s.Image, s.ImageFamily), ""
	if s.ProvisioningModel == "Standard" {
		s.ProvisioningModel = ""
	}
	if s.ServiceAccount == nil {
		s.ServiceAccount = &serviceAccount{Email: "default", Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}}
	}
	for i := range s.AdditionalDisks {
		disk := &s.AdditionalDisks[i]
		disk.Size, disk.DeviceType = cmp.Or(disk.Size, defaultDiskGB), cmp.Or(disk.DeviceType, standardDisk)
	}
}

func infraCluster(config *mapiv1.GCPMachineProviderSpec, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	spec := knownCluster(machine.Cluster{Infrastructure: from.Infrastructure})
	spec.Project = adapter.Required(cmp.Or(spec.Project, config.ProjectID), at.Child("projectID"))
	spec.Region = adapter.Required(cmp.Or(spec.Region, config.Region), at.Child("region"))
	spec.ControlPlaneEndpoint = from.Endpoint
	if len(config.NetworkInterfaces) > 0 {
		nic := adapter.Value(config.NetworkInterfaces[0])
		spec.Network = network{Name: nic.Network, HostProject: nic.ProjectID}
	}
	adapter.Required(spec.Network.Name, at.Child("networkInterfaces").Index(0).Child("network"))
	return adapter.ReadyCluster(spec)
}

// knownCluster gathers the cluster-wide values from wherever they are to be had.
func knownCluster(from machine.Cluster) clusterSpec {
	spec, status := jsondoc.Lenient[clusterSpec](from.InfraClusterSpec), adapter.Value(adapter.PlatformStatus(from.Infrastructure).GCP)
	spec.Project, spec.Region = cmp.Or(spec.Project, status.ProjectID, from.Account), cmp.Or(spec.Region, status.Region)
	return spec
}

func acceleratorPrefix(zone string) string { return "zones/" + zone + "/acceleratorTypes/" }
