// Package cli holds the commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/internal/finding"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Main runs the process's command line and returns its exit code.
func Main(operator Operator) int {
	return Execute(ctrl.SetupSignalHandler(), operator, os.Args, Streams{os.Stdin, os.Stdout, os.Stderr})
}

// Execute runs a command line, whose first word is the program's name.
func Execute(ctx context.Context, operator Operator, args []string, streams Streams) int {
	root := &cobra.Command{
		Use:           "keelson",
		Short:         "An operator and a command for OpenShift and Cluster API platforms",
		Version:       Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if host, isPlugin := strings.CutSuffix(strings.TrimSuffix(filepath.Base(args[0]), ".exe"), "-keelson"); isPlugin {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " keelson"}
	}
	root.AddCommand(runCommand(operator), convertCommand(), renderCommand(operator.Renderers), uninstallCommand(operator.Scheme), versionCommand())
	root.AddCommand(planCommand(operator.Scheme), migrateCommand(operator.Scheme), statusCommand(operator.Scheme))
	root.SetArgs(args[1:])
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	command, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errReported):
		return exitFailed
	case failed:
		command.PrintErrln("error:", finding.Printable(err.Error()))
		return exitFailed
	default:
		// The error may repeat what was typed, and has suggestions on lines of their own.
		for line := range strings.SplitSeq("error: "+err.Error(), "\n") {
			command.PrintErrln(finding.Printable(line))
		}
		command.PrintErrf("See '%s --help'.\n", command.CommandPath())
		return exitUsage
	}
}

// failure marks an error that is not one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// errReported fails a command that has already said why.
var errReported = errors.New("something was refused")

// work turns a command's work into its RunE. Errors of usage belong in PreRunE.
func work(run func(*cobra.Command) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := run(command); err != nil {
			return failure{err}
		}
		return nil
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: work(func(command *cobra.Command) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "keelson", Version())
			return err
		}),
	}
}
