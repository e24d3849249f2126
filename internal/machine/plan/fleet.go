// Package plan says which Machines and sets can change hands, by asking the code that the controller runs.
package plan

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Fleet is what was read of a cluster, or of files. Cluster API's part may be empty.
type Fleet struct {
	Machines []mapiv1.Machine
	Sets     []mapiv1.MachineSet

	CAPIMachines []capiv1.Machine
	CAPISets     []capiv1.MachineSet
	Clusters     []capiv1.Cluster
	// Provided holds the provider's objects.
	Provided map[ProvidedKey]infra.Object

	// Partial is true of files, where an object that is missing may well exist.
	Partial bool
	// Misread holds what was found while the objects were decoded.
	Misread map[standing.Ref]finding.List
	// Converter returns the converter for a MAPI Machine or set, or says why there is none.
	Converter func(pair.Object, *finding.List) (machine.Converter, bool)
}

// ProvidedKey identifies one of the provider's objects.
type ProvidedKey struct{ Kind, Name string }

// pairs puts a fleet's objects together as the controller does.
type pairs struct {
	*Fleet
	sets         map[standing.Ref]*mapiv1.MachineSet
	capiMachines map[string]*capiv1.Machine
	capiSets     map[string]*capiv1.MachineSet
	clusters     map[string]*capiv1.Cluster
}

func (f *Fleet) pairs() *pairs {
	p := &pairs{Fleet: f, sets: map[standing.Ref]*mapiv1.MachineSet{}, capiMachines: byName(f.CAPIMachines), capiSets: byName(f.CAPISets), clusters: byName(f.Clusters)}
	for i := range f.Sets {
		p.sets[standing.Of(&f.Sets[i]).Ref] = &f.Sets[i]
	}
	return p
}

func byName[T any, P interface {
	*T
	GetName() string
}](objects []T) map[string]P {
	named := make(map[string]P, len(objects))
	for i := range objects {
		named[P(&objects[i]).GetName()] = &objects[i]
	}
	return named
}

func (p *pairs) surroundings(object pair.Object, found *finding.List) (pair.Surroundings, bool) {
	converter, ok := p.Converter(object, found)
	if !ok {
		return pair.Surroundings{}, false
	}
	name := converter.Cluster.Name
	if infraCluster := p.Provided[ProvidedKey{converter.Platform.Traits().Kinds.Cluster.Kind, name}]; infraCluster != nil {
		converter.Cluster.InfraClusterSpec = infraCluster.Content().Spec
	}
	return pair.Surroundings{Converter: converter, Cluster: p.clusters[name]}, true
}

func (p *pairs) twinSets(namespace, name string) pair.TwinSets {
	return pair.TwinSets{MAPI: p.sets[standing.Ref{Kind: machine.KindMachineSet, Namespace: namespace, Name: name}], CAPI: p.capiSets[name]}
}

func (p *pairs) ofMachine(m *mapiv1.Machine, around pair.Surroundings) *pair.Machines {
	twins := &pair.Machines{Surroundings: around, Name: m.Name, MAPI: m, CAPI: p.capiMachines[m.Name], Sets: map[string]pair.TwinSets{}}
	infraName := m.Name
	if twins.CAPI != nil {
		infraName = twins.CAPI.Spec.InfrastructureRef.Name
	}
	twins.Infra = p.Provided[ProvidedKey{around.Converter.Platform.Traits().Kinds.Machine.Kind, infraName}]
	for _, set := range (pair.TwinMachines{MAPI: m, CAPI: twins.CAPI}).OwnerNames() {
		twins.Sets[set] = p.twinSets(m.Namespace, set)
	}
	return twins
}

func (p *pairs) ofSet(set *mapiv1.MachineSet, around pair.Surroundings) *pair.Sets {
	twins := &pair.Sets{Surroundings: around, TwinSets: p.twinSets(set.Namespace, set.Name), Templates: map[string]infra.Object{}}
	for _, name := range twins.TemplateNames() {
		if template := p.Provided[ProvidedKey{around.Converter.Platform.Traits().Kinds.Template.Kind, name}]; template != nil {
			twins.Templates[name] = template
		}
	}
	return twins
}
