// Package planner is what plan and migrate share: which objects go where, and what stands in their way.
package planner

import (
	"cmp"
	"context"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/inventory"
	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// Planner holds the flags that choose the objects and the API.
type Planner struct {
	remote.Flags
	Output screen.Output
	// Namespace is empty unless -n was given.
	Namespace string
	selector  cmdline.Selector
	To        cmdline.Choice
	sets      []string
	Known     inventory.Inventory
	Selection plan.Selection
}

// AddFlags adds them, with their completions.
func (p *Planner) AddFlags(command *cobra.Command, scheme *runtime.Scheme) {
	p.Flags.AddFlags(command, scheme)
	p.Output.AddFlag(command)
	p.selector.AddFlag(command)
	command.Flags().StringVarP(&p.Namespace, "namespace", "n", "", "the same as --mapi-namespace")
	p.Known.AddAccountFlags(command.Flags())
	p.To.AddFlag(command, "to", "", "the API to move to", string(lifecycle.ClusterAPI), string(lifecycle.MachineAPI))
	command.Flags().StringSliceVar(&p.sets, "set", nil, "a MachineSet, with its Machines; repeat it for more")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("set", p.completeNames(machine.KindMachineSet)))
	command.ValidArgsFunction = p.completeNames(machine.KindMachineSet, machine.KindMachine)
}

// Parse is a command's PreRunE.
func (p *Planner) Parse(_ *cobra.Command, names []string) error {
	p.Namespaces.MAPI = cmp.Or(p.Namespace, p.Namespaces.MAPI)
	p.Selection.Selector = p.selector.Parsed
	for _, set := range p.sets {
		names = append(names, machine.KindMachineSet+"/"+set)
	}
	for _, name := range names {
		ref, err := plan.ParseName(name)
		if err != nil {
			return err
		}
		p.Selection.Names = append(p.Selection.Names, ref)
	}
	return nil
}

// Target is the API to move to.
func (p *Planner) Target() lifecycle.API { return lifecycle.API(p.To.Value) }

// PlanLive judges a cluster's selected objects.
func (p *Planner) PlanLive(ctx context.Context, cluster *remote.Cluster) ([]plan.Item, error) {
	fleet, infrastructure, err := cluster.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	return p.Plan(fleet, infrastructure)
}

// Plan judges a fleet's selected objects. The Infrastructure may be nil.
func (p *Planner) Plan(fleet *plan.Fleet, infrastructure *configv1.Infrastructure) ([]plan.Item, error) {
	p.Known.Namespaces, p.Known.Infrastructure = p.Namespaces, infrastructure
	fleet.Converter = p.Known.ForPlan
	return p.Selection.Of(plan.Make(fleet, p.Target()))
}

// completeNames offers the names of the objects of some kinds of the Machine API.
func (p *Planner) completeNames(kinds ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		cluster, err := p.Connect(command)
		for i := 0; err == nil && i < len(kinds); i++ {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(mapiv1.GroupVersion.WithKind(kinds[i] + "List"))
			err = cluster.List(command.Context(), list, client.InNamespace(cmp.Or(p.Namespace, p.Namespaces.MAPI)))
			for _, object := range list.Items {
				if strings.HasPrefix(object.Name, typed) {
					names = append(names, object.Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
