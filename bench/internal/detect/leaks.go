package detect

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// leastLeaked is how many watches, or series of one metric, must be left behind.
const leastLeaked = 5

// watchLeak needs a trial that ends with its objects gone. One watch for each resource that was first watched late is no leak.
func watchLeak(t Trial) []Found {
	phases := t.Record.Phases
	if len(phases) < 2 || len(measure.Existing(t.Record, 0))+len(measure.Existing(t.Record, len(phases)-1)) > 0 {
		return nil
	}
	first, last := phases[0], phases[len(phases)-1]
	if first.API == nil || last.API == nil || first.Down || last.Down || len(last.Outstanding) > 0 {
		return nil
	}
	left := last.API.OpenWatches - first.API.OpenWatches - (len(last.API.Watched) - len(first.API.Watched))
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
	if 2*count < leastLeaked {
		return nil
	}
	return []Found{{SideFinding: result.SideFinding{Kind: result.FindingLeak, About: about, Count: count, Phase: phase}, Weak: count < leastLeaked}}
}
