package capi

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/controller-runtime/pkg/client" //nolint:depguard // Only its types, for a stub that reaches nothing.
)

// Templates holds those that a class refers to.
type Templates map[capiv1.ClusterClassTemplateReference]*unstructured.Unstructured

// References lists the templates that a class needs, whether a Cluster uses them or not.
func References(class *capiv1.ClusterClass) []capiv1.ClusterClassTemplateReference {
	spec := class.Spec
	references := []capiv1.ClusterClassTemplateReference{spec.Infrastructure.TemplateRef, spec.ControlPlane.TemplateRef}
	if machines := spec.ControlPlane.MachineInfrastructure.TemplateRef; machines.IsDefined() {
		references = append(references, machines)
	}
	for _, worker := range spec.Workers.MachineDeployments {
		references = append(references, worker.Bootstrap.TemplateRef, worker.Infrastructure.TemplateRef)
	}
	for _, worker := range spec.Workers.MachinePools {
		references = append(references, worker.Bootstrap.TemplateRef, worker.Infrastructure.TemplateRef)
	}
	return references
}

// Blueprint gathers copies of what Cluster API would read for a Cluster.
func Blueprint(cluster *capiv1.Cluster, class *capiv1.ClusterClass, templates Templates) *scope.ClusterBlueprint {
	class = class.DeepCopy()
	spec := class.Spec
	blueprint := &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class,
		InfrastructureClusterTemplate: templates[spec.Infrastructure.TemplateRef].DeepCopy(),
		ControlPlane: &scope.ControlPlaneBlueprint{
			Template:                      templates[spec.ControlPlane.TemplateRef].DeepCopy(),
			InfrastructureMachineTemplate: templates[spec.ControlPlane.MachineInfrastructure.TemplateRef].DeepCopy(),
			HealthCheck:                   spec.ControlPlane.HealthCheck,
		},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{},
		MachinePools:       map[string]*scope.MachinePoolBlueprint{},
	}
	for _, worker := range spec.Workers.MachineDeployments {
		blueprint.MachineDeployments[worker.Class] = &scope.MachineDeploymentBlueprint{
			Metadata: worker.Metadata, HealthCheck: worker.HealthCheck,
			BootstrapTemplate:             templates[worker.Bootstrap.TemplateRef].DeepCopy(),
			InfrastructureMachineTemplate: templates[worker.Infrastructure.TemplateRef].DeepCopy(),
		}
	}
	for _, worker := range spec.Workers.MachinePools {
		blueprint.MachinePools[worker.Class] = &scope.MachinePoolBlueprint{
			Metadata:                          worker.Metadata,
			BootstrapTemplate:                 templates[worker.Bootstrap.TemplateRef].DeepCopy(),
			InfrastructureMachinePoolTemplate: templates[worker.Infrastructure.TemplateRef].DeepCopy(),
		}
	}
	return blueprint
}

// Desired returns the objects that Cluster API would create for a new Cluster.
// It calls extensions only for the external patches that the blueprint's class still has.
func Desired(ctx context.Context, cluster *capiv1.Cluster, blueprint *scope.ClusterBlueprint, extensions runtimeclient.Client) (*scope.ClusterState, error) {
	EnableFeatures()
	crds := controlPlaneCRD{version: blueprint.ControlPlane.Template.GroupVersionKind().Version}
	generator, err := desiredstate.NewGenerator(crds, noClusters{}, extensions, nil, nil)
	if err != nil {
		return nil, err
	}
	s := scope.New(cluster.DeepCopy())
	s.Blueprint, s.Current.ControlPlane = blueprint, &scope.ControlPlaneState{}
	return generator.Generate(ctx, s)
}

type (
	noClusters   struct{ clustercache.ClusterCache }
	noExtensions struct{ runtimeclient.Client }
)

// controlPlaneCRD answers the generator's one question, which contract the control plane follows.
// The answer decides only which spelling of the machine template's fields Cluster API fills in.
type controlPlaneCRD struct {
	client.Client
	version string
}

func (c controlPlaneCRD) Get(_ context.Context, _ client.ObjectKey, crd client.Object, _ ...client.GetOption) error {
	contract := capiv1.GroupVersion.String()
	if c.version == "v1beta1" {
		contract = capiv1.GroupVersion.Group + "/v1beta1"
	}
	crd.SetLabels(map[string]string{contract: c.version})
	return nil
}
