package plan

import (
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/cli/internal/inventory"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// readFleet finds in files what would otherwise be read from a cluster.
func (o *options) readFleet(command *cobra.Command) (*plan.Fleet, *configv1.Infrastructure) {
	var paths []string
	for _, path := range o.files.Paths {
		paths = append(paths, o.machineParts(path)...)
	}
	o.files.Paths = paths

	var known inventory.Inventory
	sources, others := known.Sort(o.files.RefuseMisspelt(o.files.Read(command), inventory.Kinds()), &o.files)
	fleet := &plan.Fleet{Partial: true, Provided: map[plan.ProvidedKey]infra.Object{}, Misread: map[standing.Ref]finding.List{}}
	for _, d := range sources {
		o.addSource(fleet, d)
	}
	var foreign []manifest.Document
	for _, d := range others {
		if d.GroupVersionKind() == capiv1.GroupVersion.WithKind(capiv1.ClusterKind) {
			fleet.Clusters = appendReadable(&o.files, fleet.Clusters, d)
		} else if d.Kind == machine.KindMachine || d.Kind == machine.KindMachineSet {
			foreign = append(foreign, d)
		}
	}
	// An export holds many other kinds. Only these might be missed from the plan.
	o.files.PassOver(foreign)
	for _, d := range known.Unused() {
		o.addProvided(fleet, d)
	}
	return fleet, known.Infrastructure
}

func (o *options) addSource(fleet *plan.Fleet, d manifest.Document) {
	var found finding.List
	switch kind := d.GroupVersionKind(); {
	case kind == capiv1.GroupVersion.WithKind(machine.KindMachine):
		fleet.CAPIMachines = appendReadable(&o.files, fleet.CAPIMachines, d)
	case kind == capiv1.GroupVersion.WithKind(machine.KindMachineSet):
		fleet.CAPISets = appendReadable(&o.files, fleet.CAPISets, d)
	case kind.GroupVersion() != mapiv1.GroupVersion:
		found.At("apiVersion").RefuseValue(d.APIVersion, mapiv1.GroupVersion.String(), capiv1.GroupVersion.String())
		o.files.Report(d, found)
	case o.Namespace != "" && d.Namespace != "" && d.Namespace != o.Namespace:
	case d.Kind == machine.KindMachine:
		fleet.Machines = appendJudged(&o.files, fleet, fleet.Machines, d)
	default:
		fleet.Sets = appendJudged(&o.files, fleet, fleet.Sets, d)
	}
}

// appendReadable is for Cluster API's objects, which get no verdict of their own.
func appendReadable[T any](out *input.Files, objects []T, d manifest.Document) []T {
	if object, found := inventory.DecodeTwin[T](d); out.Report(d, found.Only(finding.Refusal)) {
		return append(objects, object)
	}
	return objects
}

// appendJudged keeps even an object that cannot be read, so that it gets a verdict. The verdict does not name the file.
func appendJudged[T any, P interface {
	*T
	SetNamespace(string)
	SetName(string)
}](out *input.Files, fleet *plan.Fleet, objects []T, d manifest.Document) []T {
	object, found := inventory.DecodeTwin[T](d)
	if out.Report(d, found.Only(finding.Refusal)); d.Name == "" {
		return objects
	}
	fleet.Misread[standing.Ref{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name}] = found
	P(&object).SetNamespace(d.Namespace)
	P(&object).SetName(d.Name)
	return append(objects, object)
}

func (o *options) addProvided(fleet *plan.Fleet, d manifest.Document) {
	platform, err := platforms.ForKind(d.Kind)
	if err != nil {
		return
	}
	for _, kind := range platform.Traits().Kinds.All() {
		if object := kind.New(); kind.GroupVersionKind == d.GroupVersionKind() {
			if err := json.Unmarshal(d.JSON, object); err != nil {
				o.files.Fail(d.String() + ": " + err.Error())
			}
			fleet.Provided[plan.ProvidedKey{Kind: d.Kind, Name: d.Name}] = object
		}
	}
}
