// Package plan is "keelson plan".
package plan

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/cli/internal/planner"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

type options struct {
	planner.Planner
	files input.Files
}

// Command returns the command.
func Command(scheme *runtime.Scheme) *cobra.Command {
	o := &options{Planner: planner.Planner{To: cmdline.Choice{Value: string(lifecycle.ClusterAPI)}}}
	command := &cobra.Command{
		Use:   "plan [NAME...]",
		Short: "Show which machines can move to the other API",
		Long: `Show which MachineSets and Machines can move to the other API, what stands in
the way of the rest, and how to mend it. Nothing is changed.

It reads a cluster, which needs neither Keelson nor Cluster API, or with -f
exported files or an unpacked must-gather. The exit code is 1 if anything is
blocked.`,
		Example: `  keelson plan
  keelson plan machineset/prod-worker-a --to MachineAPI
  keelson plan -f must-gather.local.5419 -o json`,
		PreRunE: o.Parse,
		RunE:    cmdline.Work(cmdline.Interruptible(o.run)),
	}
	o.AddFlags(command, scheme)
	command.Flags().StringArrayVarP(&o.files.Paths, "filename", "f", nil, "file, folder or must-gather to read in place of a cluster, or - for standard input")
	command.Flags().StringVar(&o.Known.ClusterName, "cluster-name", "", "the cluster's infrastructure name, for files that do not give it")
	return command
}

func (o *options) run(command *cobra.Command) error {
	items, err := o.items(command)
	if err != nil {
		return err
	}
	if o.Output.ForScripts() {
		err = screen.Encode(command.OutOrStdout(), o.Output, map[string][]plan.Item{"items": items})
	} else {
		s := screen.New(command.OutOrStdout(), o.Output)
		showPlan(s, items, o.Target())
		err = s.Flush()
	}
	if err == nil && (o.files.Failed || slices.ContainsFunc(items, func(item plan.Item) bool { return item.Verdict == plan.Blocked })) {
		return cmdline.ErrReported
	}
	return err
}

func (o *options) items(command *cobra.Command) ([]plan.Item, error) {
	if len(o.files.Paths) == 0 {
		cluster, err := o.Connect(command)
		if err != nil {
			return nil, err
		}
		return o.PlanLive(command.Context(), cluster)
	}
	fleet, infrastructure := o.readFleet(command)
	if len(fleet.Machines)+len(fleet.Sets)+len(fleet.CAPIMachines)+len(fleet.CAPISets) > 0 {
		return o.Plan(fleet, infrastructure)
	}
	if o.files.Failed {
		return nil, cmdline.ErrReported
	}
	return nil, errors.New("the input holds no Machine or MachineSet")
}
