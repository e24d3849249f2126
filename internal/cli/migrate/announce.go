package migrate

import (
	"bufio"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson-operator/keelson/internal/cli/internal/planner"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// batchesShown is enough to see how a long schedule begins.
const batchesShown = 5

// announce says what is about to happen, and what the user should know before agreeing.
func (o *options) announce(s *screen.Screen, items []plan.Item, schedule batch.Schedule) {
	moving := schedule.Refs()
	if !o.cancel {
		planner.ShowFindings(s, slices.DeleteFunc(plan.Groups(items), func(g plan.Group) bool { return g.Verdict == plan.Skipped && len(moving) > 0 }))
		s.Gap()
	}
	if len(schedule.Left) > 0 {
		s.Say(screen.Plain, 0, "%s will stay: what is blocked, and the Machines of a blocked set.", screen.Census(schedule.Left))
	}
	switch {
	case len(moving) == 0 && o.cancel:
		s.Say(screen.Plain, 0, "No hand-over is under way.")
	case len(moving) == 0:
		s.Say(screen.Plain, 0, "There is nothing to move.")
	case o.cancel:
		s.Say(screen.Bold, 0, "Cancel the hand-over of %s: %s", screen.Census(moving), s.Names(moving))
	default:
		s.Say(screen.Bold, 0, "Move %s to %s, at most %d at a time.", screen.Census(moving), o.Target(), o.batchSize)
		if !slices.ContainsFunc(items, func(item plan.Item) bool { return item.Standing.SyncCondition.Status != "" }) {
			s.Say(screen.Yellow, 0, "None of them is mirrored yet. Nothing will move until Keelson's machines controller runs; see 'keelson status'.")
		}
	}
	if o.dryRun {
		batches, sayRest := screen.Some(s, schedule.Batches, batchesShown)
		for i, b := range batches {
			s.Say(screen.Plain, 2, "%d. %s: %s", i+1, b.Purpose, s.Names(b.Refs()))
		}
		sayRest()
		s.Say(screen.Plain, 0, "This was a dry run, and nothing was changed.")
	}
}

func (o *options) confirm(command *cobra.Command) error {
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
