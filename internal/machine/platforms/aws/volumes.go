package aws

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const minVolumeGB = 8

// volumesToCAPI leaves the root volume out if there is none, so that the image's own size applies on both sides.
func volumesToCAPI(devices []mapiv1.BlockDeviceMappingSpec, f *adapter.Forward, at finding.Field) (root *volume, others []volume) {
	for i, device := range devices {
		at := at.Index(i)
		if device.NoDevice != nil {
			at.Child("noDevice").Refuse(finding.UnsupportedField, "Cluster API cannot hide a device of the image", "remove this entry")
		}
		if adapter.Value(device.VirtualName) != "" {
			at.Child("virtualName").Refuse(finding.UnsupportedField, "Cluster API cannot map an instance store", "remove this entry")
		}
		if device.EBS == nil {
			at.Warn(finding.DroppedField, "a device with no ebs is skipped, as the Machine API skips it", "")
			continue
		}
		converted := volumeToCAPI(adapter.Value(device.DeviceName), device.EBS, f, at.Child("ebs"))
		if converted.DeviceName != "" {
			others = append(others, converted)
			continue
		}
		if root != nil {
			f.Loses(at, "this replaces an earlier device with no name as the root volume", "give the other devices a deviceName")
		}
		root = &converted
	}
	return root, others
}

func volumeToCAPI(name string, ebs *mapiv1.EBSBlockDeviceSpec, f *adapter.Forward, at finding.Field) volume {
	converted := volume{
		DeviceName:    name,
		Size:          adapter.Value(ebs.VolumeSize),
		Type:          adapter.Value(ebs.VolumeType),
		IOPS:          adapter.Value(ebs.Iops),
		Throughput:    int64(adapter.Value(ebs.ThroughputMib)),
		Encrypted:     ebs.Encrypted,
		EncryptionKey: cmp.Or(adapter.Value(ebs.KMSKey.ID), adapter.Value(ebs.KMSKey.ARN)),
	}
	noteUnused(adapter.Value(ebs.KMSKey.ID) != "" && adapter.Value(ebs.KMSKey.ARN) != "", true, at.Child("kmsKey.arn"))
	noteUnused(len(ebs.KMSKey.Filters) > 0, converted.EncryptionKey != "", at.Child("kmsKey.filters"))

	if converted.Size == 0 {
		converted.Size = defaultVolumeGB
		f.Guesses(at.Child("volumeSize"), fmt.Sprintf("Cluster API needs a size, so %d GiB is used in place of the image's", defaultVolumeGB), "set the size that you want")
	} else if converted.Size < minVolumeGB {
		at.Child("volumeSize").Refuse(finding.InvalidValue, fmt.Sprintf("Cluster API takes %d GiB or more", minVolumeGB), "")
	}
	if converted.Throughput != 0 && converted.Type != "gp3" {
		converted.Throughput = 0
		at.Child("throughputMib").Warn(finding.DroppedField, "only a gp3 volume has a throughput, so the Machine API ignores it too", "")
	}
	switch provisioned := converted.Type == "io1" || converted.Type == "io2"; {
	case provisioned && converted.IOPS == 0:
		at.Child("iops").Refuse(finding.MissingValue, "an "+converted.Type+" volume needs iops", "")
	case !provisioned && converted.Type != "gp3" && converted.IOPS != 0:
		f.VetoNew(at.Child("iops"), "the Machine API ignores iops on this volume type, but Cluster API sends it to EC2, which can refuse new instances", "remove it, or use gp3")
	}
	if kept := !ptr.Deref(ebs.DeprecatedDeleteOnTermination, true); kept && name == "" {
		at.Child("deleteOnTermination").Warn(finding.DroppedField, "a root volume is always deleted with its instance", "")
	} else if kept {
		at.Child("deleteOnTermination").Refuse(finding.UnsupportedField, "Cluster API deletes every volume with its instance", "remove it")
	}
	return converted
}

func volumesToMAPI(spec *machineSpec, at finding.Field) []mapiv1.BlockDeviceMappingSpec {
	var devices []mapiv1.BlockDeviceMappingSpec
	if root := spec.RootVolume; root != nil {
		if root.DeviceName != "" {
			at.Child("rootVolume.deviceName").Warn(finding.DroppedField, "the image decides the root device's name", "")
		}
		devices = append(devices, mapiv1.BlockDeviceMappingSpec{EBS: volumeToMAPI(*root, at.Child("rootVolume"))})
	}
	for i, other := range spec.NonRootVolumes {
		at := at.Child("nonRootVolumes").Index(i)
		if other.DeviceName == "" {
			at.Child("deviceName").Refuse(finding.MissingValue, "the Machine API would take a device with no name for the root volume", "name it")
		}
		devices = append(devices, mapiv1.BlockDeviceMappingSpec{DeviceName: &other.DeviceName, EBS: volumeToMAPI(other, at)})
	}
	return devices
}

func volumeToMAPI(from volume, at finding.Field) *mapiv1.EBSBlockDeviceSpec {
	ebs := &mapiv1.EBSBlockDeviceSpec{
		VolumeSize:    &from.Size,
		VolumeType:    machine.NilIfZero(from.Type),
		Iops:          machine.NilIfZero(from.IOPS),
		ThroughputMib: toInt32(from.Throughput, at.Child("throughput")),
		Encrypted:     from.Encrypted,
	}
	if strings.HasPrefix(from.EncryptionKey, "arn:") {
		ebs.KMSKey.ARN = &from.EncryptionKey
	} else {
		ebs.KMSKey.ID = machine.NilIfZero(from.EncryptionKey)
	}
	return ebs
}

func toInt32(value int64, at finding.Field) *int32 {
	if value < 0 || value > math.MaxInt32 {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%d is out of the Machine API's range", value), "")
		return nil
	}
	return machine.NilIfZero(int32(value))
}
