package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli/remote"
	"github.com/keelson-operator/keelson/internal/machine"
)

// connection is what the commands that talk to a cluster share: kubectl's flags, -l and -o.
type connection struct {
	scheme     *runtime.Scheme
	kubeconfig string
	overrides  clientcmd.ConfigOverrides

	namespace  string
	namespaces machine.Namespaces
	selector   selectorFlag
	output     choice
}

func (c *connection) addFlags(command *cobra.Command, scheme *runtime.Scheme, namespaceUsage string) {
	c.scheme = scheme
	flags := command.Flags()
	// cli-runtime's ConfigFlags would do this too, but links kustomize into the operator.
	kubectl := clientcmd.RecommendedConfigOverrideFlags("")
	flags.StringVar(&c.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "kubeconfig file (default KUBECONFIG, or ~/.kube/config)")
	kubectl.CurrentContext.BindStringFlag(flags, &c.overrides.CurrentContext)
	kubectl.Timeout.BindStringFlag(flags, &c.overrides.Timeout)
	kubectl.AuthOverrideFlags.Impersonate.BindStringFlag(flags, &c.overrides.AuthInfo.Impersonate)
	kubectl.AuthOverrideFlags.ImpersonateGroups.BindStringArrayFlag(flags, &c.overrides.AuthInfo.ImpersonateGroups)
	flags.StringVarP(&c.namespace, "namespace", "n", "", namespaceUsage)
	addNamespaceFlags(flags, &c.namespaces.MAPI, &c.namespaces.CAPI)
	flags.VarP(&c.selector, "selector", "l", "label selector, such as key=value or 'key in (a,b)'")
	c.output.addFlag(command, "output", "o", "output format", outputWide, outputJSON, outputYAML)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("context", c.completeContexts))
	command.SetUsageFunc(wrappedUsage)
}

// wrappedUsage keeps the help within a narrow terminal.
func wrappedUsage(command *cobra.Command) error {
	_, err := fmt.Fprintf(command.OutOrStderr(), "Usage:\n  %s\n\nExamples:\n%s\n\nFlags:\n%s", command.UseLine(), command.Example, command.Flags().FlagUsagesWrapped(defaultWidth))
	return err
}

func (c *connection) loader() clientcmd.ClientConfig {
	return kubeconfigLoader(c.kubeconfig, &c.overrides)
}

// kubeconfigLoader finds the cluster as kubectl does.
func kubeconfigLoader(path string, overrides *clientcmd.ConfigOverrides) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

func (c *connection) connect(command *cobra.Command) (*remote.Cluster, error) {
	// The libraries would log what the command reports itself.
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	config, _, err := connect(c.loader())
	if err != nil {
		return nil, err
	}
	return remote.Connect(command.Context(), config, c.scheme, c.namespaces)
}

func (c *connection) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := c.loader().RawConfig() // With no kubeconfig there is nothing to offer.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// completeNames offers the names of the objects of some kinds of the Machine API.
func (c *connection) completeNames(kinds ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		cluster, err := c.connect(command)
		for i := 0; err == nil && i < len(kinds); i++ {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(mapiv1.GroupVersion.WithKind(kinds[i] + "List"))
			err = cluster.List(command.Context(), list, client.InNamespace(cmp.Or(c.namespace, c.namespaces.MAPI)))
			for _, object := range list.Items {
				if strings.HasPrefix(object.Name, typed) {
					names = append(names, object.Name)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// selectorFlag is a label selector, or nil if none was given.
type selectorFlag struct{ parsed labels.Selector }

func (*selectorFlag) String() string { return "" }
func (*selectorFlag) Type() string   { return "string" }

func (f *selectorFlag) Set(text string) (err error) {
	// An unset shell variable must not select the whole fleet.
	if strings.TrimSpace(text) == "" {
		return errors.New("the selector is empty")
	}
	f.parsed, err = labels.Parse(text)
	return err
}

// choice is a flag with a few values, which the shell completes.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) addFlag(command *cobra.Command, name, shorthand, usage string, allowed ...string) {
	c.allowed = allowed
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *choice) String() string { return c.value }
func (*choice) Type() string     { return "string" }

func (c *choice) Set(value string) error {
	i := slices.IndexFunc(c.allowed, func(allowed string) bool { return strings.EqualFold(allowed, value) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = c.allowed[i]
	return nil
}
