package measure

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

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
			profile, err := r.profile(record.CPU, profiles.CPU)
			if err != nil {
				return err
			}
			const nanosecond = 1e-9
			r.attribute(CPU, profile.ByFunction(profiles.CPU, r.module), nanosecond, record.Name, result.AllPhases)
		}
		return nil
	})
}

func (r *reader) heapParts() error {
	var previous map[string]float64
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
		profile, err := r.profile(record.Heap, profiles.InuseSpace)
		if err != nil {
			return err
		}
		r.attribute(LiveHeap, profile.ByFunction(profiles.InuseSpace, r.module), 1, record.Name)
		r.phases[record.Name].paths[LiveHeap] = profile.HeapPaths(profiles.InuseSpace)
		latest = profile

		// A profile counts allocations since the process started, so a phase's share needs the checkpoint before it.
		total := profile.ByFunction(profiles.AllocSpace, r.module)
		fresh := r.folder.Run.Imported || restarted(record)
		if fresh || previous != nil {
			allocated := maps.Clone(total)
			if !fresh {
				for function := range allocated {
					allocated[function] -= previous[function]
				}
			}
			r.attribute(Allocated, allocated, 1, record.Name, result.AllPhases)
		}
		previous = total
	}
	r.addAllocations(latest)
	return nil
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

func (r *reader) attribute(name string, byFunction map[string]float64, scale float64, phases ...string) {
	// In order, because a sum of floats depends on it.
	for _, function := range slices.Sorted(maps.Keys(byFunction)) {
		pkg := (&profiles.Frame{Function: function}).Package()
		for _, phase := range phases {
			r.phases[phase].explain(name, byFunction[function]*scale, Part{"package", pkg}, Part{"function", function})
		}
	}
}
