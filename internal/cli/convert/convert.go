// Package convert is "keelson convert".
package convert

import (
	"github.com/spf13/cobra"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/cli/internal/inventory"
	"github.com/keelson-operator/keelson/internal/machine/pair"
)

type options struct {
	input.Files
	inventory.Inventory
	active bool
}

// Command returns the command.
func Command() *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "convert -f PATH",
		Short: "Convert Machines and MachineSets to the other API, offline",
		Long: `Convert Machines and MachineSets between the Machine API and Cluster API,
with no cluster. Each object's own API gives the direction.

The output is the mirror that the sync would write, and is safe to apply beside
the original. An Infrastructure or InfraCluster among the inputs is used.

Objects go to standard output, and findings to standard error. The exit code is
1 if anything was refused; the rest is still printed.`,
		Example: `  keelson convert -f machineset.yaml
  oc get infrastructures,machinesets.machine.openshift.io -A -o yaml | keelson convert -f -`,
		Args: cobra.NoArgs,
		RunE: cmdline.Work(cmdline.Interruptible(o.run)),
	}
	o.AddFlags(command)
	command.Flags().BoolVar(&o.active, "active", false, "print objects that run, not mirrors; never apply them beside the originals")
	command.Flags().StringVar(&o.ClusterName, "cluster-name", "", "the cluster's infrastructure name (default the Infrastructure's, or the labels')")
	o.AddAccountFlags(command.Flags())
	cmdline.AddNamespaceFlags(command.Flags(), &o.Namespaces.MAPI, &o.Namespaces.CAPI)
	return command
}

func (o *options) run(command *cobra.Command) error {
	sources, others := o.Sort(o.RefuseMisspelt(o.Read(command), inventory.Kinds()), &o.Files)
	var converted []pair.Object
	for _, source := range sources {
		if objects, found := o.convert(source); o.Report(source, found) {
			converted = append(converted, objects...)
		}
	}
	o.PassOver(append(others, o.Unused()...))
	if len(sources) == 0 && !o.Failed {
		o.Fail("the input holds no Machine or MachineSet")
	}
	return input.Finish(&o.Files, command, converted)
}
