package aws

import (
	"maps"
	"regexp"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
)

var mapiHostID = regexp.MustCompile(`^h-([0-9a-f]{8}|[0-9a-f]{17})$`)

// ToMAPI implements machine.Platform.
func (Platform) ToMAPI(from machine.CAPIInstance, cluster machine.Cluster, fields machine.Fields) machine.MAPIInstance {
	at := fields.Spec
	var spec machineSpec
	if !jsondoc.Decode(from.Spec, &spec, jsondoc.ExactCase, at) {
		return machine.MAPIInstance{}
	}
	spec.fillDefaults()
	spec.checkCAPIOnly(cluster, at)

	config := mapiv1.AWSMachineProviderConfig{
		TypeMeta:                metav1.TypeMeta{APIVersion: mapiv1.GroupVersion.String(), Kind: providerSpecKind},
		AMI:                     mapiv1.AWSResourceReference{ID: &spec.AMI.ID},
		InstanceType:            spec.InstanceType,
		Tags:                    tagsToMAPI(spec.AdditionalTags),
		CredentialsSecret:       &corev1.LocalObjectReference{Name: credentialsSecret},
		KeyName:                 spec.SSHKeyName,
		PublicIP:                spec.PublicIP,
		NetworkInterfaceType:    mapiv1.AWSNetworkInterfaceType(interfaceTypes.ToMAPI(spec.NetworkInterfaceType, at.Child("networkInterfaceType"))),
		Subnet:                  referenceToMAPI(spec.Subnet),
		BlockDevices:            volumesToMAPI(&spec, at),
		SpotMarketOptions:       (*mapiv1.SpotMarketOptions)(spec.SpotMarketOptions),
		PlacementGroupName:      spec.PlacementGroupName,
		PlacementGroupPartition: toInt32(spec.PlacementGroupPartition, at.Child("placementGroupPartition")),
		CapacityReservationID:   spec.CapacityReservationID,
		MarketType:              mapiv1.MarketType(marketTypes.ToMAPI(spec.MarketType, at.Child("marketType"))),
		Placement: mapiv1.Placement{
			AvailabilityZone: from.FailureDomain,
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
	if from.UserDataSecret != "" {
		config.UserDataSecret = &corev1.LocalObjectReference{Name: from.UserDataSecret}
	}
	for _, group := range spec.AdditionalSecurityGroups {
		config.SecurityGroups = append(config.SecurityGroups, referenceToMAPI(group))
	}
	config.Placement.Region, config.LoadBalancers = clusterToMAPI(cluster, from.ControlPlane, fields.Cluster)

	return machine.MAPIInstance{
		ProviderSpec: jsondoc.Encode(config),
		ProviderID:   spec.ProviderID,
		ControlPlane: from.ControlPlane,
		InstanceType: spec.InstanceType,
		Region:       config.Placement.Region,
		Zone:         from.FailureDomain,
	}
}

func (s *machineSpec) checkCAPIOnly(cluster machine.Cluster, at finding.Field) {
	options := s.InstanceMetadataOptions
	for _, field := range []struct {
		path  string
		given bool
	}{
		{"ami.eksLookupType", s.AMI.EKSLookupType != ""},
		{"imageLookupFormat", s.ImageLookupFormat != ""},
		{"imageLookupOrg", s.ImageLookupOrg != ""},
		{"imageLookupBaseOS", s.ImageLookupBaseOS != ""},
		{"securityGroupOverrides", len(s.SecurityGroupOverrides) > 0},
		{"networkInterfaces", len(s.NetworkInterfaces) > 0},
		{"uncompressedUserData", s.UncompressedUserData != nil},
		{"cloudInit", s.CloudInit != cloudInit{}},
		{"ignition.proxy", s.Ignition.Proxy != nil},
		{"ignition.tls", s.Ignition.TLS != nil},
		{"elasticIpPool", s.ElasticIPPool != nil},
		{"cpuOptions.nestedVirtualization", s.CPUOptions.NestedVirtualization == enabled},
		// With an ID, an instance runs only in that reservation anyway.
		{"capacityReservationPreference", s.CapacityReservationID == "" && s.CapacityReservationPreference != "" && s.CapacityReservationPreference != "Open"},
		{"instanceMetadataOptions.httpEndpoint", options.HTTPEndpoint != enabled},
		{"instanceMetadataOptions.httpProtocolIpv6", options.HTTPProtocolIPv6 != disabled},
		{"instanceMetadataOptions.httpPutResponseHopLimit", options.HTTPPutResponseHopLimit != 1},
		{"instanceMetadataOptions.instanceMetadataTags", options.InstanceMetadataTags != disabled},
	} {
		if field.given {
			at.Child(field.path).Refuse(finding.UnsupportedField, "the Machine API cannot express this", "remove it")
		}
	}
	if s.AMI.ID == "" {
		at.Child("ami.id").Refuse(finding.MissingValue, "the Machine API needs an image ID", "")
	}

	dnsName, primaryIPv6 := dualStack(cluster.Infrastructure)
	for _, field := range []struct {
		path, why string
		given     bool
	}{
		{"privateDnsName", "follows the cluster's IP family", s.PrivateDNSName != dnsName && s.PrivateDNSName != privateDNSName{}},
		{"assignPrimaryIPv6", "follows the cluster's IP family", s.AssignPrimaryIPv6 != primaryIPv6 && s.AssignPrimaryIPv6 != ""},
		{"ignition.storageType", "always passes user data as it is", s.Ignition.StorageType != plainUserData && s.Ignition.StorageType != ""},
		{"ignition.version", "always passes user data as it is", s.Ignition.Version != ""},
		{"cpuOptions.nestedVirtualization", "leaves this off", s.CPUOptions.NestedVirtualization == disabled},
		{"capacityReservationPreference", "behaves this way without being told", s.CapacityReservationPreference == "Open" || s.CapacityReservationPreference != "" && s.CapacityReservationID != ""},
		{"instanceID", "knows an instance only by its providerID", s.InstanceID != "" && s.ProviderID == ""},
	} {
		if field.given {
			at.Child(field.path).Warn(finding.DroppedField, "the Machine API "+field.why, "")
		}
	}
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
