package cmdline

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Kubeconfig finds the cluster as kubectl does.
type Kubeconfig struct {
	Path      string
	overrides clientcmd.ConfigOverrides
}

// AddFlags adds kubectl's. cli-runtime's ConfigFlags would do this too, but links kustomize into the operator.
func (k *Kubeconfig) AddFlags(command *cobra.Command) {
	flags, kubectl := command.Flags(), clientcmd.RecommendedConfigOverrideFlags("")
	flags.StringVar(&k.Path, clientcmd.RecommendedConfigPathFlag, "", "kubeconfig file (default KUBECONFIG, or ~/.kube/config)")
	kubectl.CurrentContext.BindStringFlag(flags, &k.overrides.CurrentContext)
	kubectl.Timeout.BindStringFlag(flags, &k.overrides.Timeout)
	kubectl.AuthOverrideFlags.Impersonate.BindStringFlag(flags, &k.overrides.AuthInfo.Impersonate)
	kubectl.AuthOverrideFlags.ImpersonateGroups.BindStringArrayFlag(flags, &k.overrides.AuthInfo.ImpersonateGroups)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("context", k.completeContexts))
	command.SetUsageFunc(wrappedUsage)
}

// wrappedUsage keeps the long help of kubectl's flags within a narrow terminal.
func wrappedUsage(command *cobra.Command) error {
	const width = 80
	_, err := fmt.Fprintf(command.OutOrStderr(), "Usage:\n  %s\n\nExamples:\n%s\n\nFlags:\n%s", command.UseLine(), command.Example, command.Flags().FlagUsagesWrapped(width))
	return err
}

// Load returns the connection, and the context's namespace.
func (k *Kubeconfig) Load(command *cobra.Command) (config *rest.Config, namespace string, err error) {
	loader := k.loader()
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; set --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("load the kubeconfig: %w", err)
	}
	config.UserAgent = "keelson/" + command.Root().Version
	namespace, _, err = loader.Namespace()
	return config, namespace, err
}

func (k *Kubeconfig) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.Path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &k.overrides)
}

func (k *Kubeconfig) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := k.loader().RawConfig() // With no kubeconfig there is nothing to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
