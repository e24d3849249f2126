package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-operator/keelson/internal/machine"
)

// Selector is a label selector, or nil if none was given.
type Selector struct{ Parsed labels.Selector }

// AddFlag adds -l.
func (f *Selector) AddFlag(command *cobra.Command) {
	command.Flags().VarP(f, "selector", "l", "label selector, such as key=value or 'key in (a,b)'")
}

func (*Selector) String() string { return "" }

// Type implements pflag.Value.
func (*Selector) Type() string { return "string" }

// Set implements pflag.Value.
func (f *Selector) Set(text string) (err error) {
	// An unset shell variable must not select the whole fleet.
	if strings.TrimSpace(text) == "" {
		return errors.New("the selector is empty")
	}
	f.Parsed, err = labels.Parse(text)
	return err
}

// Choice is a flag with a few values, which the shell completes.
type Choice struct {
	Value   string
	allowed []string
}

// AddFlag adds the flag, with its allowed values.
func (c *Choice) AddFlag(command *cobra.Command, name, shorthand, usage string, allowed ...string) {
	c.allowed = allowed
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *Choice) String() string { return c.Value }

// Type implements pflag.Value.
func (*Choice) Type() string { return "string" }

// Set implements pflag.Value.
func (c *Choice) Set(value string) error {
	i := slices.IndexFunc(c.allowed, func(allowed string) bool { return strings.EqualFold(allowed, value) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.Value = c.allowed[i]
	return nil
}

// AddNamespaceFlags adds the namespaces of the two machine APIs.
func AddNamespaceFlags(flags *pflag.FlagSet, mapi, capi *string) {
	flags.StringVar(mapi, "mapi-namespace", machine.DefaultMAPIManagedNamespace, "namespace of the Machine API's objects")
	flags.StringVar(capi, "capi-namespace", machine.DefaultManagedNamespace, "namespace of Cluster API's objects")
}
