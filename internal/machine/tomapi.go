package machine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// MachineToMAPI returns a copy of twin that says what from says. Whatever means the same already is left as written.
func (c Converter) MachineToMAPI(from *capiv1.Machine, infraMachine infra.Object, twin *mapiv1.Machine) (*mapiv1.Machine, finding.List) {
	var found finding.List
	refuseCAPIOwners(from.OwnerReferences, true, found.At("metadata.ownerReferences"))
	if ptr.Deref(from.Spec.MinReadySeconds, 0) != 0 && OwnerSet(from) == nil {
		found.At("spec.minReadySeconds").Warn(finding.DroppedField, "the Machine API has this on sets only", "")
	}
	result := twin.DeepCopy()
	template := mapiv1.MachineTemplateSpec{ObjectMeta: mapiv1.ObjectMeta{Labels: result.Labels, Annotations: result.Annotations}, Spec: result.Spec}
	instance := c.templateToMAPI(capiSource{
		meta: capiv1.ObjectMeta{Labels: from.Labels, Annotations: from.Annotations}, record: originOf(from),
		name: from.Name, spec: &from.Spec, infraSpec: infraMachine.Content().Spec,
		atMeta: found.At("metadata"), atSpec: found.At("spec"),
		atInfra: found.In(c.Platform.Traits().Kinds.Machine.Kind+"/"+infraMachine.GetName(), "spec"),
	}, &template, &found)
	result.Labels, result.Annotations, result.Spec = template.Labels, template.Annotations, template.Spec

	setOrDelete(result.Labels, instanceTypeLabel, instance.InstanceType)
	setOrDelete(result.Labels, regionLabel, instance.Region)
	setOrDelete(result.Labels, zoneLabel, instance.Zone)
	setOrDelete(result.Annotations, InstanceStateAnnotation, c.Platform.InstanceState(*infraMachine.Content()))
	c.labelWithCluster(result.Labels)
	return result, found
}

// SetToMAPI is MachineToMAPI for a set. The twin's selector is immutable, so it stays and goes on matching.
func (c Converter) SetToMAPI(from *capiv1.MachineSet, infraTemplate infra.Object, twin *mapiv1.MachineSet) (*mapiv1.MachineSet, finding.List) {
	var found finding.List
	refuseCAPIOwners(from.OwnerReferences, false, found.At("metadata.ownerReferences"))
	if from.Spec.MachineNaming.Template != "" {
		found.At("spec.machineNaming").Warn(finding.DroppedField, "the Machine API names machines after their set", "")
	}
	result, record := twin.DeepCopy(), originOf(from)
	c.templateToMAPI(capiSource{
		meta: from.Spec.Template.ObjectMeta, record: ptr.Deref(record.Template, origin{}),
		spec: &from.Spec.Template.Spec, infraSpec: infra.TemplateSpec(infraTemplate),
		atMeta: found.At("spec.template.metadata"), atSpec: found.At("spec.template.spec"),
		atInfra: found.In(c.Platform.Traits().Kinds.Template.Kind+"/"+infraTemplate.GetName(), "spec.template.spec"),
	}, &result.Spec.Template, &found)
	maps.Copy(result.Spec.Template.Labels, result.Spec.Selector.MatchLabels)

	meta := metadataOf(result.Labels, result.Annotations, mapiv1.ObjectMeta{}).updatedFrom(from.Labels, from.Annotations, record, false)
	result.Labels, result.Annotations = meta.labels.own, meta.annotations.own
	if from.Spec.Replicas != nil {
		result.Spec.Replicas = new(*from.Spec.Replicas)
	}
	result.Spec.MinReadySeconds = ptr.Deref(from.Spec.Template.Spec.MinReadySeconds, 0)
	const random = string(capiv1.RandomMachineSetDeletionOrder)
	if order := cmp.Or(string(from.Spec.Deletion.Order), random); order != cmp.Or(result.Spec.DeletePolicy, random) {
		result.Spec.DeletePolicy = order
	}
	return result, found
}

// labelWithCluster adds what MAPI's webhook would add after every write.
func (c Converter) labelWithCluster(labels map[string]string) {
	if _, given := labels[mapiv1.MachineClusterIDLabel]; !given {
		labels[mapiv1.MachineClusterIDLabel] = c.Cluster.Name
	}
}

// capiSource is what a CAPI Machine and a set's template have in common.
type capiSource struct {
	name      string
	meta      capiv1.ObjectMeta
	record    origin
	spec      *capiv1.MachineSpec
	infraSpec json.RawMessage

	atMeta, atSpec, atInfra finding.Field
}

func (c Converter) templateToMAPI(from capiSource, into *mapiv1.MachineTemplateSpec, found *finding.List) MAPIInstance {
	checkCAPIOnly(from.spec, from.atSpec)
	meta := metadataOf(into.Labels, into.Annotations, into.Spec.ObjectMeta).updatedFrom(from.meta.Labels, from.meta.Annotations, from.record, true)
	into.Labels, into.Annotations = meta.labels.own, meta.annotations.own
	into.Spec.Labels, into.Spec.Annotations = meta.labels.node, meta.annotations.node
	into.Spec.LifecycleHooks = hooksToMAPI(from.meta.Annotations, into.Spec.LifecycleHooks, from.atMeta.Child("annotations"))
	into.Spec.Taints = taintsToMAPI(from.spec.Taints, into.Spec.Taints, from.atSpec.Child("taints"))

	source := CAPIInstance{
		Name:           from.name,
		Spec:           from.infraSpec,
		FailureDomain:  from.spec.FailureDomain,
		UserDataSecret: ptr.Deref(from.spec.Bootstrap.DataSecretName, ""),
		ControlPlane:   into.Labels[RoleLabel] == ControlPlaneRole,
	}
	instance := c.Platform.ToMAPI(source, c.Cluster, c.fields(found, from.atInfra, from.atSpec.Child("providerID")))

	if id := cmp.Or(from.spec.ProviderID, instance.ProviderID); id != ptr.Deref(into.Spec.ProviderID, "") {
		into.Spec.ProviderID = NilIfZero(id)
	}
	if written := into.Spec.ProviderSpec.Value; written == nil || !c.meansTheSame(written.Raw, source, instance) {
		into.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: instance.ProviderSpec}
	}
	return instance
}

// meansTheSame reports whether a providerSpec, as a user wrote it, converts to source or to what the generated one does.
func (c Converter) meansTheSame(written json.RawMessage, source CAPIInstance, generated MAPIInstance) bool {
	var found finding.List
	convert := func(providerSpec json.RawMessage) CAPIInstance {
		return c.instanceToCAPI(MAPIInstance{ProviderSpec: providerSpec, ProviderID: generated.ProviderID, ControlPlane: generated.ControlPlane},
			c.fields(&found, found.At(""), found.At("")))
	}
	a := convert(written)
	equals := func(b CAPIInstance) bool {
		return a.FailureDomain == b.FailureDomain && a.UserDataSecret == b.UserDataSecret && bytes.Equal(a.Spec, c.Comparable(b.Spec, a.Spec))
	}
	return !found.Refused() && (equals(source) || equals(convert(generated.ProviderSpec)))
}

func checkCAPIOnly(spec *capiv1.MachineSpec, at finding.Field) {
	for name, given := range map[string]bool{
		"version":                                 spec.Version != "",
		"deletion.nodeDrainTimeoutSeconds":        spec.Deletion.NodeDrainTimeoutSeconds != nil,
		"deletion.nodeVolumeDetachTimeoutSeconds": spec.Deletion.NodeVolumeDetachTimeoutSeconds != nil,
		"deletion.nodeDeletionTimeoutSeconds":     ptr.Deref(spec.Deletion.NodeDeletionTimeoutSeconds, nodeDeletionTimeout) != nodeDeletionTimeout,
	} {
		if given {
			at.Child(name).Refuse(finding.UnsupportedField, "the Machine API cannot express this", "remove it")
		}
	}
	if len(spec.ReadinessGates) > 0 {
		at.Child("readinessGates").Warn(finding.DroppedField, "the Machine API has no readiness gates", "")
	}
	const noBootstrap = "the Machine API has no bootstrap providers, and reads only dataSecretName"
	switch at := at.Child("bootstrap.configRef"); {
	case !spec.Bootstrap.ConfigRef.IsDefined():
	case ptr.Deref(spec.Bootstrap.DataSecretName, "") == "":
		at.Refuse(finding.UnsupportedField, noBootstrap+", so it would boot from "+DefaultUserDataSecret, "set dataSecretName")
	default:
		at.Warn(finding.DroppedField, noBootstrap, "")
	}
}

func setOrDelete(keys map[string]string, key, value string) {
	if value == "" {
		delete(keys, key)
	} else {
		keys[key] = value
	}
}

// NilIfZero returns a pointer to value, or nil for the zero value.
func NilIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
