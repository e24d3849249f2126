// Package inventory finds, among files, what a conversion would read from a cluster.
package inventory

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/pflag"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// Inventory stands in for the cluster.
type Inventory struct {
	ClusterName string
	Namespaces  machine.Namespaces
	// accounts holds the value of each flag that AddAccountFlags added.
	accounts map[string]*string

	Infrastructure *configv1.Infrastructure
	// provided holds the providers' objects by kind and name, and infraClusters their names by kind.
	provided      map[[2]string][]*providerDocument
	infraClusters map[string][]string
	order         []*providerDocument
}

type providerDocument struct {
	manifest.Document
	used bool
}

// AddAccountFlags lets a user name the subscription or project that a providerSpec leaves to the cluster.
func (v *Inventory) AddAccountFlags(flags *pflag.FlagSet) {
	v.accounts = map[string]*string{}
	for _, platform := range platforms.All() {
		if traits := platform.Traits(); traits.AccountFlag != "" {
			v.accounts[traits.AccountFlag] = flags.String(traits.AccountFlag, "", "the ID to use where no "+traits.Kinds.Cluster.Kind+" among the inputs gives it")
		}
	}
}

// Sort keeps what describes the cluster, and returns the Machines and sets, and the rest.
func (v *Inventory) Sort(documents []manifest.Document, out *input.Files) (sources, others []manifest.Document) {
	v.provided, v.infraClusters = map[[2]string][]*providerDocument{}, map[string][]string{}
	for _, d := range documents {
		switch group := d.GroupVersionKind().Group; {
		case (group == mapiv1.GroupName || group == capiv1.GroupVersion.Group) && (d.Kind == machine.KindMachine || d.Kind == machine.KindMachineSet):
			sources = append(sources, d)
		case group == configv1.GroupName && d.Kind == "Infrastructure" && d.Name == machine.InfrastructureResourceName:
			var infrastructure configv1.Infrastructure
			if out.Report(d, manifest.Decode(d, &infrastructure).Only(finding.Refusal)) {
				v.Infrastructure = &infrastructure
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

// Unused returns the providers' objects that no conversion has read.
func (v *Inventory) Unused() []manifest.Document {
	var unused []manifest.Document
	for _, d := range v.order {
		if !d.used {
			unused = append(unused, d.Document)
		}
	}
	return unused
}

// find prefers the object in the given namespace. A file often names none.
func (v *Inventory) find(kind infra.Kind, namespace, name string, found *finding.List) infra.Object {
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
