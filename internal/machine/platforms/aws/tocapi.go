package aws

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const maxPartition = 7

var hostID = regexp.MustCompile(`^h-[0-9a-f]{17}$`)

func toCAPI(config *mapiv1.AWSMachineProviderConfig, f *adapter.Forward) machineSpec {
	at := f.At
	f.FailureDomain, f.ClusterSpec = config.Placement.AvailabilityZone, jsondoc.Encode(impliedCluster(config, f))
	if len(config.InstanceType) < 2 {
		at.Child("instanceType").Refuse(finding.MissingValue, "an instance type is required", "set one, such as m6i.xlarge")
	}
	spec := machineSpec{
		ProviderID:           f.ProviderID,
		InstanceID:           instanceID(f.ProviderID, f.AtProviderID),
		AMI:                  ami{ID: adapter.Required(adapter.Value(config.AMI.ID), at.Child("ami.id"))},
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
	spec.CPUOptions.ConfidentialCompute = confidential.ToCAPI(string(adapter.Value(adapter.Value(config.CPUOptions).ConfidentialCompute)), at.Child("cpuOptions.confidentialCompute"))
	spec.AdditionalSecurityGroups = adapter.Each(config.SecurityGroups, at.Child("securityGroups"), referenceToCAPI)
	spec.RootVolume, spec.NonRootVolumes = volumesToCAPI(config.BlockDevices, f, at.Child("blockDevices"))
	spec.PrivateDNSName, spec.AssignPrimaryIPv6 = dualStack(f.Cluster.Infrastructure)
	spec.setMarket(config, at)
	spec.setPlacement(config, at)
	return spec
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
