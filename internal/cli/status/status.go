// Package status is "keelson status".
package status

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/cli/status/overview"
)

const refreshEvery = time.Second

type options struct {
	remote.Flags
	output    screen.Output
	namespace string
	selector  cmdline.Selector
	watch     bool
}

// Command returns the command.
func Command(scheme *runtime.Scheme) *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is stuck, and where everything stands",
		Long: `Show what is stuck and why, what each controller is doing, the machines by
authority and set, and the API server, meshes, applications and libraries.`,
		Example: `  keelson status
  keelson status --watch
  keelson status -o json | jq .stuck`,
		Args: cobra.NoArgs,
		RunE: cmdline.Work(o.run),
	}
	o.AddFlags(command, scheme)
	o.output.AddFlag(command)
	o.selector.AddFlag(command)
	command.Flags().StringVarP(&o.namespace, "namespace", "n", "", "show only this namespace's meshes and applications (default all)")
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing changes")
	return command
}

func (o *options) run(command *cobra.Command) error {
	ctx := command.Context()
	cluster, err := o.Connect(command)
	if err != nil {
		return err
	}
	survey := newSurvey(cluster, o.namespace, o.selector.Parsed)
	first, err := survey.Read(ctx)
	if err == nil {
		err = o.show(command, &first)
	}
	if err == nil && o.watch {
		// An interrupt is how a watch is meant to end.
		if err = o.follow(command, survey, first); errors.Is(err, context.Cause(ctx)) {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return survey.Forbidden()
}

// follow shows each change. A terminal is drawn again in any case, since the ages move.
func (o *options) follow(command *cobra.Command, survey *survey, last overview.Overview) error {
	ctx, err := survey.Follow(command.Context())
	redraws := !o.output.ForScripts() && screen.New(command.OutOrStdout(), o.output).Terminal
	for tick := time.Tick(refreshEvery); err == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		var now overview.Overview
		// A watch that has lost the cluster says nothing, and the screen would go stale.
		if err = survey.cluster.Ping(ctx); err == nil {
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

func (o *options) show(command *cobra.Command, view *overview.Overview) error {
	if o.output.ForScripts() {
		return screen.Encode(command.OutOrStdout(), o.output, view)
	}
	s := screen.New(command.OutOrStdout(), o.output)
	if o.watch {
		s.Clear()
		s.Say(screen.Plain, 0, "--- %s", time.Now().Format(time.TimeOnly))
	}
	showStuck(s, view.Stuck)
	if !slices.Contains(view.Forbidden, "Lease") {
		showControllers(s, view.Controllers)
	}
	showMachines(s, view)
	showResources(s, view.Resources)
	return s.Flush()
}
