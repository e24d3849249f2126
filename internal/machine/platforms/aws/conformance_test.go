package aws_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"pgregory.net/rapid"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/conformance"
	"github.com/keelson-operator/keelson/test/fleet"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(_ context.Context, c *cluster.Cluster) error { api = c; return nil })
}

func TestConformance(t *testing.T) {
	conformance.Run(t, api, conformance.Suite{
		Platform:     aws.Platform,
		Folder:       "aws",
		Cluster:      machine.Cluster{Name: fleet.Name, Infrastructure: fleet.Infrastructure()},
		ProviderSpec: reflect.TypeFor[mapiv1.AWSMachineProviderConfig](),
		Running:      fleet.Fleet{}.Machine("worker", nil),
		ControlPlane: fleet.Fleet{}.Master("master").Spec.ProviderSpec.Value.Raw,
		Generate: rapid.Custom(func(t *rapid.T) json.RawMessage {
			return fleet.ProviderSpec(func(config *mapiv1.AWSMachineProviderConfig) { vary(t, config) }).Value.Raw
		}),
		Probes: map[string]any{"blockDevices.[].ebs.kmsKey.arn": "arn:aws:kms:probe", "providerID": "aws:///zone/i-0probe", "instanceID": "i-0probe"},
		Meaningless: map[string]string{
			"apiVersion": "both group names mean the same",
			"blockDevices.[].ebs.deleteOnTermination": "true is the only behaviour there is",
			"providerID": "the instance ID follows from it",
			"instanceID": "it follows from the providerID",
		},
	})
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

var word = rapid.StringMatching(`[a-z][a-z0-9-]{1,12}`)

func vary(t *rapid.T, c *mapiv1.AWSMachineProviderConfig) {
	c.InstanceType = word.Draw(t, "type")
	c.KeyName = oneOf(t, nil, new(""), new("key"))
	c.PublicIP = oneOf(t, nil, new(false), new(true))
	c.NetworkInterfaceType = oneOf(t, "", mapiv1.AWSENANetworkInterfaceType, mapiv1.AWSEFANetworkInterfaceType)
	c.MetadataServiceOptions.Authentication = oneOf[mapiv1.MetadataServiceAuthentication](t, "", "Optional", "Required")
	c.CPUOptions = oneOf(t, nil, &mapiv1.CPUOptions{ConfidentialCompute: new(oneOf(t, mapiv1.AWSConfidentialComputePolicyDisabled, mapiv1.AWSConfidentialComputePolicySEVSNP))})
	c.IAMInstanceProfile = oneOf(t, nil, c.IAMInstanceProfile)
	c.Subnet = oneOf(t, c.Subnet, mapiv1.AWSResourceReference{ID: new("subnet-1")})
	c.SecurityGroups = oneOf(t, nil, c.SecurityGroups, append(c.SecurityGroups, mapiv1.AWSResourceReference{ID: new("sg-1")}))
	c.PlacementGroupName, c.PlacementGroupPartition = oneOf(t, "", "group"), oneOf(t, nil, new(int32(1)), new(int32(7)))
	c.Tags = nil
	for i, value := range rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "tags") {
		c.Tags = append(c.Tags, mapiv1.TagSpecification{Name: fmt.Sprint("tag", i), Value: value})
	}

	oneOf(t, func() {},
		func() { c.MarketType = mapiv1.MarketTypeOnDemand },
		func() {
			c.MarketType, c.SpotMarketOptions = oneOf(t, "", mapiv1.MarketTypeSpot), &mapiv1.SpotMarketOptions{MaxPrice: oneOf(t, nil, new("0.5"))}
		},
		func() { c.MarketType, c.CapacityReservationID = oneOf(t, "", mapiv1.MarketTypeCapacityBlock), "cr-1" })()

	named := &mapiv1.DedicatedHost{ID: "h-0123456789abcdef0"}
	dynamic := &mapiv1.DedicatedHost{AllocationStrategy: new(mapiv1.AllocationStrategyDynamic),
		DynamicHostAllocation: oneOf(t, nil, &mapiv1.DynamicHostAllocationSpec{Tags: &[]mapiv1.TagSpecification{{Name: "a", Value: "b"}}})}
	if c.Placement.Tenancy = oneOf(t, "", mapiv1.DefaultTenancy, mapiv1.DedicatedTenancy, mapiv1.HostTenancy); c.Placement.Tenancy == mapiv1.HostTenancy {
		c.Placement.Host = oneOf(t, nil,
			&mapiv1.HostPlacement{Affinity: new(mapiv1.HostAffinityAnyAvailable), DedicatedHost: oneOf(t, nil, named)},
			&mapiv1.HostPlacement{Affinity: new(mapiv1.HostAffinityDedicatedHost), DedicatedHost: oneOf(t, named, dynamic)})
	}

	c.BlockDevices = nil
	for _, name := range oneOf(t, nil, []*string{nil}, []*string{new("/dev/sdb")}, []*string{nil, new("/dev/sdb"), new("/dev/sdc")}) {
		ebs := &mapiv1.EBSBlockDeviceSpec{
			VolumeSize: new(rapid.Int64Range(8, 16384).Draw(t, "size")), Encrypted: oneOf(t, nil, new(false), new(true)),
			KMSKey: oneOf(t, mapiv1.AWSResourceReference{}, mapiv1.AWSResourceReference{ID: new("key")}, mapiv1.AWSResourceReference{ID: new(""), ARN: new("arn:aws:kms:key")}),
		}
		oneOf(t, func() {},
			func() {
				ebs.VolumeType, ebs.Iops, ebs.ThroughputMib = new("gp3"), oneOf(t, nil, new(int64(4000))), oneOf(t, nil, new(int32(500)))
			},
			func() { ebs.VolumeType, ebs.Iops = new("io2"), new(int64(9000)) })()
		c.BlockDevices = append(c.BlockDevices, mapiv1.BlockDeviceMappingSpec{DeviceName: name, EBS: ebs})
	}
}
