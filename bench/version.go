package bench

import "runtime/debug"

const modulePath = "github.com/reconbench/reconbench"

// version is set by the linker, in `make dist`.
var version string

// Version returns reconbench's own version, which each run records: a release's stamp, or else what
// the go command knew of the module when it built this program.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		// In a user's own suite, the main module is theirs.
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == modulePath && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
