package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

type planOptions struct {
	planner
	files files
}

func planCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &planOptions{planner: planner{to: choice{value: string(lifecycle.ClusterAPI)}}}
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
		PreRunE: o.parse,
		RunE:    work(interruptible(o.run)),
	}
	o.addFlags(command, scheme)
	command.Flags().StringArrayVarP(&o.files.paths, "filename", "f", nil, "file, folder or must-gather to read in place of a cluster, or - for standard input")
	command.Flags().StringVar(&o.known.clusterName, "cluster-name", "", "the cluster's infrastructure name, for files that do not give it")
	return command
}

func (o *planOptions) run(command *cobra.Command) error {
	items, err := o.items(command)
	if err != nil {
		return err
	}
	if o.output.forMachines() {
		err = encode(command.OutOrStdout(), o.output, map[string][]plan.Item{"items": items})
	} else {
		s := newScreen(command.OutOrStdout(), o.output)
		s.plan(items, o.target())
		err = s.flush()
	}
	if err == nil && (o.files.failed || slices.ContainsFunc(items, func(item plan.Item) bool { return item.Verdict == plan.Blocked })) {
		return errReported
	}
	return err
}

func (o *planOptions) items(command *cobra.Command) ([]plan.Item, error) {
	if len(o.files.paths) == 0 {
		cluster, err := o.connect(command)
		if err != nil {
			return nil, err
		}
		return o.planLive(command.Context(), cluster)
	}
	fleet, infrastructure := o.readFleet(command)
	if len(fleet.Machines)+len(fleet.Sets)+len(fleet.CAPIMachines)+len(fleet.CAPISets) > 0 {
		return o.plan(fleet, infrastructure)
	}
	if o.files.failed {
		return nil, errReported
	}
	return nil, errors.New("the input holds no Machine or MachineSet")
}
