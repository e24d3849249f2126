// Package openstack converts between OpenstackProviderSpec and the kinds of
// Cluster API Provider OpenStack (CAPO).
package openstack

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	credentialsSecret = "openstack-cloud-credentials"
	defaultCloud      = "openstack"
	secretIdentity    = "Secret"
	zoneByName        = "Name"
)

// Platform is the OpenStack adapter.
var Platform = adapter.New(adapter.Of[mapiv1alpha1.OpenstackProviderSpec, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.OpenStackPlatformType,
		Kinds:            infra.KindsOf[machineSpec]("OpenStack", "v1beta1"),
		ProviderSpecKind: "OpenstackProviderSpec",
		Finalizer:        "openstackmachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID", "identityRef"},
		PausesSilently:   true,
		Delegate:         &machine.Delegate{Kind: "OpenStackServer", Version: "v1alpha1"},
		ManagesCluster:   true,
	},
	APIVersion: mapiv1alpha1.GroupVersion.String(),
	MAPIOnly: slices.Concat(
		adapter.Gaps{{Path: "floatingIP", Why: "Cluster API takes floating IPs only from a pool", Fix: "remove it, and attach the address yourself"}},
		adapter.Dropped("the Machine API does not read this either", slices.Concat(
			[]string{"sshUserName", "primarySubnet", "rootVolume.sourceType", "rootVolume.deviceType", "ports[].hostID", "ports[].tenantID", "ports[].projectID",
				"networks[].fixedIp", "networks[].subnets[].portSecurity"},
			retired("securityGroups[]"), retired("networks[]", "status", "adminStateUp", "shared"),
			retired("networks[].subnets[]", "networkId", "subnetpoolId", "enableDhcp"))...)),
	CAPIOnly: slices.Concat(
		adapter.Refused("flavorID", "image.id", "image.imageRef", "floatingIPPoolRef", "schedulerHintAdditionalProperties", "identityRef.region"),
		adapter.Lost("image.filter.tags", "ports[].hostID", "ports[].propagateUplinkStatus", "ports[].valueSpecs")),
	Status: adapter.Status{
		MAPI: adapter.StatusFields{Running: "ACTIVE"}, CAPI: adapter.StatusFields{ID: "instanceID", State: "instanceState", Running: "ACTIVE"}, Initialization: true,
	},
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

// retired lists the fields of a filter that select nothing.
func retired(holder string, more ...string) []string {
	var paths []string
	for _, name := range append(more, "limit", "marker", "sortKey", "sortDir") {
		paths = append(paths, holder+".filter."+name)
	}
	return paths
}

func (s *machineSpec) fillDefaults() {
	if s.IdentityRef != (identityRef{}) {
		s.IdentityRef.Type = cmp.Or(s.IdentityRef.Type, secretIdentity)
	}
	s.RootVolume.AvailabilityZone.fillDefault()
	for i := range s.AdditionalBlockDevices {
		s.AdditionalBlockDevices[i].Storage.Volume.AvailabilityZone.fillDefault()
	}
	slices.SortFunc(s.ServerMetadata, func(a, b metadataItem) int { return cmp.Compare(a.Key, b.Key) })
}

func (z *volumeZone) fillDefault() {
	if z.Name != "" {
		z.From = cmp.Or(z.From, zoneByName)
	} else if z.From == zoneByName {
		z.From = ""
	}
}

// infraCluster names the control plane's network, so that CAPO looks it up and makes none.
func infraCluster(config *mapiv1alpha1.OpenstackProviderSpec, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	spec := clusterSpec{
		ControlPlaneEndpoint: from.Endpoint, DisableAPIServerFloatingIP: true, DisableExternalNetwork: true,
		IdentityRef: identityRef{Type: secretIdentity, Name: credentialsSecret, CloudName: defaultCloud},
		Tags:        []string{"openshiftClusterID=" + from.Infrastructure.Status.InfrastructureName},
	}
	if addresses := adapter.Value(adapter.PlatformStatus(from.Infrastructure).OpenStack).APIServerInternalIPs; len(addresses) > 0 {
		spec.ControlPlaneEndpoint.Host = addresses[0]
	}
	ports := portsToCAPI(config, nil, at)
	if len(ports) == 0 {
		at.Child("networks").Refuse(finding.MissingValue, "nothing names the cluster's network", "create the OpenStackCluster yourself")
		return machine.ClusterObjects{}
	}
	spec.Network = ports[0].Network
	for _, address := range ports[0].FixedIPs {
		if address.Subnet != nil {
			spec.Subnets = append(spec.Subnets, *address.Subnet)
		}
	}
	return machine.ClusterObjects{Body: infra.Body{Spec: jsondoc.Encode(spec)}}
}

// virtualIPs returns the addresses that the Machine API lets every port of networks[] answer for.
func virtualIPs(of machine.Cluster) (pairs []mapiv1alpha1.AddressPair, known bool) {
	status := adapter.PlatformStatus(of.Infrastructure).OpenStack
	if status == nil {
		carried := jsondoc.Lenient[carriedCluster](of.InfraClusterSpec)
		return carried.VirtualIPs, carried.VirtualIPs != nil
	}
	if adapter.Value(status.LoadBalancer).Type != configv1.LoadBalancerTypeUserManaged {
		for _, address := range slices.Concat(status.APIServerInternalIPs, status.IngressIPs) {
			pairs = append(pairs, mapiv1alpha1.AddressPair{IPAddress: address})
		}
	}
	return pairs, true
}
