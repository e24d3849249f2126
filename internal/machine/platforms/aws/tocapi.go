package aws

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const maxPartition = 7

var hostID = regexp.MustCompile(`^h-[0-9a-f]{17}$`)

// ToCAPI implements machine.Platform.
func (Platform) ToCAPI(from machine.MAPIInstance, cluster machine.Cluster, fields machine.Fields) machine.CAPIInstance {
	at := fields.Spec
	var config mapiv1.AWSMachineProviderConfig
	if !jsondoc.Decode(from.ProviderSpec, &config, jsondoc.AnyCase, at) {
		return machine.CAPIInstance{}
	}
	refuseMAPIOnly(&config, at)

	spec := machineSpec{
		ProviderID:           from.ProviderID,
		InstanceID:           instanceID(from.ProviderID, fields.ProviderID),
		AMI:                  ami{ID: amiID(config.AMI, at.Child("ami"))},
		InstanceType:         config.InstanceType,
		AdditionalTags:       tagsToCAPI(config.Tags, at.Child("tags")),
		IAMInstanceProfile:   onlyID(adapter.Value(config.IAMInstanceProfile), at.Child("iamInstanceProfile")),
		PublicIP:             config.PublicIP,
		Subnet:               referenceToCAPI(config.Subnet, at.Child("subnet")),
		SSHKeyName:           config.KeyName,
		NetworkInterfaceType: interfaceTypes.ToCAPI(string(config.NetworkInterfaceType), at.Child("networkInterfaceType")),
		Ignition:             ignition{StorageType: plainUserData},
		SpotMarketOptions:    (*spotOptions)(config.SpotMarketOptions),
	}
	spec.InstanceMetadataOptions.HTTPTokens = httpTokens.ToCAPI(string(config.MetadataServiceOptions.Authentication), at.Child("metadataServiceOptions.authentication"))
	if config.CPUOptions != nil {
		spec.CPUOptions.ConfidentialCompute = confidential.ToCAPI(string(adapter.Value(config.CPUOptions.ConfidentialCompute)), at.Child("cpuOptions.confidentialCompute"))
	}
	for i, group := range config.SecurityGroups {
		spec.AdditionalSecurityGroups = append(spec.AdditionalSecurityGroups, referenceToCAPI(group, at.Child("securityGroups").Index(i)))
	}
	spec.RootVolume, spec.NonRootVolumes = volumesToCAPI(config.BlockDevices, at.Child("blockDevices"))
	spec.PrivateDNSName, spec.AssignPrimaryIPv6 = dualStack(cluster.Infrastructure)
	spec.setMarket(&config, at)
	spec.setPlacement(&config, at)
	spec.fillDefaults()

	return machine.CAPIInstance{
		Spec:           jsondoc.Encode(spec),
		FailureDomain:  config.Placement.AvailabilityZone,
		UserDataSecret: adapter.Value(config.UserDataSecret).Name,
		ControlPlane:   from.ControlPlane,
		ClusterSpec:    jsondoc.Encode(impliedCluster(&config, from.ControlPlane, cluster, at)),
	}
}

func refuseMAPIOnly(config *mapiv1.AWSMachineProviderConfig, at finding.Field) {
	if config.Kind != "" && config.Kind != providerSpecKind {
		at.Child("kind").RefuseValue(config.Kind, providerSpecKind)
	}
	if len(config.InstanceType) < 2 {
		at.Child("instanceType").Refuse(finding.MissingValue, "an instance type is required", "set one, such as m6i.xlarge")
	}
	if config.DeviceIndex != 0 {
		at.Child("deviceIndex").Refuse(finding.UnsupportedField, "Cluster API always attaches the interface at index 0", "set it to 0")
	}
	if !equality.Semantic.DeepEqual(config.ObjectMeta, metav1.ObjectMeta{}) {
		at.Child("metadata").Refuse(finding.UnsupportedField, "Cluster API has no such field", "remove it")
	}
	if secret := config.CredentialsSecret; secret != nil && secret.Name != "" && secret.Name != credentialsSecret {
		at.Child("credentialsSecret.name").Refuse(finding.UnsupportedField, "Cluster API has one identity for the whole cluster", "use "+credentialsSecret)
	}
}

func instanceID(providerID string, at finding.Field) string {
	if providerID == "" {
		return ""
	}
	_, id, found := strings.Cut(path.Base(providerID), "i-")
	if !found {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%q holds no instance ID", providerID), "use the form aws:///<zone>/i-<id>")
	}
	return "i-" + id
}

func amiID(image mapiv1.AWSResourceReference, at finding.Field) string {
	if adapter.Value(image.ARN) != "" {
		at.Child("arn").Refuse(finding.UnsupportedField, "Cluster API finds an image only by its ID", "give ami.id alone")
	}
	if len(image.Filters) > 0 {
		at.Child("filters").Refuse(finding.UnsupportedField, "Cluster API finds an image only by its ID", "give ami.id alone")
	}
	id := adapter.Value(image.ID)
	if id == "" {
		at.Child("id").Refuse(finding.MissingValue, "an image ID is required", "")
	}
	return id
}

// noteUnused reports a way of naming a resource that CAPA lacks. Beside one that it has, MAPI ignored it too.
func noteUnused(given, otherwiseNamed bool, at finding.Field) {
	switch {
	case given && otherwiseNamed:
		at.Warn(finding.DroppedField, "the resource is already named another way, so this is left out", "")
	case given:
		at.Refuse(finding.UnsupportedField, "Cluster API cannot find the resource this way", "give its id")
	}
}

func onlyID(from mapiv1.AWSResourceReference, at finding.Field) string {
	id := adapter.Value(from.ID)
	noteUnused(adapter.Value(from.ARN) != "", id != "", at.Child("arn"))
	noteUnused(len(from.Filters) > 0, id != "", at.Child("filters"))
	return id
}

// referenceToCAPI keeps the ID or the filters. MAPI prefers the ID, and CAPA's webhook refuses both.
func referenceToCAPI(from mapiv1.AWSResourceReference, at finding.Field) reference {
	if adapter.Value(from.ID) != "" {
		return reference{ID: onlyID(from, at)}
	}
	noteUnused(adapter.Value(from.ARN) != "", len(from.Filters) > 0, at.Child("arn"))
	var converted reference
	for _, f := range from.Filters {
		converted.Filters = append(converted.Filters, filter{Name: f.Name, Values: append([]string{}, f.Values...)})
	}
	return converted
}

// tagsToCAPI keeps the first of two tags with one name, as MAPI does.
func tagsToCAPI(tags []mapiv1.TagSpecification, at finding.Field) map[string]string {
	converted := make(map[string]string, len(tags))
	for i, tag := range tags {
		if earlier, repeated := converted[tag.Name]; !repeated {
			converted[tag.Name] = tag.Value
		} else if earlier != tag.Value {
			at.Index(i).Warn(finding.DroppedField, fmt.Sprintf("an earlier tag is also named %q", tag.Name), "keep one of them")
		}
	}
	return converted
}

func (s *machineSpec) setMarket(config *mapiv1.AWSMachineProviderConfig, at finding.Field) {
	s.CapacityReservationID = config.CapacityReservationID
	s.MarketType = marketTypes.ToCAPI(string(config.MarketType), at.Child("marketType"))
	spot := s.SpotMarketOptions != nil || s.MarketType == marketSpot
	switch {
	case spot && s.CapacityReservationID != "":
		at.Child("capacityReservationId").Refuse(finding.InvalidValue, "a spot instance cannot use a capacity reservation", "remove one of the two")
	case spot && s.MarketType != "" && s.MarketType != marketSpot:
		at.Child("marketType").Refuse(finding.InvalidValue, s.MarketType+" contradicts spotMarketOptions", "remove one of the two")
	case s.MarketType == marketBlock && s.CapacityReservationID == "":
		at.Child("capacityReservationId").Refuse(finding.MissingValue, "a capacity block needs its reservation", "")
	}
}

func (s *machineSpec) setPlacement(config *mapiv1.AWSMachineProviderConfig, at finding.Field) {
	s.PlacementGroupName = config.PlacementGroupName
	s.PlacementGroupPartition = int64(adapter.Value(config.PlacementGroupPartition))
	if s.PlacementGroupPartition < 0 || s.PlacementGroupPartition > maxPartition {
		at.Child("placementGroupPartition").Refuse(finding.InvalidValue, "a partition is between 1 and 7", "")
	}
	s.Tenancy = tenancies.ToCAPI(string(config.Placement.Tenancy), at.Child("placement.tenancy"))

	host := config.Placement.Host
	if host == nil {
		return
	}
	at = at.Child("placement.host")
	s.HostAffinity = affinities.ToCAPI(string(adapter.Value(host.Affinity)), at.Child("affinity"))
	if host.DedicatedHost != nil {
		s.setDedicatedHost(host.DedicatedHost, at.Child("dedicatedHost"))
	} else if s.HostAffinity == affinityHost {
		at.Child("dedicatedHost").Refuse(finding.MissingValue, "affinity DedicatedHost needs a host", "give its id, or allocationStrategy Dynamic")
	}
	if s.Tenancy != tenancyHost && host.DedicatedHost != nil {
		at.Refuse(finding.InvalidValue, "a dedicated host needs tenancy host", "set placement.tenancy")
	}
}

func (s *machineSpec) setDedicatedHost(host *mapiv1.DedicatedHost, at finding.Field) {
	switch strategy := adapter.Value(host.AllocationStrategy); strategy {
	case mapiv1.AllocationStrategyUserProvided, "":
		s.HostID = host.ID
		if !hostID.MatchString(host.ID) {
			at.Child("id").Refuse(finding.InvalidValue, "Cluster API takes h- and 17 lower-case hex digits", "")
		}
		if host.DynamicHostAllocation != nil {
			at.Child("dynamicHostAllocation").Refuse(finding.InvalidValue, "this needs allocationStrategy Dynamic", "")
		}
	case mapiv1.AllocationStrategyDynamic:
		tags := adapter.Value(adapter.Value(host.DynamicHostAllocation).Tags)
		s.DynamicHostAllocation = &hostAllocation{Tags: tagsToCAPI(tags, at.Child("dynamicHostAllocation.tags"))}
		if host.ID != "" {
			at.Child("id").Refuse(finding.InvalidValue, "a dynamic host has no ID yet", "remove it")
		}
		if s.HostAffinity != affinityHost {
			at.Child("allocationStrategy").Refuse(finding.InvalidValue, "Cluster API allocates a host only with affinity DedicatedHost", "set that affinity")
		}
	default:
		at.Child("allocationStrategy").RefuseValue(string(strategy), "UserProvided", "Dynamic")
	}
}
