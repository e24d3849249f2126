package aws

import (
	"maps"
	"regexp"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

var mapiHostID = regexp.MustCompile(`^h-([0-9a-f]{8}|[0-9a-f]{17})$`)

func toMAPI(spec *machineSpec, b *adapter.Back) mapiv1.AWSMachineProviderConfig {
	at := b.At
	spec.checkCAPIOnly(b)
	config := mapiv1.AWSMachineProviderConfig{
		AMI:                     mapiv1.AWSResourceReference{ID: new(adapter.Required(spec.AMI.ID, at.Child("ami.id")))},
		InstanceType:            spec.InstanceType,
		Tags:                    tagsToMAPI(spec.AdditionalTags),
		KeyName:                 spec.SSHKeyName,
		PublicIP:                spec.PublicIP,
		NetworkInterfaceType:    mapiv1.AWSNetworkInterfaceType(interfaceTypes.ToMAPI(spec.NetworkInterfaceType, at.Child("networkInterfaceType"))),
		Subnet:                  referenceToMAPI(spec.Subnet),
		BlockDevices:            volumesToMAPI(spec, at),
		SpotMarketOptions:       (*mapiv1.SpotMarketOptions)(spec.SpotMarketOptions),
		PlacementGroupName:      spec.PlacementGroupName,
		PlacementGroupPartition: toInt32(spec.PlacementGroupPartition, at.Child("placementGroupPartition")),
		CapacityReservationID:   spec.CapacityReservationID,
		MarketType:              mapiv1.MarketType(marketTypes.ToMAPI(spec.MarketType, at.Child("marketType"))),
		Placement: mapiv1.Placement{
			AvailabilityZone: b.FailureDomain,
			Tenancy:          mapiv1.InstanceTenancy(tenancies.ToMAPI(spec.Tenancy, at.Child("tenancy"))),
			Host:             spec.hostToMAPI(at),
		},
	}
	config.MetadataServiceOptions.Authentication = mapiv1.MetadataServiceAuthentication(
		httpTokens.ToMAPI(spec.InstanceMetadataOptions.HTTPTokens, at.Child("instanceMetadataOptions.httpTokens")))
	if policy := confidential.ToMAPI(spec.CPUOptions.ConfidentialCompute, at.Child("cpuOptions.confidentialCompute")); policy != "" {
		config.CPUOptions = &mapiv1.CPUOptions{ConfidentialCompute: new(mapiv1.AWSConfidentialComputePolicy(policy))}
	}
	if spec.IAMInstanceProfile != "" {
		config.IAMInstanceProfile = &mapiv1.AWSResourceReference{ID: &spec.IAMInstanceProfile}
	}
	for _, group := range spec.AdditionalSecurityGroups {
		config.SecurityGroups = append(config.SecurityGroups, referenceToMAPI(group))
	}
	config.Placement.Region, config.LoadBalancers = clusterToMAPI(b.Cluster, b.ControlPlane, b.AtCluster)
	b.InstanceType, b.Region, b.Zone = spec.InstanceType, config.Placement.Region, b.FailureDomain
	return config
}

// checkCAPIOnly judges the fields of which the Machine API has one value only.
func (s *machineSpec) checkCAPIOnly(b *adapter.Back) {
	options, atOptions := s.InstanceMetadataOptions, b.At.Child("instanceMetadataOptions")
	adapter.Inexpressible(options.HTTPEndpoint != enabled, atOptions.Child("httpEndpoint"))
	adapter.Inexpressible(options.HTTPProtocolIPv6 != disabled, atOptions.Child("httpProtocolIpv6"))
	adapter.Inexpressible(options.HTTPPutResponseHopLimit != 1, atOptions.Child("httpPutResponseHopLimit"))
	adapter.Inexpressible(options.InstanceMetadataTags != disabled, atOptions.Child("instanceMetadataTags"))

	warn := func(given bool, field, why string) {
		if given {
			b.At.Child(field).Warn(finding.DroppedField, "the Machine API "+why, "")
		}
	}
	if preference := s.CapacityReservationPreference; preference != "" {
		// With an ID, an instance runs only in that reservation anyway.
		implicit := preference == "Open" || s.CapacityReservationID != ""
		adapter.Inexpressible(!implicit, b.At.Child("capacityReservationPreference"))
		warn(implicit, "capacityReservationPreference", "behaves this way without being told")
	}
	// With no Infrastructure, the values may be just those of its IP family.
	followsFamily := func(differs, changesInstance bool, field string) {
		const why = "follows the cluster's IP family"
		if differs && changesInstance && b.Cluster.Infrastructure != nil {
			b.Loses(b.At.Child(field), "the Machine API "+why, "remove it")
		} else {
			warn(differs, field, why)
		}
	}
	dnsName, primaryIPv6 := dualStack(b.Cluster.Infrastructure)
	followsFamily(s.PrivateDNSName != dnsName && s.PrivateDNSName != privateDNSName{}, true, "privateDnsName")
	followsFamily(s.AssignPrimaryIPv6 != primaryIPv6 && s.AssignPrimaryIPv6 != "", s.AssignPrimaryIPv6 == enabled || primaryIPv6 == enabled, "assignPrimaryIPv6")
	warn(s.Ignition.StorageType != plainUserData && s.Ignition.StorageType != "", "ignition.storageType", "always passes user data as it is")
	warn(s.InstanceID != "" && s.ProviderID == "", "instanceID", "knows an instance only by its providerID")
}

func (s *machineSpec) hostToMAPI(at finding.Field) *mapiv1.HostPlacement {
	affinity := mapiv1.HostAffinity(affinities.ToMAPI(s.HostAffinity, at.Child("hostAffinity")))
	host := &mapiv1.HostPlacement{Affinity: &affinity}
	switch dynamic := s.DynamicHostAllocation; {
	case dynamic != nil && (s.HostID != "" || s.HostAffinity != affinityHost):
		at.Child("dynamicHostAllocation").Refuse(finding.InvalidValue, "this needs hostAffinity host and no hostID", "")
	case dynamic != nil:
		host.DedicatedHost = &mapiv1.DedicatedHost{AllocationStrategy: new(mapiv1.AllocationStrategyDynamic)}
		if len(dynamic.Tags) > 0 {
			host.DedicatedHost.DynamicHostAllocation = &mapiv1.DynamicHostAllocationSpec{Tags: new(tagsToMAPI(dynamic.Tags))}
		}
	case s.HostID != "":
		host.DedicatedHost = &mapiv1.DedicatedHost{AllocationStrategy: new(mapiv1.AllocationStrategyUserProvided), ID: s.HostID}
		if !mapiHostID.MatchString(s.HostID) {
			at.Child("hostID").Refuse(finding.InvalidValue, "the Machine API takes h- and 8 or 17 lower-case hex digits", "")
		}
	case s.HostAffinity == affinityHost:
		at.Child("hostAffinity").Refuse(finding.InvalidValue, "affinity host needs a hostID or dynamicHostAllocation", "give one, or use default")
	case s.Tenancy != tenancyHost:
		return nil
	}
	return host
}

func referenceToMAPI(from reference) mapiv1.AWSResourceReference {
	converted := mapiv1.AWSResourceReference{ID: machine.NilIfZero(from.ID)}
	for _, f := range from.Filters {
		converted.Filters = append(converted.Filters, mapiv1.Filter(f))
	}
	return converted
}

func tagsToMAPI(tags map[string]string) []mapiv1.TagSpecification {
	var converted []mapiv1.TagSpecification
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		converted = append(converted, mapiv1.TagSpecification{Name: name, Value: tags[name]})
	}
	return converted
}
