// Package migrate is "keelson migrate": it requests each batch's hand-overs, and watches them end.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/planner"
	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

type options struct {
	planner.Planner
	all, yes, dryRun, cancel, checkNodes bool
	batchSize                            int
	timeout, soak                        time.Duration
}

// Command returns the command.
func Command(scheme *runtime.Scheme) *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "migrate --to API (NAME... | --set NAME | -l SELECTOR | --all)",
		Short: "Move machines to the other API, in batches",
		Long: `Move MachineSets and Machines to the other API: one canary, then batches, and
last the sets with their templates. What 'keelson plan' calls blocked stays.

It stops at the first failure, or when a moved Machine's Node turns unhealthy.
It keeps no state: interrupting it is safe, and running it again resumes.`,
		Example: `  keelson migrate --to ClusterAPI --set prod-worker-a
  keelson migrate --to ClusterAPI --all --dry-run
  keelson migrate --to MachineAPI -l machine.openshift.io/zone=us-east-1a
  keelson migrate --cancel`,
		PreRunE: o.validate,
		RunE:    cmdline.Work(o.run),
	}
	o.AddFlags(command, scheme)
	flags := command.Flags()
	flags.BoolVar(&o.all, "all", false, "move every set and Machine")
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show the batches, and change nothing")
	flags.BoolVar(&o.cancel, "cancel", false, "take back the hand-overs that have not ended")
	flags.BoolVar(&o.checkNodes, "check-nodes", true, "stop when a moved Machine's Node turns unhealthy")
	flags.IntVar(&o.batchSize, "batch-size", 10, "objects to move at once")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "how long each batch may take")
	flags.DurationVar(&o.soak, "soak", 10*time.Second, "how long to watch the canary's Node before going on")
	return command
}

func (o *options) validate(command *cobra.Command, names []string) error {
	err := o.Parse(command, names)
	switch chosen := len(o.Selection.Names) > 0 || o.Selection.Selector != nil; {
	case err != nil:
		return err
	case o.To.Value == "" && !o.cancel:
		return errors.New("say where to, with --to ClusterAPI or --to MachineAPI")
	case chosen && o.all:
		return errors.New("--all cannot go with names, --set or --selector")
	case !chosen && !o.all && !o.cancel:
		return errors.New("say what to move, with names, --set, --selector or --all")
	case o.batchSize < 1 || o.timeout <= 0 || o.soak < 0:
		return errors.New("--batch-size and --timeout must be above 0, and --soak not below it")
	case o.Output.ForScripts() && !o.dryRun:
		return fmt.Errorf("-o %s needs --dry-run", o.Output.Value)
	}
	return nil
}

func (o *options) run(command *cobra.Command) error {
	ctx, s := command.Context(), screen.New(command.OutOrStdout(), o.Output)
	cluster, err := o.Connect(command)
	if err != nil {
		return err
	}
	items, schedule, err := o.schedule(ctx, cluster)
	switch {
	case err != nil:
		return err
	case len(items) == 0:
		return fmt.Errorf("no MachineSet or Machine in %s matches", o.Namespaces.MAPI)
	case o.Output.ForScripts():
		err = screen.Encode(command.OutOrStdout(), o.Output, schedule)
	default:
		o.announce(s, items, schedule)
		err = s.Flush()
	}
	if err == nil && !o.dryRun && len(schedule.Batches) > 0 {
		if err = o.confirm(command); err == nil {
			err = wrapped(command, o.carryOut(ctx, s, cluster, items, schedule))
		}
	}
	if err == nil && len(schedule.Left) > 0 {
		return fmt.Errorf("%s cannot move; 'keelson plan' says why", screen.Census(schedule.Left))
	}
	return err
}

func (o *options) schedule(ctx context.Context, cluster *remote.Cluster) ([]plan.Item, batch.Schedule, error) {
	items, err := o.PlanLive(ctx, cluster)
	if o.cancel {
		return items, batch.Cancellation(items, o.Target(), o.batchSize), err
	}
	return items, batch.Migration(items, o.Target(), o.batchSize), err
}
