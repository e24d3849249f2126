package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// inventory stands in for the cluster: it finds, among the inputs, what a conversion would read from the API server.
type inventory struct {
	clusterName string
	namespaces  machine.Namespaces
	// accounts holds the value of each flag that addAccountFlags added.
	accounts map[string]*string

	infrastructure *configv1.Infrastructure
	// provided holds the providers' objects by kind and name, and infraClusters their names by kind.
	provided      map[[2]string][]*providerDocument
	infraClusters map[string][]string
	order         []*providerDocument
}

type providerDocument struct {
	manifest.Document
	used bool
}

// addAccountFlags lets a user name the subscription or project that a providerSpec leaves to the cluster.
func (v *inventory) addAccountFlags(flags *pflag.FlagSet) {
	v.accounts = map[string]*string{}
	for _, platform := range platforms.All() {
		if traits := platform.Traits(); traits.AccountFlag != "" {
			v.accounts[traits.AccountFlag] = flags.String(traits.AccountFlag, "", "the ID to use where no "+traits.Kinds.Cluster.Kind+" among the inputs gives it")
		}
	}
}

// sort keeps what describes the cluster, and returns the Machines and sets, and the rest.
func (v *inventory) sort(documents []manifest.Document, out *files) (sources, others []manifest.Document) {
	v.provided, v.infraClusters = map[[2]string][]*providerDocument{}, map[string][]string{}
	for _, d := range documents {
		switch group := d.GroupVersionKind().Group; {
		case (group == mapiv1.GroupName || group == capiv1.GroupVersion.Group) && (d.Kind == machine.KindMachine || d.Kind == machine.KindMachineSet):
			sources = append(sources, d)
		case group == configv1.GroupName && d.Kind == "Infrastructure" && d.Name == machine.InfrastructureResourceName:
			var infrastructure configv1.Infrastructure
			if out.report(d, manifest.Decode(d, &infrastructure).Only(finding.Refusal)) {
				v.infrastructure = &infrastructure
			}
		case group == infra.Group:
			provided, key := &providerDocument{Document: d}, [2]string{d.Kind, d.Name}
			v.provided[key], v.order = append(v.provided[key], provided), append(v.order, provided)
			if strings.HasSuffix(d.Kind, capiv1.ClusterKind) {
				v.infraClusters[d.Kind] = append(v.infraClusters[d.Kind], d.Name)
			}
		default:
			others = append(others, d)
		}
	}
	return sources, others
}

func (v *inventory) unused() []manifest.Document {
	var unused []manifest.Document
	for _, d := range v.order {
		if !d.used {
			unused = append(unused, d.Document)
		}
	}
	return unused
}

// find prefers the object in the given namespace. A file often names none.
func (v *inventory) find(kind infra.Kind, namespace, name string, found *finding.List) infra.Object {
	candidates := v.provided[[2]string{kind.Kind, name}]
	i := slices.IndexFunc(candidates, func(d *providerDocument) bool { return d.Namespace == namespace })
	if i < 0 {
		i = slices.IndexFunc(candidates, func(d *providerDocument) bool { return d.Namespace == "" || namespace == "" })
	}
	if i < 0 {
		return nil
	}
	d, object := candidates[i], kind.New()
	d.used = true
	if d.APIVersion != kind.GroupVersion().String() {
		found.In(d.Kind+"/"+d.Name, "apiVersion").RefuseValue(d.APIVersion, kind.GroupVersion().String())
	}
	object.SetName(name)
	*object.Content() = jsondoc.Lenient[infra.Body](d.JSON)
	return object
}

// forMAPI returns the converter for a MAPI object, given its providerSpec's kind and its cluster label.
func (v *inventory) forMAPI(kind, labelled string, found *finding.List) (machine.Converter, bool) {
	platform, err := platforms.ForKind(kind)
	if kind == "" && v.infrastructure != nil {
		platform, err = platforms.Of(v.infrastructure)
	} else if kind == "" {
		found.At("").Refuse(finding.MissingValue, "no providerSpec with a kind says which platform this is for", "add the kind, or add the Infrastructure to the inputs")
		return machine.Converter{}, false
	}
	if err != nil {
		found.At("").Refuse(unsupportedPlatform, err.Error(), "")
		return machine.Converter{}, false
	}

	name := v.clusterName
	if name == "" && v.infrastructure != nil {
		name = v.infrastructure.Status.InfrastructureName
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

// forCAPI returns the converter for a CAPI object and the provider's object that it refers to, or nil.
func (v *inventory) forCAPI(from metav1.Object, spec *capiv1.MachineSpec, at finding.Field, found *finding.List) (machine.Converter, infra.Object) {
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
	converter := v.converter(platform, cmp.Or(v.clusterName, spec.ClusterName), from.GetNamespace(), found)
	if carried := from.GetAnnotations()[machine.ClusterSpecAnnotation]; carried != "" && converter.Cluster.InfraClusterSpec == nil {
		converter.Cluster.InfraClusterSpec = []byte(carried)
	}
	return converter, object
}

func (v *inventory) converter(platform machine.Platform, name, namespace string, found *finding.List) machine.Converter {
	cluster := machine.Cluster{Name: name, Infrastructure: v.infrastructure, Account: ptr.Deref(v.accounts[platform.Traits().AccountFlag], "")}
	if infraCluster := v.find(platform.Traits().Kinds.Cluster, namespace, name, found); infraCluster != nil {
		cluster.InfraClusterSpec = infraCluster.Content().Spec
	}
	return machine.Converter{Platform: platform, Cluster: cluster, Namespaces: v.namespaces}
}
