package inventory

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// needsFeatureGate is the reason of the warning about taints.
const needsFeatureGate finding.Reason = "NeedsFeatureGate"

// Kinds are all that convert and plan have use for.
func Kinds() []schema.GroupKind {
	kinds := []schema.GroupKind{{Group: configv1.GroupName, Kind: "Infrastructure"}, {Group: capiv1.GroupVersion.Group, Kind: capiv1.ClusterKind}}
	for _, group := range []string{mapiv1.GroupName, capiv1.GroupVersion.Group} {
		kinds = append(kinds, schema.GroupKind{Group: group, Kind: machine.KindMachine}, schema.GroupKind{Group: group, Kind: machine.KindMachineSet})
	}
	for _, platform := range platforms.All() {
		for _, kind := range platform.Traits().Kinds.All() {
			kinds = append(kinds, kind.GroupKind())
		}
	}
	return kinds
}

// DecodeTwin reads a Machine or a set of either API.
func DecodeTwin[T any](source manifest.Document) (object T, found finding.List) {
	found = manifest.Decode(source, &object)
	if source.Name == "" {
		found.At("metadata.name").Refuse(finding.MissingValue, "twins are paired by name, so one is needed", "")
	} else if problems := validation.IsDNS1123Subdomain(source.Name); len(problems) > 0 {
		found.At("metadata.name").Refuse(finding.InvalidValue, problems[0], "")
	}
	return object, found
}

// templateOf returns the spec of a MAPI Machine or of a set's Machines, its path, and the cluster that the labels name.
func templateOf(object pair.Object) (spec *mapiv1.MachineSpec, path, cluster string) {
	cluster = object.GetLabels()[mapiv1.MachineClusterIDLabel]
	switch object := object.(type) {
	case *mapiv1.Machine:
		spec, path = &object.Spec, "spec"
	case *mapiv1.MachineSet:
		spec, path = &object.Spec.Template.Spec, "spec.template.spec"
		cluster = cmp.Or(cluster, object.Spec.Template.Labels[mapiv1.MachineClusterIDLabel])
	}
	return spec, path, cluster
}

// WarnOfTaints is for an object that has no mirror yet. For one that has, the API server's answer tells.
func WarnOfTaints(object pair.Object, found *finding.List) {
	if spec, path, _ := templateOf(object); len(spec.Taints) > 0 {
		found.At(path+".taints").Warn(needsFeatureGate, machine.TaintsAdvice, "check the gate before you apply this")
	}
}
