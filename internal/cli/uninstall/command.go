package uninstall

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
)

type options struct {
	uninstaller
	cluster remote.Flags
	timeout time.Duration
}

// Command returns the command.
func Command(scheme *runtime.Scheme) *cobra.Command {
	o := &options{}
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Stop Keelson, and leave everything that it managed running",
		Long: `Stop Keelson, delete its admission policies and its ExtensionConfig, and take
its finalizers off. Machines, meshes, workloads, CRDs and namespaces stay.

It refuses, and changes nothing, while a machine is being handed over or
deleted, or a ClusterClass uses a PatchLibrary. It is safe to run again.`,
		Example: `  keelson uninstall --dry-run`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if o.Namespace == "" || o.timeout <= 0 {
				return errors.New("--namespace must name a namespace, and --timeout must be more than 0")
			}
			return nil
		},
		RunE: cmdline.Work(o.run),
	}
	o.cluster.AddFlags(command, scheme)
	flags := command.Flags()
	flags.StringVarP(&o.Namespace, "namespace", "n", "keelson-system", "Keelson's own namespace")
	flags.BoolVar(&o.DryRun, "dry-run", false, "say what would be done, and do none of it")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "how long all of it may take")
	return command
}

func (o *options) run(command *cobra.Command) error {
	cluster, err := o.cluster.Connect(command)
	if err != nil {
		return err
	}
	o.Client, o.Machines, o.Out = cluster.Client, cluster.Namespaces, command.OutOrStdout()
	ctx, cancel := context.WithTimeout(command.Context(), o.timeout)
	defer cancel()
	refusals, err := o.Run(ctx)
	for _, refusal := range refusals {
		command.PrintErrln("refused:", refusal)
	}
	switch {
	case err != nil:
		return err
	case len(refusals) > 0:
		return cmdline.ErrReported
	case !o.DryRun:
		o.say("Keelson is uninstalled from %s", o.Namespace)
	}
	return nil
}
