package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keelson-operator/keelson/internal/cli/migrate"
	"github.com/keelson-operator/keelson/internal/cli/remote"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

func (o *migrateOptions) carryOut(ctx context.Context, s *screen, cluster *remote.Cluster, items []plan.Item, schedule batch.Schedule) (err error) {
	shown := &progress{screen: s, total: len(schedule.Refs())}
	migration := migrate.Migration{Cluster: cluster, Progress: shown, Timeout: o.timeout, Soak: o.soak}
	if o.checkNodes && !o.cancel {
		if migration.Nodes, err = migrate.SurveyNodes(ctx, cluster, items, o.target()); err != nil {
			return err
		}
	}
	moved := schedule.Refs()
	if err = migration.Run(ctx, schedule.Batches); err == nil && !o.cancel {
		var late []standing.Ref
		late, err = o.moveLatecomers(ctx, &migration, shown, items)
		moved = append(moved, late...)
	}
	shown.end()

	switch {
	case ctx.Err() != nil:
		err = errors.New("interrupted; what was requested goes on, and the same command resumes")
	case err != nil && !o.cancel:
		s.say(red, 0, "Stopped after %d of %d.", shown.ended, shown.total)
		s.say(plain, 0, "To resume, run the same command. To take back the hand-overs that have not ended, run 'keelson migrate --cancel'. To roll back, use --to %s.", opposite(o.target()))
	case err != nil:
	case o.cancel:
		s.say(green, 0, "Cancelled the hand-over of %s.", census(moved))
	default:
		s.say(green, 0, "Moved %s to %s.", census(moved), o.target())
	}
	return errors.Join(err, s.flush())
}

// wrapped reports an error between words on a terminal, since what a hand-over waits for is a long sentence.
func wrapped(command *cobra.Command, err error) error {
	s := newScreen(command.ErrOrStderr(), choice{})
	if err == nil || !s.terminal {
		return err
	}
	s.say(plain, 0, "error: %v", err)
	return errors.Join(errReported, s.flush())
}

// moveLatecomers moves the Machines that a set made while its template still named the old API.
func (o *migrateOptions) moveLatecomers(ctx context.Context, migration *migrate.Migration, shown *progress, agreed []plan.Item) ([]standing.Ref, error) {
	if !slices.ContainsFunc(agreed, func(item plan.Item) bool { return item.IsSet() }) {
		return nil, nil
	}
	known := map[standing.Ref]bool{}
	for i := range agreed {
		known[agreed[i].Ref] = true
	}
	everything := o.planner
	everything.selection = plan.Selection{}
	items, err := everything.planLive(ctx, migration.Cluster)
	if err != nil {
		return nil, err
	}
	moved := map[standing.Ref]bool{}
	for i := range items {
		moved[items[i].Ref] = known[items[i].Ref] && items[i].Standing.Under(o.target())
	}
	items = slices.DeleteFunc(items, func(item plan.Item) bool { return known[item.Ref] || !moved[item.Standing.Set] })
	late := batch.Migration(items, o.target(), o.batchSize)
	shown.total += len(late.Refs())
	if err = migration.Run(ctx, late.Batches); err == nil && len(late.Left) > 0 {
		err = fmt.Errorf("%s made meanwhile cannot move yet; 'keelson plan' says why", census(late.Left))
	}
	return late.Refs(), err
}

func opposite(api lifecycle.API) lifecycle.API {
	if api == lifecycle.ClusterAPI {
		return lifecycle.MachineAPI
	}
	return lifecycle.ClusterAPI
}
