package convert

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/cli/internal/inventory"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manifest"
)

func (o *options) convert(source manifest.Document) ([]pair.Object, finding.List) {
	switch source.GroupVersionKind() {
	case mapiv1.GroupVersion.WithKind(machine.KindMachine):
		return decoded(source, o.machineToCAPI)
	case mapiv1.GroupVersion.WithKind(machine.KindMachineSet):
		return decoded(source, o.setToCAPI)
	case capiv1.GroupVersion.WithKind(machine.KindMachine):
		return decoded(source, o.machineToMAPI)
	case capiv1.GroupVersion.WithKind(machine.KindMachineSet):
		return decoded(source, o.setToMAPI)
	}
	var found finding.List
	found.At("apiVersion").RefuseValue(source.APIVersion, mapiv1.GroupVersion.String(), capiv1.GroupVersion.String())
	return nil, found
}

func decoded[T any](source manifest.Document, convert func(*T, *finding.List) []pair.Object) ([]pair.Object, finding.List) {
	object, found := inventory.DecodeTwin[T](source)
	if found.Refused() {
		return nil, found
	}
	objects := convert(&object, &found)
	return objects, found
}

func (o *options) machineToCAPI(from *mapiv1.Machine, found *finding.List) []pair.Object {
	converter, ok := o.ForMAPI(from, found)
	if !ok {
		return nil
	}
	converted, more := converter.MachineToCAPI(from)
	*found = append(*found, more...)
	o.reportVeto(converted.Veto, found)
	inventory.WarnOfTaints(from, found)
	metav1.SetMetaDataAnnotation(&converted.Object.ObjectMeta, machine.ClusterSpecAnnotation, string(converted.ClusterSpec))
	o.holdBack(converted.Object, converted.Infra)
	return []pair.Object{converted.Object, converted.Infra}
}

func (o *options) setToCAPI(from *mapiv1.MachineSet, found *finding.List) []pair.Object {
	converter, ok := o.ForMAPI(from, found)
	if !ok {
		return nil
	}
	converted, more := converter.SetToCAPI(from)
	*found = append(*found, more...)
	o.reportVeto(converted.Veto, found)
	inventory.WarnOfTaints(from, found)
	metav1.SetMetaDataAnnotation(&converted.Object.ObjectMeta, machine.ClusterSpecAnnotation, string(converted.ClusterSpec))
	if o.holdBack(converted.Object); !o.active {
		pair.Pause(converted.Infra)
	}
	return []pair.Object{converted.Infra, converted.Object}
}

func (o *options) machineToMAPI(from *capiv1.Machine, found *finding.List) []pair.Object {
	converter, infraMachine := o.ForCAPI(from, &from.Spec, found.At("spec.infrastructureRef"), found)
	if infraMachine == nil {
		return nil
	}
	converted, more := converter.MachineToMAPI(from, infraMachine, converter.NewMAPIMachine(from, nil))
	*found = append(*found, more...)
	converted.Spec.AuthoritativeAPI = o.authority()
	return []pair.Object{converted}
}

func (o *options) setToMAPI(from *capiv1.MachineSet, found *finding.List) []pair.Object {
	converter, template := o.ForCAPI(from, &from.Spec.Template.Spec, found.At("spec.template.spec.infrastructureRef"), found)
	if template == nil {
		return nil
	}
	converted, more := converter.SetToMAPI(from, template, converter.NewMAPISet(from))
	*found = append(*found, more...)
	converted.Spec.AuthoritativeAPI, converted.Spec.Template.Spec.AuthoritativeAPI = o.authority(), o.authority()
	return []pair.Object{converted}
}

// reportVeto refuses only the running form. A paused mirror does no harm.
func (o *options) reportVeto(veto finding.List, found *finding.List) {
	for _, reason := range veto {
		if !o.active {
			reason.Severity = finding.Warning
		}
		*found = append(*found, reason)
	}
}

func (o *options) holdBack(objects ...pair.Object) {
	for _, object := range objects {
		if !o.active {
			pair.Pause(object)
			pair.Mark(object)
		}
	}
}

func (o *options) authority() mapiv1.MachineAuthority {
	if o.active {
		return mapiv1.MachineAuthorityMachineAPI
	}
	return mapiv1.MachineAuthorityClusterAPI
}
