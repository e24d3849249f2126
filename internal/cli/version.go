package cli

import (
	"cmp"
	"runtime/debug"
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
