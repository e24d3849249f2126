package cli

import (
	"cmp"
	"context"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/remote"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// planner is what plan and migrate share: which objects, and where to.
type planner struct {
	connection
	to        choice
	sets      []string
	known     inventory
	selection plan.Selection
}

func (p *planner) addFlags(command *cobra.Command, scheme *runtime.Scheme) {
	p.connection.addFlags(command, scheme, "the same as --mapi-namespace")
	p.known.addAccountFlags(command.Flags())
	p.to.addFlag(command, "to", "", "the API to move to", string(lifecycle.ClusterAPI), string(lifecycle.MachineAPI))
	command.Flags().StringSliceVar(&p.sets, "set", nil, "a MachineSet, with its Machines; repeat it for more")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("set", p.completeNames(machine.KindMachineSet)))
	command.ValidArgsFunction = p.completeNames(machine.KindMachineSet, machine.KindMachine)
}

func (p *planner) parse(_ *cobra.Command, names []string) error {
	p.namespaces.MAPI = cmp.Or(p.namespace, p.namespaces.MAPI)
	p.selection.Selector = p.selector.parsed
	for _, set := range p.sets {
		names = append(names, machine.KindMachineSet+"/"+set)
	}
	for _, name := range names {
		ref, err := plan.ParseName(name)
		if err != nil {
			return err
		}
		p.selection.Names = append(p.selection.Names, ref)
	}
	return nil
}

func (p *planner) target() lifecycle.API { return lifecycle.API(p.to.value) }

func (p *planner) planLive(ctx context.Context, cluster *remote.Cluster) ([]plan.Item, error) {
	fleet, infrastructure, err := cluster.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	return p.plan(fleet, infrastructure)
}

func (p *planner) plan(fleet *plan.Fleet, infrastructure *configv1.Infrastructure) ([]plan.Item, error) {
	p.known.namespaces, p.known.infrastructure = p.namespaces, infrastructure
	fleet.Converter = p.known.forPlan
	return p.selection.Of(plan.Make(fleet, p.target()))
}

// forPlan picks the platform as the controller does, by the Infrastructure, and without one as convert does.
func (v *inventory) forPlan(object pair.Object, found *finding.List) (machine.Converter, bool) {
	var spec *mapiv1.MachineSpec
	cluster, taints := object.GetLabels()[mapiv1.MachineClusterIDLabel], "spec.taints"
	switch object := object.(type) {
	case *mapiv1.Machine:
		spec = &object.Spec
	case *mapiv1.MachineSet:
		spec, taints = &object.Spec.Template.Spec, "spec.template.spec.taints"
		cluster = cmp.Or(cluster, object.Spec.Template.Labels[mapiv1.MachineClusterIDLabel])
	}
	if standing.Of(object).Sync != standing.Synchronized {
		warnOfTaints(spec, found.At(taints))
	}
	if v.infrastructure != nil {
		return v.forMAPI("", cluster, found)
	}
	return v.forMAPI(providerSpecKind(spec), cluster, found)
}
