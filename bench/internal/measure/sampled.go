package measure

import (
	"maps"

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
			r.attribute(CPU, r.split(profile, profiles.CPU), nanosecond, record.Name, result.AllPhases)
		}
		return nil
	})
}

func (r *reader) heapParts() error {
	var previous map[Part]float64
	// latest is the last profile of the process that is running, which holds all that it has allocated.
	var latest *profiles.Profile
	for _, record := range r.Record.Phases {
		if record.Down || restarted(record) {
			r.addAllocations(latest)
			latest = nil
		}
		if record.Down || record.Heap == "" {
			previous = nil
			continue
		}
		profile, err := r.sampledProfile(record.Heap, profiles.InuseSpace)
		if err != nil {
			return err
		}
		r.dropHarness(profile)
		r.attribute(LiveHeap, r.split(profile, profiles.InuseSpace), 1, record.Name)
		r.phases[record.Name].paths[LiveHeap] = profile.HeapPaths(profiles.InuseSpace)
		latest = profile

		// A profile counts allocations since the process started, so a phase's share needs the checkpoint before it.
		total := r.split(profile, profiles.AllocSpace)
		fresh := r.folder.Run.Imported || restarted(record)
		if fresh || previous != nil {
			allocated := maps.Clone(total)
			if !fresh {
				for part := range allocated {
					allocated[part] -= previous[part]
				}
			}
			r.attribute(Allocated, allocated, 1, record.Name, result.AllPhases)
		}
		previous = total
	}
	r.addAllocations(latest)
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

func (r *reader) addAllocations(profile *profiles.Profile) {
	if profile != nil && profile.Has(profiles.AllocSpace) {
		all := r.phases[result.AllPhases]
		all.paths[Allocated] = append(all.paths[Allocated], profile.HeapPaths(profiles.AllocSpace)...)
	}
}

func restarted(p result.Phase) bool {
	return len(p.Spans) > 1 || len(p.Spans) == 1 && p.Spans[0].First == "" && p.Spans[0].Last != ""
}

// split cuts a sample type by function, by package and by caller. Its amounts are whole, so their order does not matter.
func (r *reader) split(profile *profiles.Profile, sampleType string) map[Part]float64 {
	parts := map[Part]float64{}
	for function, amount := range profile.ByFunction(sampleType, r.module) {
		parts[Part{By: "function", Name: function}] = amount
		parts[Part{By: "package", Name: (&profiles.Frame{Function: function}).Package()}] += amount
	}
	for call, amount := range profile.ByCall(sampleType, r.module) {
		parts[r.callerPart(sampleType, call, amount)] += amount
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
