package cli

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// needsFeatureGate is the reason of the warning about taints.
const needsFeatureGate finding.Reason = "NeedsFeatureGate"

type convertOptions struct {
	files
	inventory
	active bool
}

func convertCommand() *cobra.Command {
	o := &convertOptions{}
	command := &cobra.Command{
		Use:   "convert -f PATH",
		Short: "Convert Machines and MachineSets to the other API, offline",
		Long: `Convert Machines and MachineSets between the Machine API and Cluster API,
with no cluster. Each object's own API gives the direction.

The output is the mirror that the sync would write, and is safe to apply beside
the original. An Infrastructure or InfraCluster among the inputs is used.

Objects go to standard output, and findings to standard error. The exit code is
1 if anything was refused; the rest is still printed.`,
		Example: `  keelson convert -f machineset.yaml
  oc get infrastructures,machinesets.machine.openshift.io -A -o yaml | keelson convert -f -`,
		Args: cobra.NoArgs,
		RunE: work(interruptible(o.run)),
	}
	o.addFlags(command)
	command.Flags().BoolVar(&o.active, "active", false, "print objects that run, not mirrors; never apply them beside the originals")
	command.Flags().StringVar(&o.clusterName, "cluster-name", "", "the cluster's infrastructure name (default the Infrastructure's, or the labels')")
	o.addAccountFlags(command.Flags())
	addNamespaceFlags(command.Flags(), &o.namespaces.MAPI, &o.namespaces.CAPI)
	return command
}

func (o *convertOptions) run(command *cobra.Command) error {
	sources, others := o.sort(o.refuseMisspelt(o.read(command), machineKinds()), &o.files)
	var converted []pair.Object
	for _, source := range sources {
		if objects, found := o.convert(source); o.report(source, found) {
			converted = append(converted, objects...)
		}
	}
	o.passOver(append(others, o.unused()...))
	if len(sources) == 0 && !o.failed {
		o.fail("the input holds no Machine or MachineSet")
	}
	return finish(&o.files, command, converted)
}

// machineKinds are all that convert and plan have use for.
func machineKinds() []schema.GroupKind {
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

func (o *convertOptions) convert(source manifest.Document) ([]pair.Object, finding.List) {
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

// decodeTwin reads a Machine or a set of either API.
func decodeTwin[T any](source manifest.Document) (object T, found finding.List) {
	found = manifest.Decode(source, &object)
	if source.Name == "" {
		found.At("metadata.name").Refuse(finding.MissingValue, "twins are paired by name, so one is needed", "")
	} else if problems := validation.IsDNS1123Subdomain(source.Name); len(problems) > 0 {
		found.At("metadata.name").Refuse(finding.InvalidValue, problems[0], "")
	}
	return object, found
}

func decoded[T any](source manifest.Document, convert func(*T, *finding.List) []pair.Object) ([]pair.Object, finding.List) {
	object, found := decodeTwin[T](source)
	if found.Refused() {
		return nil, found
	}
	objects := convert(&object, &found)
	return objects, found
}

func (o *convertOptions) machineToCAPI(from *mapiv1.Machine, found *finding.List) []pair.Object {
	converter, ok := o.forMAPI(providerSpecKind(&from.Spec), from.Labels[mapiv1.MachineClusterIDLabel], found)
	if !ok {
		return nil
	}
	converted, more := converter.MachineToCAPI(from)
	*found = append(*found, more...)
	o.reportVeto(converted.Veto, found)
	warnOfTaints(&from.Spec, found.At("spec.taints"))
	metav1.SetMetaDataAnnotation(&converted.Object.ObjectMeta, machine.ClusterSpecAnnotation, string(converted.ClusterSpec))
	o.holdBack(converted.Object, converted.Infra)
	return []pair.Object{converted.Object, converted.Infra}
}

func (o *convertOptions) setToCAPI(from *mapiv1.MachineSet, found *finding.List) []pair.Object {
	template := &from.Spec.Template
	cluster := cmp.Or(from.Labels[mapiv1.MachineClusterIDLabel], template.Labels[mapiv1.MachineClusterIDLabel])
	converter, ok := o.forMAPI(providerSpecKind(&template.Spec), cluster, found)
	if !ok {
		return nil
	}
	converted, more := converter.SetToCAPI(from)
	*found = append(*found, more...)
	o.reportVeto(converted.Veto, found)
	warnOfTaints(&template.Spec, found.At("spec.template.spec.taints"))
	metav1.SetMetaDataAnnotation(&converted.Object.ObjectMeta, machine.ClusterSpecAnnotation, string(converted.ClusterSpec))
	if o.holdBack(converted.Object); !o.active {
		pair.Pause(converted.Infra)
	}
	return []pair.Object{converted.Infra, converted.Object}
}

func (o *convertOptions) machineToMAPI(from *capiv1.Machine, found *finding.List) []pair.Object {
	converter, infraMachine := o.forCAPI(from, &from.Spec, found.At("spec.infrastructureRef"), found)
	if infraMachine == nil {
		return nil
	}
	converted, more := converter.MachineToMAPI(from, infraMachine, converter.NewMAPIMachine(from, nil))
	*found = append(*found, more...)
	converted.Spec.AuthoritativeAPI = o.authority()
	return []pair.Object{converted}
}

func (o *convertOptions) setToMAPI(from *capiv1.MachineSet, found *finding.List) []pair.Object {
	converter, template := o.forCAPI(from, &from.Spec.Template.Spec, found.At("spec.template.spec.infrastructureRef"), found)
	if template == nil {
		return nil
	}
	converted, more := converter.SetToMAPI(from, template, converter.NewMAPISet(from))
	*found = append(*found, more...)
	converted.Spec.AuthoritativeAPI, converted.Spec.Template.Spec.AuthoritativeAPI = o.authority(), o.authority()
	return []pair.Object{converted}
}

// reportVeto refuses only the running form. A paused mirror does no harm.
func (o *convertOptions) reportVeto(veto finding.List, found *finding.List) {
	for _, reason := range veto {
		if !o.active {
			reason.Severity = finding.Warning
		}
		*found = append(*found, reason)
	}
}

func (o *convertOptions) holdBack(objects ...pair.Object) {
	for _, object := range objects {
		if !o.active {
			pair.Pause(object)
			pair.Mark(object)
		}
	}
}

func (o *convertOptions) authority() mapiv1.MachineAuthority {
	if o.active {
		return mapiv1.MachineAuthorityMachineAPI
	}
	return mapiv1.MachineAuthorityClusterAPI
}

func providerSpecKind(spec *mapiv1.MachineSpec) string {
	return jsondoc.Lenient[metav1.TypeMeta](ptr.Deref(spec.ProviderSpec.Value, runtime.RawExtension{}).Raw).Kind
}

// warnOfTaints is for offline use only: on a cluster, the API server's answer tells.
func warnOfTaints(spec *mapiv1.MachineSpec, at finding.Field) {
	if len(spec.Taints) > 0 {
		at.Warn(needsFeatureGate, machine.TaintsAdvice, "check the gate before you apply this")
	}
}
