package vsphere

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"strconv"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const kernelArgumentsKey = "guestinfo.afterburn.initrd.network-kargs"

func devicesToCAPI(devices []mapiv1.NetworkDeviceSpec, f *adapter.Forward) []device {
	at := f.At.Child("network.devices")
	adapter.Required(len(devices), at)
	return adapter.Each(devices, at, func(from mapiv1.NetworkDeviceSpec, at finding.Field) device {
		converted := device{
			NetworkName: adapter.Required(from.NetworkName, at.Child("networkName")), IPAddrs: from.IPAddrs, Nameservers: from.Nameservers,
			DHCP4: len(from.IPAddrs)+len(from.AddressesFromPools) == 0,
		}
		switch gateway, err := netip.ParseAddr(from.Gateway); {
		case from.Gateway == "":
		case err != nil:
			at.Child("gateway").Refuse(finding.InvalidValue, "this is not an IP address", "")
		case gateway.Is4():
			converted.Gateway4 = from.Gateway
		default:
			converted.Gateway6 = from.Gateway
		}
		for i, address := range from.IPAddrs {
			if _, err := netip.ParsePrefix(address); err != nil {
				at.Child("ipAddrs").Index(i).Refuse(finding.InvalidValue, "this is not an address with a prefix length", "")
			}
		}
		checkOneWord(from.Gateway, at.Child("gateway"))
		for i, server := range from.Nameservers {
			checkOneWord(server, at.Child("nameservers").Index(i))
		}
		for _, pool := range from.AddressesFromPools {
			converted.AddressesFromPools = append(converted.AddressesFromPools, poolRef{APIGroup: pool.Group, Kind: pool.Resource, Name: pool.Name})
		}
		if len(from.AddressesFromPools) > 0 {
			f.VetoAlways(at.Child("addressesFromPools"), "Cluster API claims a second address, and gives it to cloud-init only, so an RHCOS node would not get it", "use DHCP, or "+adapter.Leave)
		}
		return converted
	})
}

// checkOneWord keeps an address from adding kernel arguments of its own.
func checkOneWord(address string, at finding.Field) {
	if strings.ContainsFunc(strings.TrimSpace(address), func(r rune) bool { return r <= ' ' || r == '"' }) {
		at.Refuse(finding.InvalidValue, "this becomes a kernel argument, so it cannot hold a space or a quote", "give one address")
	}
}

func deviceToMAPI(from device, at finding.Field) mapiv1.NetworkDeviceSpec {
	adapter.Inexpressible(from.Gateway4 != "" && from.Gateway6 != "", at.Child("gateway6"))
	if from.DHCP4 != (len(from.IPAddrs)+len(from.AddressesFromPools) == 0) {
		at.Child("dhcp4").Refuse(finding.UnsupportedField, "the Machine API uses DHCP exactly when a device has no addresses", "set one or the other")
	}
	converted := mapiv1.NetworkDeviceSpec{NetworkName: from.NetworkName, Gateway: cmp.Or(from.Gateway4, from.Gateway6), IPAddrs: from.IPAddrs, Nameservers: from.Nameservers}
	for _, pool := range from.AddressesFromPools {
		converted.AddressesFromPools = append(converted.AddressesFromPools, mapiv1.AddressesFromPool{Group: pool.APIGroup, Resource: pool.Kind, Name: pool.Name})
	}
	return converted
}

// vmxKeys are those that the Machine API sets by itself. A template has no name, and so no host name.
func vmxKeys(name string, devices []mapiv1.NetworkDeviceSpec) map[string]string {
	keys := map[string]string{"stealclock.enable": "TRUE", "guestinfo.hostname": name, kernelArgumentsKey: kernelArguments(devices)}
	maps.DeleteFunc(keys, func(_, value string) bool { return value == "" })
	return keys
}

// kernelArguments gives RHCOS its static addresses, in dracut's syntax.
func kernelArguments(devices []mapiv1.NetworkDeviceSpec) string {
	var arguments []string
	for _, device := range devices {
		for _, address := range device.IPAddrs {
			if prefix, err := netip.ParsePrefix(address); err == nil {
				arguments = append(arguments, addressArgument(prefix, device.Gateway))
			}
		}
		for _, server := range device.Nameservers {
			arguments = append(arguments, "nameserver="+bracketed(server))
		}
	}
	return strings.Join(arguments, " ")
}

func addressArgument(prefix netip.Prefix, gateway string) string {
	address, mask := prefix.Addr(), strconv.Itoa(prefix.Bits())
	if address.Is4() {
		mask = net.IP(net.CIDRMask(prefix.Bits(), address.BitLen())).String()
	}
	if isIPv6(gateway) == address.Is4() {
		gateway = ""
	}
	return fmt.Sprintf("ip=%s::%s:%s:::none", bracketed(address.String()), bracketed(gateway), mask)
}

func isIPv6(address string) bool { return strings.Contains(address, ":") }

func bracketed(address string) string {
	if isIPv6(address) {
		return "[" + address + "]"
	}
	return address
}
