package openstack

import (
	"slices"
	"strings"

	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

// portsToCAPI puts networks before ports, as the Machine API does. The order
// gives the primary interface, and the names by which CAPO adopts the ports.
func portsToCAPI(config *mapiv1alpha1.OpenstackProviderSpec, vips []mapiv1alpha1.AddressPair, at finding.Field) []port {
	networks := adapter.Each(config.Networks, at.Child("networks"), func(from mapiv1alpha1.NetworkParam, at finding.Field) []port {
		return networkPorts(from, vips, at)
	})
	return append(slices.Concat(networks...), adapter.Each(config.Ports, at.Child("ports"), portToCAPI)...)
}

// networkPorts gives one port for a network, or one for each subnet if no network is named.
func networkPorts(from mapiv1alpha1.NetworkParam, vips []mapiv1alpha1.AddressPair, at finding.Field) []port {
	common := port{
		Network: networkToCAPI(from, at), Tags: distinct(from.PortTags), VNICType: from.VNICType,
		Profile: profileToCAPI(from.Profile, at.Child("profile")), DisablePortSecurity: negated(from.PortSecurity),
	}
	// Neutron rejects address pairs on a port that has no port security.
	secure := func(p port) port {
		if !from.NoAllowedAddressPairs && !adapter.Value(p.DisablePortSecurity) {
			p.AllowedAddressPairs = vips
		}
		return p
	}
	withSubnet := func(p port, subnet mapiv1alpha1.SubnetParam, at finding.Field) port {
		p.FixedIPs = append(p.FixedIPs, fixedIP{Subnet: subnetToCAPI(subnet, at)})
		p.Tags = distinct(slices.Concat(p.Tags, subnet.PortTags))
		return p
	}
	at = at.Child("subnets")
	if common.Network == nil {
		adapter.Required(len(from.Subnets), at)
		return adapter.Each(from.Subnets, at, func(subnet mapiv1alpha1.SubnetParam, at finding.Field) port {
			return secure(withSubnet(common, subnet, at))
		})
	}
	for i, subnet := range from.Subnets {
		common = withSubnet(common, subnet, at.Index(i))
	}
	return []port{secure(common)}
}

// vetoPorts holds back the ports that CAPO would make otherwise than the Machine API does.
func (s *machineSpec) vetoPorts(f *adapter.Forward) {
	clusterSubnets := jsondoc.Lenient[clusterSpec](f.Cluster.InfraClusterSpec).Subnets
	isClusters := func(subnet selector) bool {
		return slices.Equal(clusterSubnets, []selector{subnet}) || len(clusterSubnets) == 0 && subnet.Filter.Name == f.Cluster.Name+"-nodes"
	}
	for _, p := range s.Ports {
		if p.Network == nil && len(p.FixedIPs) > 0 && !isClusters(adapter.Value(p.FixedIPs[0].Subnet)) {
			f.VetoAlways(f.At.Child("networks"), "the provider puts a port that names only a subnet on the cluster's subnet instead", "give the network's uuid or filter too")
		}
	}
	if s.widensAPort() {
		f.VetoNew(f.At.Child("ports"), "Cluster API adds the machine's security groups to a port that has its own", "list them, by ID, in both places")
	}
}

// widensAPort reports whether a port gets more security groups from CAPO, which adds the machine's, than from the Machine API.
func (s *machineSpec) widensAPort() bool {
	return slices.ContainsFunc(s.Ports, func(p port) bool {
		return len(p.SecurityGroups) > 0 && !adapter.Value(p.DisablePortSecurity) &&
			slices.ContainsFunc(s.SecurityGroups, func(group selector) bool { return !slices.Contains(p.SecurityGroups, group) })
	})
}

func portToCAPI(from mapiv1alpha1.PortOpts, at finding.Field) port {
	converted := port{
		Network:    selectorOf(adapter.Required(from.NetworkID, at.Child("networkID")), filter{}, at.Child("networkID")),
		NameSuffix: from.NameSuffix, Description: from.Description, AdminStateUp: from.AdminStateUp, MACAddress: from.MACAddress,
		AllowedAddressPairs: from.AllowedAddressPairs, Tags: distinct(from.Tags), VNICType: from.VNICType, Trunk: from.Trunk,
		Profile: profileToCAPI(from.Profile, at.Child("profile")), DisablePortSecurity: negated(from.PortSecurity),
		FixedIPs: adapter.Each(from.FixedIPs, at.Child("fixedIPs"), func(from mapiv1alpha1.FixedIPs, at finding.Field) fixedIP {
			return fixedIP{Subnet: selectorOf(from.SubnetID, filter{}, at.Child("subnetID")), IPAddress: from.IPAddress}
		}),
		SecurityGroups: adapter.Each(adapter.Value(from.SecurityGroups), at.Child("securityGroups"), func(id string, at finding.Field) selector {
			return groupToCAPI(mapiv1alpha1.SecurityGroupParam{UUID: id}, at)
		}),
	}
	for i, allowed := range from.AllowedAddressPairs {
		adapter.Required(allowed.IPAddress, at.Child("allowedAddressPairs").Index(i).Child("ipAddress"))
	}
	return converted
}

// portsToMAPI keeps the order: the leading ports that networks[] can express go there, and the rest to ports[].
func portsToMAPI(ports []port, vips []mapiv1alpha1.AddressPair, at finding.Field) (networks []mapiv1alpha1.NetworkParam, rest []mapiv1alpha1.PortOpts) {
	if len(ports) == 0 {
		at.Refuse(finding.MissingValue, "the Machine API has no default network", "list the ports")
	}
	for i, p := range ports {
		if len(rest) == 0 && p.fitsNetworks(vips) {
			networks = append(networks, p.toNetwork(vips))
		} else {
			rest = append(rest, p.toPort(at.Index(i)))
		}
	}
	return networks, rest
}

func (p *port) fitsNetworks(vips []mapiv1alpha1.AddressPair) bool {
	plain := p.NameSuffix+p.Description+p.MACAddress == "" && p.AdminStateUp == nil && p.Trunk == nil && len(p.SecurityGroups) == 0
	return plain && (p.Network != nil || len(p.FixedIPs) == 1) &&
		(len(p.AllowedAddressPairs) == 0 || slices.Equal(p.AllowedAddressPairs, vips) && !adapter.Value(p.DisablePortSecurity)) &&
		!slices.ContainsFunc(p.FixedIPs, func(address fixedIP) bool { return address.IPAddress != "" || address.Subnet == nil })
}

func (p *port) toNetwork(vips []mapiv1alpha1.AddressPair) mapiv1alpha1.NetworkParam {
	network := networkToMAPI(adapter.Value(p.Network))
	network.PortTags, network.VNICType, network.Profile, network.PortSecurity = p.Tags, p.VNICType, p.Profile.toMAPI(), negated(p.DisablePortSecurity)
	network.NoAllowedAddressPairs = len(p.AllowedAddressPairs) < len(vips)
	for _, address := range p.FixedIPs {
		network.Subnets = append(network.Subnets, subnetToMAPI(*address.Subnet))
	}
	return network
}

func (p *port) toPort(at finding.Field) mapiv1alpha1.PortOpts {
	converted := mapiv1alpha1.PortOpts{
		NetworkID:  onlyID(adapter.Value(p.Network), at.Child("network")),
		NameSuffix: p.NameSuffix, Description: p.Description, AdminStateUp: p.AdminStateUp, MACAddress: p.MACAddress,
		AllowedAddressPairs: p.AllowedAddressPairs, Tags: p.Tags, VNICType: p.VNICType, Trunk: p.Trunk,
		Profile: p.Profile.toMAPI(), PortSecurity: negated(p.DisablePortSecurity),
	}
	for i, address := range p.FixedIPs {
		fixed := mapiv1alpha1.FixedIPs{IPAddress: address.IPAddress}
		if address.Subnet != nil {
			fixed.SubnetID = onlyID(*address.Subnet, at.Child("fixedIPs").Index(i).Child("subnet"))
		}
		converted.FixedIPs = append(converted.FixedIPs, fixed)
	}
	if len(p.SecurityGroups) > 0 {
		converted.SecurityGroups = new(adapter.Each(p.SecurityGroups, at.Child("securityGroups"), onlyID))
	}
	return converted
}

func onlyID(from selector, at finding.Field) string {
	if from.ID == "" || from.Filter != (filter{}) {
		at.Refuse(finding.UnsupportedField, "on a port like this one, or after one, the Machine API takes only IDs", "give the id alone")
	}
	return from.ID
}

func profileToCAPI(from map[string]string, at finding.Field) profile {
	for key, value := range from {
		if key != "trusted" && (key != "capabilities" || !strings.Contains(value, "switchdev")) {
			at.Key(key).Refuse(finding.UnsupportedField, "Cluster API sets only trusted and the switchdev capability", "remove it")
		}
	}
	return profile{OVSHWOffload: from["capabilities"] != "", TrustedVF: from["trusted"] == "true"}
}

func (p profile) toMAPI() map[string]string {
	converted := map[string]string{}
	if p.OVSHWOffload {
		converted["capabilities"] = `["switchdev"]`
	}
	if p.TrustedVF {
		converted["trusted"] = "true"
	}
	return converted
}

func negated(value *bool) *bool {
	if value == nil {
		return nil
	}
	return new(!*value)
}
