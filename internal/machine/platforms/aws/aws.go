// Package aws converts between AWSMachineProviderConfig and the kinds of
// Cluster API Provider AWS (CAPA).
package aws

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
	enabled  = "enabled"
	disabled = "disabled"

	tokensOptional  = "optional"
	affinityAny     = "default"
	affinityHost    = "host"
	tenancyHost     = "host"
	plainUserData   = "UnencryptedUserData"
	marketSpot      = "Spot"
	marketBlock     = "CapacityBlock"
	defaultVolumeGB = 120
)

// Each pair is MAPI's spelling, then CAPA's.
var (
	interfaceTypes = adapter.Enum{{"ENA", "interface"}, {"EFA", "efa"}}
	httpTokens     = adapter.Enum{{"Optional", tokensOptional}, {"Required", "required"}}
	affinities     = adapter.Enum{{"AnyAvailable", affinityAny}, {"DedicatedHost", affinityHost}}
	balancerTypes  = adapter.Enum{{"classic", "classic"}, {"classic", "elb"}, {"network", "nlb"}}
	tenancies      = adapter.SameSpelling("default", "dedicated", tenancyHost)
	marketTypes    = adapter.SameSpelling("OnDemand", marketSpot, marketBlock)
	confidential   = adapter.SameSpelling("Disabled", "AMDEncryptedVirtualizationNestedPaging")
)

// Platform is the AWS adapter.
var Platform = adapter.New(adapter.Of[mapiv1.AWSMachineProviderConfig, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.AWSPlatformType,
		Kinds:            infra.KindsOf[machineSpec]("AWS", "v1beta2"),
		ProviderSpecKind: "AWSMachineProviderConfig",
		Finalizer:        "awsmachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID", "instanceID", "additionalTags", "additionalSecurityGroups"},
	},
	APIVersion:        mapiv1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: "aws-cloud-credentials"},
	MAPIOnly: adapter.Gaps{
		{Path: "ami.arn", Why: "Cluster API finds an image only by its ID", Fix: "give ami.id alone"},
		{Path: "ami.filters", Why: "Cluster API finds an image only by its ID", Fix: "give ami.id alone"},
		{Path: "deviceIndex", Why: "Cluster API always attaches the interface at index 0", Fix: "set it to 0"},
	},
	CAPIOnly: slices.Concat(
		adapter.Refused("ami.eksLookupType", "imageLookupFormat", "imageLookupOrg", "imageLookupBaseOS",
			"securityGroupOverrides", "networkInterfaces", "uncompressedUserData", "ignition.proxy", "ignition.tls",
			"cloudInit.insecureSkipSecretsManager", "cloudInit.secretCount", "cloudInit.secretPrefix", "cloudInit.secureSecretsBackend",
			"elasticIpPool", "cpuOptions.nestedVirtualization"),
		adapter.Dropped("the Machine API always passes user data as it is", "ignition.version")),
	Status: adapter.Status{
		MAPI:       adapter.StatusFields{ID: "instanceId", State: "instanceState", Running: "running"},
		CAPI:       adapter.StatusFields{State: "instanceState", Running: "running"},
		MoreToCAPI: statusToCAPI, MoreToMAPI: statusToMAPI,
	},
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

// fillDefaults spells out what the CRD would fill in.
func (s *machineSpec) fillDefaults() {
	options := &s.InstanceMetadataOptions
	options.HTTPEndpoint = cmp.Or(options.HTTPEndpoint, enabled)
	options.HTTPProtocolIPv6 = cmp.Or(options.HTTPProtocolIPv6, disabled)
	options.HTTPPutResponseHopLimit = cmp.Or(options.HTTPPutResponseHopLimit, 1)
	options.HTTPTokens = cmp.Or(options.HTTPTokens, tokensOptional)
	options.InstanceMetadataTags = cmp.Or(options.InstanceMetadataTags, disabled)
	s.HostAffinity = cmp.Or(s.HostAffinity, affinityAny)
	// Older webhooks fill the version in, and it has no effect on plain user data.
	s.Ignition.Version = ""
}
