// Package cli holds the commands, each in a package below it. What they share is in internal.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/internal/cli/convert"
	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/cli/migrate"
	"github.com/keelson-operator/keelson/internal/cli/plan"
	"github.com/keelson-operator/keelson/internal/cli/render"
	"github.com/keelson-operator/keelson/internal/cli/run"
	"github.com/keelson-operator/keelson/internal/cli/status"
	"github.com/keelson-operator/keelson/internal/cli/uninstall"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Operator is what "keelson run" runs.
type Operator = run.Operator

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
	root.AddCommand(
		run.Command(operator), convert.Command(), render.Command(), versionCommand(),
		plan.Command(operator.Scheme), migrate.Command(operator.Scheme), status.Command(operator.Scheme), uninstall.Command(operator.Scheme))
	root.SetArgs(args[1:])
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	command, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[cmdline.Failure](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, cmdline.ErrReported):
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
