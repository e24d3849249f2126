package cli

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/overview"
	"github.com/keelson-operator/keelson/internal/cli/remote"
)

const (
	refreshEvery = time.Second
	clearScreen  = "\x1b[H\x1b[2J"
)

type statusOptions struct {
	connection
	watch bool
}

func statusCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &statusOptions{}
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is stuck, and where everything stands",
		Long: `Show what is stuck and why, what each controller is doing, the machines by
authority and set, and the API server, meshes, applications and libraries.`,
		Example: `  keelson status
  keelson status --watch
  keelson status -o json | jq .stuck`,
		Args: cobra.NoArgs,
		RunE: work(o.run),
	}
	o.addFlags(command, scheme, "show only this namespace's meshes and applications (default all)")
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing changes")
	return command
}

func (o *statusOptions) run(command *cobra.Command) error {
	ctx := command.Context()
	cluster, err := o.connect(command)
	if err != nil {
		return err
	}
	survey := cluster.Survey(o.namespace, o.selector.parsed)
	first, err := survey.Read(ctx)
	if err == nil {
		err = o.show(command, &first)
	}
	if err == nil && o.watch {
		// An interrupt is how a watch is meant to end.
		if err = o.follow(command, cluster, survey, first); errors.Is(err, context.Cause(ctx)) {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return survey.Forbidden()
}

// follow shows each change. A terminal is drawn again in any case, since the ages move.
func (o *statusOptions) follow(command *cobra.Command, cluster *remote.Cluster, survey *remote.Survey, last overview.Overview) error {
	ctx, err := survey.Follow(command.Context())
	redraws := !o.output.forMachines() && newScreen(command.OutOrStdout(), o.output).terminal
	for tick := time.Tick(refreshEvery); err == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		var now overview.Overview
		// A watch that has lost the cluster says nothing, and the screen would go stale.
		if err = cluster.Ping(ctx); err == nil {
			now, err = survey.Read(ctx)
		}
		if err == nil && (redraws || !reflect.DeepEqual(now, last)) {
			last, err = now, o.show(command, &now)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (o *statusOptions) show(command *cobra.Command, view *overview.Overview) error {
	if o.output.forMachines() {
		return encode(command.OutOrStdout(), o.output, view)
	}
	s := newScreen(command.OutOrStdout(), o.output)
	if o.watch {
		if s.terminal {
			s.text.WriteString(clearScreen)
		}
		s.say(plain, 0, "--- %s", time.Now().Format(time.TimeOnly))
	}
	s.stuck(view.Stuck)
	if !slices.Contains(view.Forbidden, "Lease") {
		s.controllers(view.Controllers)
	}
	s.machines(view)
	s.resources(view.Resources)
	return s.flush()
}
