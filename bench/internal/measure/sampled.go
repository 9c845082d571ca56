package measure

import (
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

// nanosecond is the unit of a CPU profile, in seconds.
const nanosecond = 1e-9

// HeapParts reads where trials' memory is. The results have parts and paths, for [LiveHeap] and [Allocated], and no values.
func HeapParts(f *result.Folder, records []result.Trial) ([]*Trial, error) {
	return each(f, records, (*reader).heapParts)
}

// CPUParts reads where trials' time went. The results have parts, for [CPU], and no values.
func CPUParts(f *result.Folder, records []result.Trial) ([]*Trial, error) {
	return each(f, records, func(r *reader) error {
		for _, record := range r.Record.Phases {
			if record.CPU == "" {
				continue
			}
			profile, err := r.sampledProfile(record.CPU, profiles.CPU)
			if err != nil {
				return err
			}
			r.attribute(CPU, r.split(profile.Paths(profiles.CPU, r.module), profiles.CPU), nanosecond, record.Name, result.AllPhases)
		}
		return nil
	})
}

// heapParts takes the parts and the paths from the same stacks, so that the causes and the flame graphs agree.
func (r *reader) heapParts() error {
	// A profile counts allocations since its process started, so a phase's share needs the checkpoint before it.
	var allocated []profiles.Path
	var previous map[Part]float64
	for _, record := range r.Record.Phases {
		unprofiled := record.Down || record.Heap == ""
		if unprofiled || restarted(record) {
			r.addAllocations(allocated, 1)
			allocated, previous = nil, nil
		}
		if unprofiled {
			continue
		}
		profile, err := r.sampledProfile(record.Heap, profiles.InuseSpace)
		if err != nil {
			return err
		}
		r.dropHarness(profile)
		live := profile.Paths(profiles.InuseSpace, r.module)
		r.attribute(LiveHeap, r.split(live, profiles.InuseSpace), 1, record.Name)
		r.phases[record.Name].paths[LiveHeap] = live

		allocated = profile.Paths(profiles.AllocSpace, r.module)
		total := r.split(allocated, profiles.AllocSpace)
		if previous != nil || r.folder.Run.Imported || restarted(record) {
			r.attribute(Allocated, total, 1, record.Name, result.AllPhases)
			r.attribute(Allocated, previous, -1, record.Name, result.AllPhases)
		} else {
			r.addAllocations(allocated, -1)
		}
		previous = total
	}
	r.addAllocations(allocated, 1)
	return nil
}

// sampledProfile leaves out what it cost an attribution trial to trace requests.
func (r *reader) sampledProfile(name, sampleType string) (*profiles.Profile, error) {
	profile, err := r.profile(name, sampleType)
	if err == nil && r.Record.Attribution {
		profile.DropTracing(r.module)
	}
	return profile, err
}

func (r *reader) addAllocations(paths []profiles.Path, sign float64) {
	all := r.phases[result.AllPhases]
	for _, path := range paths {
		path.Amount *= sign
		all.paths[Allocated] = append(all.paths[Allocated], path)
	}
}

func restarted(p result.Phase) bool {
	return len(p.Spans) > 1 || len(p.Spans) == 1 && p.Spans[0].First == "" && p.Spans[0].Last != ""
}

// split sums paths by function, by package and by caller. Their amounts are whole, so their order does not matter.
func (r *reader) split(paths []profiles.Path, sampleType string) map[Part]float64 {
	parts, calls := map[Part]float64{}, map[profiles.Call]float64{}
	for _, path := range paths {
		parts[Part{By: "function", Name: path.Function()}] += path.Amount
		parts[Part{By: "package", Name: (&profiles.Frame{Function: path.Function()}).Package()}] += path.Amount
		if path.Call != (profiles.Call{}) {
			parts[callerPart(path.Call, path.Function())] += path.Amount
			calls[path.Call] += path.Amount
		}
	}
	for call, amount := range calls {
		r.noteLine(sampleType, call, amount)
	}
	return parts
}

func (r *reader) attribute(name string, parts map[Part]float64, scale float64, phases ...string) {
	for part, amount := range parts {
		for _, phase := range phases {
			r.phases[phase].explain(name, amount*scale, part)
		}
	}
}
