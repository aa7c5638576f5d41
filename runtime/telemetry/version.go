package telemetry

import "runtime/debug"

// version is set by the linker, for `make dist` and the image.
var version string

// Version is the one stamped into the binary, or else what go build took from the tag or commit.
func Version() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
