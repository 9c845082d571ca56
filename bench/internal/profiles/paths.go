package profiles

import (
	"slices"
	"strings"
)

// Path is a chain of calls, outermost first, and the amount that a profile charges to it.
type Path struct {
	Functions []string
	// Call is the program's own call that is nearest to the work, if it has one.
	Call   Call
	Amount float64
}

// Function is the innermost one, to which the amount is charged.
func (p Path) Function() string { return p.Functions[len(p.Functions)-1] }

// Paths lists the stacks that have some of a sample type, but for the profiler's own. The work of the standard library
// is charged to its caller, so a path ends there.
func (p *Profile) Paths(sampleType, module string) []Path {
	column := slices.Index(p.Types, sampleType)
	if column < 0 {
		return nil
	}
	var paths []Path
	names := pathNames{}
	for _, s := range p.Stacks {
		if s.Values[column] == 0 || len(s.Frames) == 0 || s.profiling() {
			continue
		}
		path := Path{Functions: []string{s.Frames[0].enclosing()}, Call: s.OwnCall(module), Amount: float64(s.Values[column])}
		if slices.ContainsFunc(s.Frames, func(f *Frame) bool { return !f.isRuntimeOrWrapper() }) {
			charged := slices.IndexFunc(s.Frames, func(f *Frame) bool { return !f.standard(module) && !f.isRuntimeOrWrapper() })
			path.Functions = names.of(Stack{Frames: s.Frames[max(0, charged):]})
		}
		paths = append(paths, path)
	}
	return paths
}

// GoroutinePaths lists the stacks of the goroutines that [Profile.Groups] counts.
func (p *Profile) GoroutinePaths(keptAlive bool) []Path {
	var paths []Path
	names := pathNames{}
	for i, count := range p.withoutScrape(keptAlive) {
		if count > 0 {
			paths = append(paths, Path{Functions: names.of(p.Stacks[i]), Amount: float64(count)})
		}
	}
	return paths
}

// profiling is true too of the sampling of allocations, which fills the CPU profile of an attribution trial.
func (s Stack) profiling() bool { return s.calls("runtime/pprof.", "runtime.profilealloc") }

// pathNames remembers what each frame is called in a path. A frame that paths skip has an empty name.
type pathNames map[*Frame]string

// of names a stack so that two builds and two formats agree on it: without the runtime's frames and the wrappers of go
// statements, and with closures and direct recursion folded into their function.
func (n pathNames) of(s Stack) []string {
	functions := make([]string, 0, len(s.Frames))
	for _, f := range slices.Backward(s.Frames) {
		name, known := n[f]
		if !known {
			if !f.isRuntimeOrWrapper() {
				name = f.enclosing()
			}
			n[f] = name
		}
		if name != "" {
			functions = append(functions, name)
		}
	}
	if len(functions) == 0 {
		return []string{"runtime"}
	}
	return slices.Compact(functions)
}

// isRuntimeOrWrapper reports whether the frame is the runtime's, or the wrapper of a go statement. Formats
// differ in whether they show those.
func (f *Frame) isRuntimeOrWrapper() bool {
	return f.InRuntime() || strings.Contains(f.Function, ".gowrap")
}
