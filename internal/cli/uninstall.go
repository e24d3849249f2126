package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli/uninstall"
)

type uninstallOptions struct {
	uninstall.Uninstaller
	kubeconfig string
	timeout    time.Duration
}

func uninstallCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &uninstallOptions{}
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
		RunE: work(func(command *cobra.Command) error { return o.run(command, scheme) }),
	}
	flags := command.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default KUBECONFIG, or ~/.kube/config)")
	flags.StringVarP(&o.Namespace, "namespace", "n", "keelson-system", "Keelson's own namespace")
	addNamespaceFlags(flags, &o.Machines.MAPI, &o.Machines.CAPI)
	flags.BoolVar(&o.DryRun, "dry-run", false, "say what would be done, and do none of it")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "how long all of it may take")
	return command
}

func (o *uninstallOptions) run(command *cobra.Command, scheme *runtime.Scheme) error {
	cfg, _, err := connect(kubeconfigLoader(o.kubeconfig, nil))
	if err != nil {
		return err
	}
	cfg.QPS, cfg.WarningHandler, o.Out = -1, rest.NoWarnings{}, command.OutOrStdout()
	if o.Client, err = client.New(cfg, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(command.Context(), o.timeout)
	defer cancel()
	refusals, err := o.Run(ctx)
	for _, refusal := range refusals {
		command.PrintErrln("refused:", refusal)
	}
	if err == nil && len(refusals) > 0 {
		return errReported
	}
	return err
}
