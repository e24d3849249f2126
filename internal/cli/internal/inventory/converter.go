package inventory

import (
	"cmp"
	"fmt"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// ForMAPI returns the converter for a MAPI Machine or set, by its providerSpec's kind.
func (v *Inventory) ForMAPI(object pair.Object, found *finding.List) (machine.Converter, bool) {
	spec, _, labelled := templateOf(object)
	kind := jsondoc.Lenient[metav1.TypeMeta](ptr.Deref(spec.ProviderSpec.Value, runtime.RawExtension{}).Raw).Kind
	return v.forMAPI(kind, labelled, found)
}

// ForPlan picks the platform as the controller does, by the Infrastructure, and without one as ForMAPI does.
func (v *Inventory) ForPlan(object pair.Object, found *finding.List) (machine.Converter, bool) {
	if standing.Of(object).Sync != standing.Synchronized {
		WarnOfTaints(object, found)
	}
	if v.Infrastructure == nil {
		return v.ForMAPI(object, found)
	}
	_, _, labelled := templateOf(object)
	return v.forMAPI("", labelled, found)
}

func (v *Inventory) forMAPI(kind, labelled string, found *finding.List) (machine.Converter, bool) {
	platform, err := platforms.ForKind(kind)
	if kind == "" && v.Infrastructure != nil {
		platform, err = platforms.Of(v.Infrastructure)
	} else if kind == "" {
		found.At("").Refuse(finding.MissingValue, "no providerSpec with a kind says which platform this is for", "add the kind, or add the Infrastructure to the inputs")
		return machine.Converter{}, false
	}
	if err != nil {
		found.At("").Refuse(unsupportedPlatform, err.Error(), "")
		return machine.Converter{}, false
	}

	name := v.ClusterName
	if name == "" && v.Infrastructure != nil {
		name = v.Infrastructure.Status.InfrastructureName
	}
	at := found.At("metadata.labels").Key(mapiv1.MachineClusterIDLabel)
	if name != "" && labelled != "" && name != labelled {
		at.Warn(finding.AssumedValue, fmt.Sprintf("this names the cluster %s, but it is converted for %s", labelled, name), "")
	}
	if names := v.infraClusters[platform.Traits().Kinds.Cluster.Kind]; name == "" && labelled == "" && len(names) == 1 {
		name = names[0]
	}
	if name = cmp.Or(name, labelled); name == "" {
		at.Refuse(finding.MissingValue, "nothing names the cluster", "set --cluster-name, or add the Infrastructure to the inputs")
	}
	return v.converter(platform, name, "", found), true
}

const unsupportedPlatform finding.Reason = "UnsupportedPlatform"

// ForCAPI returns the converter for a CAPI object and the provider's object that it refers to, or nil.
func (v *Inventory) ForCAPI(from metav1.Object, spec *capiv1.MachineSpec, at finding.Field, found *finding.List) (machine.Converter, infra.Object) {
	ref := spec.InfrastructureRef
	platform, err := platforms.ForKind(ref.Kind)
	if err != nil {
		at.Child("kind").Refuse(unsupportedPlatform, err.Error(), "")
		return machine.Converter{}, nil
	}
	kind := platform.Traits().Kinds.Machine
	if _, isSet := from.(*capiv1.MachineSet); isSet {
		kind = platform.Traits().Kinds.Template
	}
	if ref.Kind != kind.Kind {
		at.Child("kind").RefuseValue(ref.Kind, kind.Kind)
		return machine.Converter{}, nil
	}
	object := v.find(kind, from.GetNamespace(), ref.Name, found)
	if object == nil {
		at.Refuse(pair.MissingObject, fmt.Sprintf("%s %s is not among the inputs", ref.Kind, ref.Name), "add it with -f")
	}
	converter := v.converter(platform, cmp.Or(v.ClusterName, spec.ClusterName), from.GetNamespace(), found)
	if carried := from.GetAnnotations()[machine.ClusterSpecAnnotation]; carried != "" && converter.Cluster.InfraClusterSpec == nil {
		converter.Cluster.InfraClusterSpec = []byte(carried)
	}
	return converter, object
}

func (v *Inventory) converter(platform machine.Platform, name, namespace string, found *finding.List) machine.Converter {
	cluster := machine.Cluster{Name: name, Infrastructure: v.Infrastructure, Account: ptr.Deref(v.accounts[platform.Traits().AccountFlag], "")}
	if infraCluster := v.find(platform.Traits().Kinds.Cluster, namespace, name, found); infraCluster != nil {
		cluster.InfraClusterSpec = infraCluster.Content().Spec
	}
	return machine.Converter{Platform: platform, Cluster: cluster, Namespaces: v.Namespaces}
}
