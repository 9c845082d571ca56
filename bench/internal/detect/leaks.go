package detect

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// leastLeaked is how many watches, or series of one metric, must be left behind.
const leastLeaked = 5

// canLeakWatches is true of a trial that begins and ends at rest, with no objects.
func (t Trial) canLeakWatches() bool {
	phases := t.Record.Phases
	if t.Traffic == nil || len(phases) < 2 || len(measure.Existing(t.Record, 0))+len(measure.Existing(t.Record, len(phases)-1)) > 0 {
		return false
	}
	first, last := phases[0], phases[len(phases)-1]
	return first.API != nil && last.API != nil && !first.Down && !last.Down && len(last.Outstanding) == 0
}

// watchLeak allows one watch for each cache that started late.
func watchLeak(t Trial) []Found {
	if !t.canLeakWatches() {
		return nil
	}
	first, last := t.Record.Phases[0], t.Record.Phases[len(t.Record.Phases)-1]
	left, seen := last.API.OpenWatches-first.API.OpenWatches, map[[3]string]bool{}
	for _, r := range t.Traffic.requests {
		if scope := [3]string{r.Group, r.Resource, r.Namespace}; r.Verb == "watch" && !seen[scope] {
			if seen[scope] = true; r.phase != "" && r.phase != first.Name {
				left--
			}
		}
	}
	return leak(measure.Watches, float64(left), last.Name)
}

func seriesLeaks(t Trial) []Found {
	var found []Found
	for _, family := range slices.Sorted(maps.Keys(t.Inventory.OrphanedSeries)) {
		found = append(found, leak(family, t.Inventory.OrphanedSeries[family], t.Record.Phases[len(t.Record.Phases)-1].Name)...)
	}
	return found
}

func leak(about string, count float64, phase string) []Found {
	return rated(result.SideFinding{Kind: result.FindingLeak, About: about, Count: count, Phase: phase}, count/leastLeaked)
}
