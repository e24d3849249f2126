// Package aws converts between AWSMachineProviderConfig and the kinds of
// Cluster API Provider AWS (CAPA).
package aws

import (
	"cmp"
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

const (
	providerSpecKind  = "AWSMachineProviderConfig"
	credentialsSecret = "aws-cloud-credentials" //nolint:gosec // A Secret's name.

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
	interfaceTypes = machine.Enum{{"ENA", "interface"}, {"EFA", "efa"}}
	httpTokens     = machine.Enum{{"Optional", tokensOptional}, {"Required", "required"}}
	affinities     = machine.Enum{{"AnyAvailable", affinityAny}, {"DedicatedHost", affinityHost}}
	balancerTypes  = machine.Enum{{"classic", "classic"}, {"classic", "elb"}, {"network", "nlb"}}
	tenancies      = machine.SameSpelling("default", "dedicated", tenancyHost)
	marketTypes    = machine.SameSpelling("OnDemand", marketSpot, marketBlock)
	confidential   = machine.SameSpelling("Disabled", "AMDEncryptedVirtualizationNestedPaging")
)

var traits = machine.Traits{
	Type:             configv1.AWSPlatformType,
	Kinds:            infra.KindsOf[Platform]("AWS", "v1beta2"),
	ProviderSpecKind: providerSpecKind,
	Finalizer:        "awsmachine.infrastructure.cluster.x-k8s.io",
	MutableFields:    []string{"providerID", "instanceID", "additionalTags", "additionalSecurityGroups"},
	CAPIOnlyFields: []string{
		"ami.eksLookupType", "imageLookupFormat", "imageLookupOrg", "imageLookupBaseOS",
		"securityGroupOverrides", "networkInterfaces", "uncompressedUserData", "ignition.proxy", "ignition.tls",
		"cloudInit.insecureSkipSecretsManager", "cloudInit.secretCount", "cloudInit.secretPrefix", "cloudInit.secureSecretsBackend",
		"elasticIpPool", "cpuOptions.nestedVirtualization",
	},
}

// Platform is the AWS adapter.
type Platform struct{}

var _ machine.Platform = Platform{}

// Traits implements machine.Platform.
func (Platform) Traits() machine.Traits { return traits }

// Normalize implements machine.Platform.
func (Platform) Normalize(raw json.RawMessage) json.RawMessage {
	spec := jsondoc.Lenient[machineSpec](raw)
	spec.fillDefaults()
	// Older webhooks fill the version in, and it has no effect on plain user data.
	spec.Ignition.Version = ""
	return jsondoc.Encode(spec)
}

// fillDefaults spells out what the CRD would fill in.
func (s *machineSpec) fillDefaults() {
	options := &s.InstanceMetadataOptions
	options.HTTPEndpoint = cmp.Or(options.HTTPEndpoint, enabled)
	options.HTTPProtocolIPv6 = cmp.Or(options.HTTPProtocolIPv6, disabled)
	options.HTTPPutResponseHopLimit = cmp.Or(options.HTTPPutResponseHopLimit, 1)
	options.HTTPTokens = cmp.Or(options.HTTPTokens, tokensOptional)
	options.InstanceMetadataTags = cmp.Or(options.InstanceMetadataTags, disabled)
	s.HostAffinity = cmp.Or(s.HostAffinity, affinityAny)
}
