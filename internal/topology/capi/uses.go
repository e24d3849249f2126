package capi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster/patches/variables"
	"sigs.k8s.io/cluster-api/exp/topology/scope"

	"github.com/keelson-operator/keelson/internal/topology/bounded"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

// Use is one use of a template by a Cluster.
type Use struct {
	Holder hooksv1.HolderReference
	// Template is the class's, and is shared between uses.
	Template *unstructured.Unstructured
	// Unpatched is what Cluster API makes of it before any patch: an object, or a template again.
	Unpatched     *unstructured.Unstructured
	BecomesObject bool
	// Variables are the holder's builtins and overrides.
	Variables []hooksv1.Variable
}

// Plan is a Cluster's templates, in the order of its topology, with the variables of all sources.
type Plan struct {
	Variables []hooksv1.Variable
	Uses      []Use
}

// NewPlan takes a Cluster that Admit has passed.
func NewPlan(ctx context.Context, budget *bounded.Budget, cluster *capiv1.Cluster, class *capiv1.ClusterClass, templates Templates) (Plan, error) {
	blueprint := Blueprint(cluster, class, templates)
	strip(&blueprint.ClusterClass.Spec)
	state, err := Desired(ctx, cluster, blueprint, noExtensions{})
	if err != nil {
		return Plan{}, err
	}
	p := &planner{class: class.Spec, blueprint: blueprint, state: state, namer: namer{budget: budget, cluster: cluster.Name}, defined: map[string]bool{}}
	for _, variable := range class.Status.Variables {
		p.defined[variable.Name] = true
	}
	p.Variables = p.checked(variables.Global(blueprint.Topology, state.Cluster, p.defined))
	p.addCluster(cluster)
	p.addDeployments()
	p.addPools()
	return p.Plan, p.err
}

// strip removes all that Cluster API would render, which it does without a bound.
func strip(class *capiv1.ClusterClassSpec) {
	class.Patches, class.Infrastructure.Naming.Template, class.ControlPlane.Naming.Template = nil, "", ""
	for i := range class.Workers.MachineDeployments {
		class.Workers.MachineDeployments[i].Naming.Template = ""
	}
	for i := range class.Workers.MachinePools {
		class.Workers.MachinePools[i].Naming.Template = ""
	}
}

type planner struct {
	Plan
	namer
	class     capiv1.ClusterClassSpec
	blueprint *scope.ClusterBlueprint
	state     *scope.ClusterState
	defined   map[string]bool
}

func (p *planner) checked(list []hooksv1.Variable, err error) []hooksv1.Variable {
	p.err = cmp.Or(p.err, err)
	return list
}

func (p *planner) add(holderKind, path string, template, unpatched *unstructured.Unstructured, own []hooksv1.Variable) {
	p.Uses = append(p.Uses, Use{
		Holder: hooksv1.HolderReference{Kind: holderKind, FieldPath: path}, Template: template, Unpatched: unpatched, Variables: own,
		BecomesObject: holderKind == selector.Cluster || holderKind == selector.MachinePool,
	})
}

func (p *planner) addCluster(cluster *capiv1.Cluster) {
	class, plane := p.class, p.state.ControlPlane
	p.state.InfrastructureCluster.SetName(cmp.Or(cluster.Spec.InfrastructureRef.Name, p.name(class.Infrastructure.Naming.Template, "", "")))
	plane.Object.SetName(cmp.Or(cluster.Spec.ControlPlaneRef.Name, p.name(class.ControlPlane.Naming.Template, "", "")))
	machines := plane.InfrastructureMachineTemplate
	if machines != nil {
		machines.SetName(p.name("", "", ""))
	}
	own := p.checked(variables.ControlPlane(&p.blueprint.Topology.ControlPlane, plane.Object, machines, p.defined))
	p.add(selector.Cluster, selector.InfrastructurePath, p.blueprint.InfrastructureClusterTemplate, p.state.InfrastructureCluster, nil)
	p.add(selector.Cluster, selector.ControlPlanePath, p.blueprint.ControlPlane.Template, plane.Object, own)
	for _, path := range []string{selector.ControlPlaneMachinePath, selector.ControlPlaneMachinePathV1Beta1} {
		found, _, _ := unstructured.NestedFieldNoCopy(plane.Object.Object, strings.Split(path, ".")...)
		if reference, isSet := found.(map[string]any); isSet && machines != nil {
			reference["name"] = machines.GetName()
			p.add(plane.Object.GetKind(), path, p.blueprint.ControlPlane.InfrastructureMachineTemplate, machines, own)
			break
		}
	}
}

func (p *planner) addDeployments() {
	classes := p.class.Workers.MachineDeployments
	for _, worker := range p.blueprint.Topology.Workers.MachineDeployments {
		class := classes[slices.IndexFunc(classes, func(c capiv1.MachineDeploymentClass) bool { return c.Class == worker.Class })]
		from, state := p.blueprint.MachineDeployments[worker.Class], p.state.MachineDeployments[worker.Name]
		state.Object.Name = p.name(class.Naming.Template, deploymentKey, worker.Name)
		state.BootstrapTemplate.SetName(p.name("", deploymentKey, worker.Name))
		state.InfrastructureMachineTemplate.SetName(state.BootstrapTemplate.GetName())
		own := p.checked(variables.MachineDeployment(&worker, state.Object, state.BootstrapTemplate, state.InfrastructureMachineTemplate, p.defined))
		p.add(selector.MachineDeployment, selector.WorkerBootstrapPath, from.BootstrapTemplate, state.BootstrapTemplate, own)
		p.add(selector.MachineDeployment, selector.WorkerInfrastructurePath, from.InfrastructureMachineTemplate, state.InfrastructureMachineTemplate, own)
	}
}

func (p *planner) addPools() {
	classes := p.class.Workers.MachinePools
	for _, worker := range p.blueprint.Topology.Workers.MachinePools {
		class := classes[slices.IndexFunc(classes, func(c capiv1.MachinePoolClass) bool { return c.Class == worker.Class })]
		from, state := p.blueprint.MachinePools[worker.Class], p.state.MachinePools[worker.Name]
		state.Object.Name = p.name(class.Naming.Template, poolKey, worker.Name)
		state.BootstrapObject.SetName(p.name("", poolKey, worker.Name))
		state.InfrastructureMachinePoolObject.SetName(state.BootstrapObject.GetName())
		own := p.checked(variables.MachinePool(&worker, state.Object, state.BootstrapObject, state.InfrastructureMachinePoolObject, p.defined))
		p.add(selector.MachinePool, selector.WorkerBootstrapPath, from.BootstrapTemplate, state.BootstrapObject, own)
		p.add(selector.MachinePool, selector.WorkerInfrastructurePath, from.InfrastructureMachinePoolTemplate, state.InfrastructureMachinePoolObject, own)
	}
}
