package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/remote"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// batchesShown is enough to see how a long schedule begins.
const batchesShown = 5

type migrateOptions struct {
	planner
	all, yes, dryRun, cancel, checkNodes bool
	batchSize                            int
	timeout, soak                        time.Duration
}

func migrateCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &migrateOptions{}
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
		RunE:    work(o.run),
	}
	o.addFlags(command, scheme)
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

func (o *migrateOptions) validate(command *cobra.Command, names []string) error {
	err := o.parse(command, names)
	switch chosen := len(o.selection.Names) > 0 || o.selection.Selector != nil; {
	case err != nil:
		return err
	case o.to.value == "" && !o.cancel:
		return errors.New("say where to, with --to ClusterAPI or --to MachineAPI")
	case chosen && o.all:
		return errors.New("--all cannot go with names, --set or --selector")
	case !chosen && !o.all && !o.cancel:
		return errors.New("say what to move, with names, --set, --selector or --all")
	case o.batchSize < 1 || o.timeout <= 0 || o.soak < 0:
		return errors.New("--batch-size and --timeout must be above 0, and --soak not below it")
	case o.output.forMachines() && !o.dryRun:
		return fmt.Errorf("-o %s needs --dry-run", o.output.value)
	}
	return nil
}

func (o *migrateOptions) run(command *cobra.Command) error {
	ctx, s := command.Context(), newScreen(command.OutOrStdout(), o.output)
	cluster, err := o.connect(command)
	if err != nil {
		return err
	}
	items, schedule, err := o.schedule(ctx, cluster)
	switch {
	case err != nil:
		return err
	case len(items) == 0:
		return fmt.Errorf("no MachineSet or Machine in %s matches", o.namespaces.MAPI)
	case o.output.forMachines():
		err = encode(s.out, o.output, schedule)
	default:
		o.announce(s, items, schedule)
		err = s.flush()
	}
	if err == nil && !o.dryRun && len(schedule.Batches) > 0 {
		if err = o.confirm(command); err == nil {
			err = wrapped(command, o.carryOut(ctx, s, cluster, items, schedule))
		}
	}
	if err == nil && len(schedule.Left) > 0 {
		return fmt.Errorf("%s cannot move; 'keelson plan' says why", census(schedule.Left))
	}
	return err
}

func (o *migrateOptions) schedule(ctx context.Context, cluster *remote.Cluster) ([]plan.Item, batch.Schedule, error) {
	items, err := o.planLive(ctx, cluster)
	if o.cancel {
		return items, batch.Cancellation(items, o.target(), o.batchSize), err
	}
	return items, batch.Migration(items, o.target(), o.batchSize), err
}

// announce says what is about to happen, and what the user should know before agreeing.
func (o *migrateOptions) announce(s *screen, items []plan.Item, schedule batch.Schedule) {
	moving := schedule.Refs()
	if !o.cancel {
		s.findings(slices.DeleteFunc(plan.Groups(items), func(g plan.Group) bool { return g.Verdict == plan.Skipped && len(moving) > 0 }))
		s.gap()
	}
	if len(schedule.Left) > 0 {
		s.say(plain, 0, "%s will stay: what is blocked, and the Machines of a blocked set.", census(schedule.Left))
	}
	switch {
	case len(moving) == 0 && o.cancel:
		s.say(plain, 0, "No hand-over is under way.")
	case len(moving) == 0:
		s.say(plain, 0, "There is nothing to move.")
	case o.cancel:
		s.say(bold, 0, "Cancel the hand-over of %s: %s", census(moving), s.names(moving))
	default:
		s.say(bold, 0, "Move %s to %s, at most %d at a time.", census(moving), o.target(), o.batchSize)
		if !slices.ContainsFunc(items, func(item plan.Item) bool { return item.Standing.SyncCondition.Status != "" }) {
			s.say(yellow, 0, "None of them is mirrored yet. Nothing will move until Keelson's machines controller runs; see 'keelson status'.")
		}
	}
	if o.dryRun {
		batches, sayRest := some(s, schedule.Batches, batchesShown)
		for i, b := range batches {
			s.say(plain, 2, "%d. %s: %s", i+1, b.Purpose, s.names(b.Refs()))
		}
		sayRest()
		s.say(plain, 0, "This was a dry run, and nothing was changed.")
	}
}

func (o *migrateOptions) confirm(command *cobra.Command) error {
	if o.yes {
		return nil
	}
	command.PrintErr("Go ahead? [y/N] ")
	// Reading cannot be interrupted, but the command must be.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(command.InOrStdin()).ReadString('\n') // No answer is a no.
		answers <- line
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-command.Context().Done():
	}
	if !strings.HasSuffix(answer, "\n") {
		command.PrintErrln()
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("nothing was changed; answer yes, or pass --yes")
	}
	return nil
}
