package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

func (o *options) carryOut(ctx context.Context, s *screen.Screen, cluster *remote.Cluster, items []plan.Item, schedule batch.Schedule) (err error) {
	shown := &progress{Screen: s, total: len(schedule.Refs())}
	migration := Migration{Cluster: cluster, Progress: shown, Timeout: o.timeout, Soak: o.soak}
	if o.checkNodes && !o.cancel {
		if migration.Nodes, err = SurveyNodes(ctx, cluster, items, o.Target()); err != nil {
			return err
		}
	}
	moved := schedule.Refs()
	if err = migration.Run(ctx, schedule.Batches); err == nil && !o.cancel {
		var late []standing.Ref
		late, err = o.moveLatecomers(ctx, &migration, items)
		moved = append(moved, late...)
	}
	s.Progress("")

	switch {
	case ctx.Err() != nil:
		err = errors.New("interrupted; what was requested goes on, and the same command resumes")
	case err != nil && !o.cancel:
		s.Say(screen.Red, 0, "Stopped after %d of %d.", shown.ended, shown.total)
		s.Say(screen.Plain, 0, "To resume, run the same command. To take back the hand-overs that have not ended, run 'keelson migrate --cancel'. To roll back, use --to %s.", opposite(o.Target()))
	case err != nil:
	case o.cancel:
		s.Say(screen.Green, 0, "Cancelled the hand-over of %s.", screen.Census(moved))
	default:
		s.Say(screen.Green, 0, "Moved %s to %s.", screen.Census(moved), o.Target())
	}
	return errors.Join(err, s.Flush())
}

// wrapped reports an error between words on a terminal, since what a hand-over waits for is a long sentence.
func wrapped(command *cobra.Command, err error) error {
	s := screen.New(command.ErrOrStderr(), screen.Output{})
	if err == nil || !s.Terminal {
		return err
	}
	s.Say(screen.Plain, 0, "error: %v", err)
	return errors.Join(cmdline.ErrReported, s.Flush())
}

// moveLatecomers moves the Machines that a set made while its template still named the old API.
func (o *options) moveLatecomers(ctx context.Context, migration *Migration, agreed []plan.Item) ([]standing.Ref, error) {
	if !slices.ContainsFunc(agreed, func(item plan.Item) bool { return item.IsSet() }) {
		return nil, nil
	}
	known := map[standing.Ref]bool{}
	for i := range agreed {
		known[agreed[i].Ref] = true
	}
	everything := o.Planner
	everything.Selection = plan.Selection{}
	items, err := everything.PlanLive(ctx, migration.Cluster)
	if err != nil {
		return nil, err
	}
	moved := map[standing.Ref]bool{}
	for i := range items {
		moved[items[i].Ref] = known[items[i].Ref] && items[i].Standing.Under(o.Target())
	}
	items = slices.DeleteFunc(items, func(item plan.Item) bool { return known[item.Ref] || !moved[item.Standing.Set] })
	late := batch.Migration(items, o.Target(), o.batchSize)
	migration.Progress.total += len(late.Refs())
	if err = migration.Run(ctx, late.Batches); err == nil && len(late.Left) > 0 {
		err = fmt.Errorf("%s made meanwhile cannot move yet; 'keelson plan' says why", screen.Census(late.Left))
	}
	return late.Refs(), err
}

func opposite(api lifecycle.API) lifecycle.API {
	if api == lifecycle.ClusterAPI {
		return lifecycle.MachineAPI
	}
	return lifecycle.ClusterAPI
}
