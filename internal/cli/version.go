package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
)

// version is set by the linker in release builds.
var version string

// Version is the release, or else what the Go toolchain recorded.
func Version() string {
	var recorded string
	if build, ok := debug.ReadBuildInfo(); ok {
		recorded = build.Main.Version
	}
	return cmp.Or(version, recorded, "(devel)")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: cmdline.Work(func(command *cobra.Command) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "keelson", Version())
			return err
		}),
	}
}
