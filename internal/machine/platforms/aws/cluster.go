package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

var defaultIdentity = identityRef{Kind: "AWSClusterControllerIdentity", Name: "default"}

func infraCluster(config *mapiv1.AWSMachineProviderConfig, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	spec := clusterSpec{
		Region:               cmp.Or(platformStatus(from.Infrastructure).Region, config.Placement.Region),
		ControlPlaneEndpoint: from.Endpoint,
		IdentityRef:          defaultIdentity,
	}
	spec.setBalancers(config.LoadBalancers, at.Child("loadBalancers"))
	if _, primaryIPv6 := dualStack(from.Infrastructure); primaryIPv6 != "" {
		spec.Network.VPC.IPv6 = &struct{}{}
	}
	return adapter.ReadyCluster(spec)
}

func (s *clusterSpec) setBalancers(balancers []mapiv1.LoadBalancerReference, at finding.Field) {
	if len(balancers) == 0 || len(balancers) > 2 {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("Cluster API takes one or two control-plane load balancers, not %d", len(balancers)), "")
		return
	}
	convert := func(i int, scheme string) loadBalancer {
		return loadBalancer{Name: balancers[i].Name, Scheme: scheme, Type: balancerTypes.ToCAPI(string(balancers[i].Type), at.Index(i).Child("type"))}
	}
	internal := max(0, slices.IndexFunc(balancers, func(b mapiv1.LoadBalancerReference) bool { return strings.HasSuffix(b.Name, "-int") }))
	s.LoadBalancer = convert(internal, "internal")
	if len(balancers) == 2 {
		s.SecondaryLoadBalancer = convert(1-internal, "internet-facing")
	}
}

func (s *clusterSpec) balancersToMAPI(at finding.Field) []mapiv1.LoadBalancerReference {
	var converted []mapiv1.LoadBalancerReference
	add := func(balancer loadBalancer, at finding.Field) {
		if balancer.Name != "" {
			kind := balancerTypes.ToMAPI(cmp.Or(balancer.Type, "classic"), at.Child("loadBalancerType"))
			converted = append(converted, mapiv1.LoadBalancerReference{Name: balancer.Name, Type: mapiv1.AWSLoadBalancerType(kind)})
		}
	}
	add(s.LoadBalancer, at.Child("controlPlaneLoadBalancer"))
	add(s.SecondaryLoadBalancer, at.Child("secondaryControlPlaneLoadBalancer"))
	return converted
}

// impliedCluster returns the cluster-wide values of a providerSpec, and refuses those that the cluster contradicts.
func impliedCluster(config *mapiv1.AWSMachineProviderConfig, f *adapter.Forward) clusterSpec {
	actual := jsondoc.Lenient[clusterSpec](f.Cluster.InfraClusterSpec)
	implied := clusterSpec{Region: f.ClusterWide("placement.region", config.Placement.Region, cmp.Or(platformStatus(f.Cluster.Infrastructure).Region, actual.Region))}
	switch at := f.At.Child("loadBalancers"); {
	case !f.ControlPlane && len(config.LoadBalancers) > 0:
		at.Refuse(finding.UnsupportedField, "Cluster API registers only control-plane machines with load balancers", "register the instances another way")
	case !f.ControlPlane:
	case f.Cluster.InfraClusterSpec != nil && !machine.SameItems(config.LoadBalancers, actual.balancersToMAPI(at)):
		at.Refuse(finding.InvalidValue, "these differ from the AWSCluster's control-plane load balancers", "make the names and types equal")
	case len(config.LoadBalancers) > 0:
		implied.setBalancers(config.LoadBalancers, at)
	}
	return implied
}

func clusterToMAPI(cluster machine.Cluster, controlPlane bool, at finding.Field) (region string, balancers []mapiv1.LoadBalancerReference) {
	spec := jsondoc.Lenient[clusterSpec](cluster.InfraClusterSpec)
	if spec.IdentityRef != (identityRef{}) && spec.IdentityRef != defaultIdentity {
		at.Child("identityRef").Refuse(finding.UnsupportedField, "the Machine API has no counterpart of this identity", "use the AWSClusterControllerIdentity named default")
	}
	region = cmp.Or(spec.Region, platformStatus(cluster.Infrastructure).Region)
	if region == "" {
		at.Child("region").Warn(finding.MissingValue, "the region is not known, so the Machine API's webhook must fill it in", "add the AWSCluster or the Infrastructure to the inputs")
	}
	if !controlPlane {
		return region, nil
	}
	if cluster.InfraClusterSpec == nil {
		at.Refuse(finding.MissingValue, "a control-plane machine needs the cluster's load balancers", "add the AWSCluster to the inputs")
	}
	return region, spec.balancersToMAPI(at)
}

func platformStatus(infrastructure *configv1.Infrastructure) configv1.AWSPlatformStatus {
	return adapter.Value(adapter.PlatformStatus(infrastructure).AWS)
}

// dualStack returns what MAPI does by itself on a dual-stack cluster.
func dualStack(infrastructure *configv1.Infrastructure) (dnsName privateDNSName, primaryIPv6 string) {
	bothRecords := privateDNSName{AAAARecord: true, ARecord: true, HostnameType: "resource-name"}
	switch platformStatus(infrastructure).IPFamily {
	case configv1.DualStackIPv6Primary:
		return bothRecords, enabled
	case configv1.DualStackIPv4Primary:
		return bothRecords, disabled
	default:
		return privateDNSName{}, ""
	}
}
