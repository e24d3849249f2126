package capi

import (
	"cmp"
	"fmt"

	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/topology/bounded"
)

// What stands for the values that only a live cluster can choose.
const (
	PlaceholderSuffix = "xxxxx"
	PlaceholderUID    = "00000000-0000-0000-0000-000000000000"
)

const maxName = 63

func generatedName(prefix string) string {
	return prefix[:min(len(prefix), maxName-len(PlaceholderSuffix))] + PlaceholderSuffix
}

// namer renders a class's naming templates as Cluster API does, but within a budget and without chance.
type namer struct {
	budget  *bounded.Budget
	cluster string
	err     error
}

// name is given the worker's key in the template's data, and its name in the topology, if it names a worker.
func (n *namer) name(text, workerKey, topologyName string) string {
	data := map[string]any{"cluster": map[string]any{"name": n.cluster}, "random": PlaceholderSuffix}
	prefix := n.cluster + "-"
	if workerKey != "" {
		data[workerKey], prefix = map[string]any{"topologyName": topologyName}, prefix+topologyName+"-"
	}
	if text == "" {
		return generatedName(prefix)
	}
	var name []byte
	parsed, err := bounded.Parse(text)
	if err == nil {
		name, err = parsed.Render(n.budget, data)
	}
	if err != nil {
		n.err = cmp.Or(n.err, fmt.Errorf("naming template %q: %w", text, err))
	}
	if len(name) > maxName {
		return generatedName(string(name))
	}
	return string(name)
}

// CheckNaming must pass before Cluster API's code sees a class, since that renders its naming templates without a bound.
func CheckNaming(budget *bounded.Budget, class *capiv1.ClusterClass) error {
	n := namer{budget: budget, cluster: "cluster"}
	n.name(class.Spec.Infrastructure.Naming.Template, "", "")
	n.name(class.Spec.ControlPlane.Naming.Template, "", "")
	for _, worker := range class.Spec.Workers.MachineDeployments {
		n.name(worker.Naming.Template, deploymentKey, "mdtopology")
	}
	for _, worker := range class.Spec.Workers.MachinePools {
		n.name(worker.Naming.Template, poolKey, "mptopology")
	}
	return n.err
}

const (
	deploymentKey = "machineDeployment"
	poolKey       = "machinePool"
)
