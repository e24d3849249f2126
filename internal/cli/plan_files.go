package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// readFleet finds in files what would otherwise be read from a cluster.
func (o *planOptions) readFleet(command *cobra.Command) (*plan.Fleet, *configv1.Infrastructure) {
	var paths []string
	for _, path := range o.files.paths {
		paths = append(paths, o.machineParts(path)...)
	}
	o.files.paths = paths

	var known inventory
	sources, others := known.sort(o.files.refuseMisspelt(o.files.read(command), machineKinds()), &o.files)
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
	o.files.passOver(foreign)
	for _, d := range known.order {
		o.addProvided(fleet, d.Document)
	}
	return fleet, known.infrastructure
}

func (o *planOptions) addSource(fleet *plan.Fleet, d manifest.Document) {
	var found finding.List
	switch kind := d.GroupVersionKind(); {
	case kind == capiv1.GroupVersion.WithKind(machine.KindMachine):
		fleet.CAPIMachines = appendReadable(&o.files, fleet.CAPIMachines, d)
	case kind == capiv1.GroupVersion.WithKind(machine.KindMachineSet):
		fleet.CAPISets = appendReadable(&o.files, fleet.CAPISets, d)
	case kind.GroupVersion() != mapiv1.GroupVersion:
		found.At("apiVersion").RefuseValue(d.APIVersion, mapiv1.GroupVersion.String(), capiv1.GroupVersion.String())
		o.files.report(d, found)
	case o.namespace != "" && d.Namespace != "" && d.Namespace != o.namespace:
	case d.Kind == machine.KindMachine:
		fleet.Machines = appendJudged(&o.files, fleet, fleet.Machines, d)
	default:
		fleet.Sets = appendJudged(&o.files, fleet, fleet.Sets, d)
	}
}

// appendReadable is for Cluster API's objects, which get no verdict of their own.
func appendReadable[T any](out *files, objects []T, d manifest.Document) []T {
	if object, found := decodeTwin[T](d); out.report(d, found.Only(finding.Refusal)) {
		return append(objects, object)
	}
	return objects
}

// appendJudged keeps even an object that cannot be read, so that it gets a verdict. The verdict does not name the file.
func appendJudged[T any, P interface {
	*T
	SetNamespace(string)
	SetName(string)
}](out *files, fleet *plan.Fleet, objects []T, d manifest.Document) []T {
	object, found := decodeTwin[T](d)
	if out.report(d, found.Only(finding.Refusal)); d.Name == "" {
		return objects
	}
	fleet.Misread[standing.Ref{Kind: d.Kind, Namespace: d.Namespace, Name: d.Name}] = found
	P(&object).SetNamespace(d.Namespace)
	P(&object).SetName(d.Name)
	return append(objects, object)
}

func (o *planOptions) addProvided(fleet *plan.Fleet, d manifest.Document) {
	platform, err := platforms.ForKind(d.Kind)
	if err != nil {
		return
	}
	for _, kind := range platform.Traits().Kinds.All() {
		if object := kind.New(); kind.GroupVersionKind == d.GroupVersionKind() {
			if err := json.Unmarshal(d.JSON, object); err != nil {
				o.files.fail(d.String() + ": " + err.Error())
			}
			fleet.Provided[plan.ProvidedKey{Kind: d.Kind, Name: d.Name}] = object
		}
	}
}

// machineParts narrows a must-gather to its machines. The rest is large, and not all of it can be parsed.
func (o *planOptions) machineParts(path string) []string {
	glob := func(pattern string) (paths []string) {
		// Each image that gathers has a folder of its own.
		for _, root := range []string{"", "*/", "*/*/"} {
			matches, _ := fs.Glob(os.DirFS(path), root+pattern) // Only a bad pattern fails.
			for _, match := range matches {
				paths = append(paths, filepath.Join(path, match))
			}
		}
		return paths
	}
	parts := glob("namespaces/*/" + mapiv1.GroupName)
	if len(parts) == 0 {
		return []string{path}
	}
	parts = append(parts, glob("namespaces/"+o.namespaces.CAPI+"/*"+capiv1.GroupVersion.Group)...)
	// The Infrastructure is often gathered twice.
	infrastructure := glob("cluster-scoped-resources/" + configv1.GroupName + "/infrastructures*")
	return append(parts, infrastructure[:min(1, len(infrastructure))]...)
}
