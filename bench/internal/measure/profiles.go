package measure

import (
	"errors"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/parallel"
)

// caller is a function and its callee, in the profiles of one metric.
type caller struct{ metric, function, callee string }

// profiledAs returns the metric whose profile shows a metric: all counts of goroutines share one.
func profiledAs(metric string) string {
	if FamilyOf(metric).Unit == "goroutines" {
		return Goroutines
	}
	return metric
}

// Paths splits a metric at a phase by call stack, and says whether a profile showed it.
func (t *Trial) Paths(name, phase string) ([]profiles.Path, bool) {
	paths, profiled := t.paths[row{name, phase}]
	return paths, profiled
}

// Profile returns the path, in the result folder, of the pprof file that shows a metric at a phase, or "".
func (t *Trial) Profile(name, phase string) string {
	if file := t.files[row{profiledAs(name), phase}]; file != "" && len(t.Record.Phases[0].Processes) == 0 {
		return path.Join(t.Record.Dir, file)
	}
	return ""
}

// Line returns the file and line of a metric's part that is a caller, or "". If several lines are large enough to hold
// half of a change, it names them all, since nothing tells which is the new one.
func (t *Trial) Line(metric string, part Part, change float64) string {
	lines := t.lines[caller{profiledAs(metric), part.Name, part.Callee}]
	if part.By != "caller" || len(lines) == 0 {
		return ""
	}
	least := min(math.Abs(change), slices.Max(slices.Collect(maps.Values(lines)))) / 2
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(lines)), func(line string) bool { return lines[line] < least }), " or ")
}

// Sampled reads where trials' memory and time went. The results have no values, but the parts of [LiveHeap],
// [Allocated] and [CPU]. Their paths come from the same stacks, so that the causes and the flame graphs agree.
func Sampled(f *result.Folder, records []result.Trial) ([]*Trial, error) {
	return parallel.Map(records, func(_ int, record result.Trial) (*Trial, error) {
		r := newReader(f, record)
		var err error
		for _, phases := range record.ByProcess() {
			r.process = phases[0].Process
			err = errors.Join(err, r.cpuParts(phases), r.heapParts(phases))
		}
		return r.Trial, err
	})
}

func (r *reader) cpuParts(phases []result.Phase) error {
	const nanosecond = 1e-9
	for _, p := range phases {
		if p.CPU == "" {
			continue
		}
		profile, err := r.profile(p.CPU, profiles.CPU)
		if err != nil {
			return err
		}
		r.files[row{CPU, p.Name}] = p.CPU
		r.attribute(CPU, r.split(CPU, profile.Paths(profiles.CPU, r.module), nanosecond), 1, p.Name, result.AllPhases)
	}
	return nil
}

func (r *reader) heapParts(phases []result.Phase) error {
	// A profile counts allocations since its process started, so a phase's share needs the checkpoint before it.
	var allocated []profiles.Path
	var previous map[Part]float64
	for _, p := range phases {
		unprofiled := p.Down || p.Heap == ""
		if unprofiled || restarted(p) {
			r.addAllocations(allocated, 1)
			allocated, previous = nil, nil
		}
		if unprofiled {
			continue
		}
		profile, err := r.profile(p.Heap, profiles.InuseSpace)
		if err != nil {
			return err
		}
		r.dropHarness(profile)
		for _, shown := range []row{{LiveHeap, p.Name}, {Allocated, p.Name}, {Allocated, result.AllPhases}} {
			r.files[shown] = p.Heap
		}
		live := profile.Paths(profiles.InuseSpace, r.module)
		r.attribute(LiveHeap, r.split(LiveHeap, live, 1), 1, p.Name)
		r.paths[row{LiveHeap, p.Name}] = slices.Concat(r.paths[row{LiveHeap, p.Name}], live)

		allocated = profile.Paths(profiles.AllocSpace, r.module)
		total := r.split(Allocated, allocated, 1)
		if previous != nil || r.folder.Run.Imported || restarted(p) {
			r.attribute(Allocated, total, 1, p.Name, result.AllPhases)
			r.attribute(Allocated, previous, -1, p.Name, result.AllPhases)
		} else {
			r.addAllocations(allocated, -1)
		}
		previous = total
	}
	r.addAllocations(allocated, 1)
	return nil
}

// profile leaves out what it cost an attribution trial to trace requests.
func (r *reader) profile(name, sampleType string) (*profiles.Profile, error) {
	return load(r, name, func(data []byte) (*profiles.Profile, error) {
		p, err := profiles.Parse(data)
		switch {
		case err != nil:
			return nil, err
		case !p.Has(sampleType):
			return nil, errors.New("it has no samples of type " + sampleType)
		case r.folder.Run.Imported:
			r.Notes = append(r.Notes, p.Comments...)
		case r.Record.Attribution && sampleType != profiles.Goroutines:
			p.DropTracing(r.module)
		}
		return p, nil
	})
}

func (r *reader) addAllocations(paths []profiles.Path, sign float64) {
	all := row{Allocated, result.AllPhases}
	for _, path := range paths {
		path.Amount *= sign
		r.paths[all] = append(r.paths[all], path)
	}
}

func restarted(p result.Phase) bool {
	return len(p.Spans) > 1 || len(p.Spans) == 1 && p.Spans[0].First == "" && p.Spans[0].Last != ""
}

// split sums paths by function, by package and by caller. unit is one of their amounts in the metric's unit.
func (r *reader) split(metric string, paths []profiles.Path, unit float64) map[Part]float64 {
	parts, calls := map[Part]float64{}, map[profiles.Call]float64{}
	for _, path := range paths {
		amount := path.Amount * unit
		parts[Part{By: "function", Name: path.Function()}] += amount
		parts[Part{By: "package", Name: (&profiles.Frame{Function: path.Function()}).Package()}] += amount
		if r.process != "" {
			parts[Part{By: "process", Name: r.process}] += amount
		}
		if path.Call != (profiles.Call{}) {
			parts[callerPart(path.Call, path.Function())] += amount
			calls[path.Call] += amount
			r.noteLine(metric, path.Call, calls[path.Call])
		}
	}
	return parts
}

func (r *reader) attribute(name string, parts map[Part]float64, sign float64, phases ...string) {
	for part, amount := range parts {
		for _, phase := range phases {
			r.explain(row{name, phase}, part, amount*sign)
		}
	}
}

func callerPart(call profiles.Call, charged string) Part {
	return Part{By: "caller", Name: call.Function, Callee: call.Callee, Charged: charged}
}

func (r *reader) noteLine(metric string, call profiles.Call, amount float64) {
	key := caller{metric, call.Function, call.Callee}
	if r.lines[key] == nil {
		r.lines[key] = map[string]float64{}
	}
	r.lines[key][call.Line] = max(r.lines[key][call.Line], amount)
}
