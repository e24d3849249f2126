// Package powervs converts between PowerVSMachineProviderConfig and the Power
// Virtual Server kinds of Cluster API Provider IBM Cloud.
package powervs

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

const (
	idScheme      = "ibmpowervs://"
	defaultSystem = "s922"
)

var processorTypes = []string{"Dedicated", "Shared", "Capped"}

// Platform is the PowerVS adapter.
var Platform = adapter.New(adapter.Of[machinev1.PowerVSMachineProviderConfig, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.PowerVSPlatformType,
		Kinds:            infra.KindsOf[machineSpec]("IBMPowerVS", "v1beta2"),
		ProviderSpecKind: "PowerVSMachineProviderConfig",
		Finalizer:        "ibmpowervsmachine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID"},
	},
	APIVersion:        machinev1.GroupVersion.String(),
	CredentialsSecret: corev1.SecretReference{Name: "powervs-credentials"},
	MAPIOnly: append(adapter.Refused("serviceInstance.regex", "image.regex"),
		adapter.Gap{Path: "loadBalancers", Why: "Cluster API has no load balancers for one machine", Fix: "register the instances another way"}),
	CAPIOnly: adapter.Refused("serviceInstance.regex", "image.regex"),
	Status: adapter.Status{
		MAPI: adapter.StatusFields{ID: "instanceId", State: "instanceState", Running: "ACTIVE"},
		CAPI: adapter.StatusFields{ID: "instanceID", State: "instanceState", Running: "ACTIVE"},
	},
	Upgrade:  upgrade,
	Defaults: (*machineSpec).fillDefaults,
	Forward:  toCAPI,
	Back:     toMAPI,
	Cluster:  infraCluster,
})

func (s *machineSpec) fillDefaults() {
	const defaultMemoryGiB = 2
	s.SystemType, s.ProcessorType = cmp.Or(s.SystemType, defaultSystem), cmp.Or(s.ProcessorType, machinev1.PowerVSProcessorTypeShared)
	s.Processors, s.MemoryGiB = cmp.Or(s.Processors, intstr.FromString("0.25")), cmp.Or(s.MemoryGiB, defaultMemoryGiB)
	if s.ServiceInstanceID != "" {
		s.ServiceInstance, s.ServiceInstanceID = reference{ID: s.ServiceInstanceID}, ""
	}
}

func toCAPI(config *machinev1.PowerVSMachineProviderConfig, f *adapter.Forward) machineSpec {
	const webhookMemoryGiB = 32
	at := f.At
	if i := slices.IndexFunc(processorTypes, func(name string) bool { return strings.EqualFold(name, string(config.ProcessorType)) }); i >= 0 {
		config.ProcessorType = machinev1.PowerVSProcessorType(processorTypes[i])
	}
	if config.Processors == (intstr.IntOrString{}) || config.Processors == intstr.FromString("") {
		config.Processors = intstr.FromString(adapter.Assumed("", "0.5", at.Child("processors")))
	}
	spec := machineSpec{
		ProviderID:      f.ProviderID,
		ServiceInstance: referenceToCAPI(config.ServiceInstance, at.Child("serviceInstance")),
		Image:           referenceToCAPI(config.Image, at.Child("image")),
		Network:         referenceToCAPI(config.Network, at.Child("network")),
		SSHKey:          config.KeyPairName,
		SystemType:      adapter.OneOf(config.SystemType, at.Child("systemType"), "e980", defaultSystem, "s1022", "e1050", "e1080", "s1122"),
		ProcessorType:   adapter.OneOf(config.ProcessorType, at.Child("processorType"), processorTypes...),
		Processors:      config.Processors,
		MemoryGiB:       adapter.Assumed(config.MemoryGiB, webhookMemoryGiB, at.Child("memoryGiB")),
	}
	f.ClusterSpec = jsondoc.Encode(clusterSpec{ServiceInstance: spec.ServiceInstance})

	// The provider ignores a machine's workspace name, and uses the cluster's.
	known := jsondoc.Lenient[clusterSpec](f.Cluster.InfraClusterSpec).ServiceInstance
	if name := spec.ServiceInstance.Name; name != "" && f.Cluster.InfraClusterSpec != nil && name != known.Name {
		at.Child("serviceInstance.name").Refuse(finding.InvalidValue, "Cluster API finds only the cluster's own workspace by name", "give this one's ID")
	}
	if id := spec.ServiceInstance.ID; id != "" && !strings.Contains(f.ProviderID, "/"+id+"/") {
		f.Veto(f.At.Child("serviceInstance.id"), "the instance is not in this workspace, so the provider would create another", "give the workspace that is in the providerID")
	}
	if f.ControlPlane {
		f.Veto(f.At, "the provider would add a control-plane instance to load balancers of its own", adapter.Leave)
	}
	return spec
}

func toMAPI(spec *machineSpec, b *adapter.Back) machinev1.PowerVSMachineProviderConfig {
	at := b.At
	if name := spec.ImageRef.Name; name != "" {
		at.Child("imageRef").Warn(finding.AssumedValue, "the Machine API knows no IBMPowerVSImage, and looks for an image of the same name", "")
		spec.Image = reference{Name: name}
	}
	if b.FailureDomain != "" {
		at.Warn(finding.DroppedField, "the Machine's failureDomain means nothing on this platform", "")
	}
	workspace := cmp.Or(spec.ServiceInstance, jsondoc.Lenient[clusterSpec](b.Cluster.InfraClusterSpec).ServiceInstance)
	b.InstanceType = spec.SystemType
	if parts := strings.Split(strings.TrimPrefix(b.ProviderID, idScheme), "/"); len(parts) > 2 {
		b.Region, b.Zone = parts[0], parts[1]
	}
	return machinev1.PowerVSMachineProviderConfig{
		ServiceInstance: referenceToMAPI(workspace, at.Child("serviceInstance")),
		Image:           referenceToMAPI(spec.Image, at.Child("image")),
		Network:         referenceToMAPI(spec.Network, at.Child("network")),
		KeyPairName:     spec.SSHKey,
		SystemType:      spec.SystemType,
		ProcessorType:   spec.ProcessorType,
		Processors:      spec.Processors,
		MemoryGiB:       spec.MemoryGiB,
	}
}

// referenceToCAPI also takes the older form, which has no type.
func referenceToCAPI(from machinev1.PowerVSResource, at finding.Field) reference {
	converted := reference{ID: adapter.Value(from.ID), Name: adapter.Value(from.Name), RegEx: adapter.Value(from.RegEx)}
	if kind := referenceToMAPI(converted, at).Type; from.Type != "" && from.Type != kind {
		at.Child("type").Refuse(finding.InvalidValue, "this must be ID, Name or RegEx, whichever is given", "")
	}
	return converted
}

func referenceToMAPI(from reference, at finding.Field) machinev1.PowerVSResource {
	converted := machinev1.PowerVSResource{ID: machine.NilIfZero(from.ID), Name: machine.NilIfZero(from.Name), RegEx: machine.NilIfZero(from.RegEx)}
	switch adapter.Required(from, at) {
	case reference{}:
	case reference{ID: from.ID}:
		converted.Type = machinev1.PowerVSResourceTypeID
	case reference{Name: from.Name}:
		converted.Type = machinev1.PowerVSResourceTypeName
	case reference{RegEx: from.RegEx}:
		converted.Type = machinev1.PowerVSResourceTypeRegEx
	default:
		at.Refuse(finding.InvalidValue, "only one of id, name and regex may be given", "keep one")
	}
	return converted
}

func infraCluster(config *machinev1.PowerVSMachineProviderConfig, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	return adapter.ReadyCluster(clusterSpec{
		ServiceInstance:      referenceToCAPI(config.ServiceInstance, at.Child("serviceInstance")),
		Network:              referenceToCAPI(config.Network, at.Child("network")),
		Zone:                 adapter.Value(adapter.PlatformStatus(from.Infrastructure).PowerVS).Zone,
		ControlPlaneEndpoint: from.Endpoint,
	})
}
