package judge

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Headlines chooses at most eleven rows for a run with these trials, of all its sides.
// It looks at the plan's shape and at which metrics exist, and never at a value.
func Headlines(trials []*measure.Trial) []result.Row {
	if len(trials) == 0 {
		return nil
	}
	loaded, last := LevelPhases(trials[0].Record)
	processesDiffer := len(lists.GroupBy(trials, func(t *measure.Trial) int { return len(t.Record.ByProcess()) })) > 1
	var set []result.Row
	for _, pair := range []result.Row{
		{Metric: measure.Goroutines, Phase: loaded},
		{Metric: measure.Steady, Phase: last},
		{Metric: measure.LiveHeap, Phase: loaded},
		{Metric: measure.LiveHeap, Phase: last},
		{Metric: measure.PeakMemory, Phase: last},
		{Metric: measure.CPU, Phase: result.AllPhases},
		{Metric: measure.Reconciles, Phase: result.AllPhases},
		{Metric: measure.Requests, Phase: result.AllPhases},
		{Metric: measure.Writes, Phase: result.AllPhases},
		{Metric: measure.P50, Phase: result.AllPhases},
		{Metric: measure.P99, Phase: result.AllPhases},
	} {
		if (pair.Metric != measure.PeakMemory || processesDiffer) && !slices.Contains(set, pair) && len(measure.Samples(trials, pair.Metric, pair.Phase)) > 0 {
			set = append(set, pair)
		}
	}
	return set
}

// restPhase is where a workload holds its objects and does nothing. By then a cache that starts on first use is filled.
const restPhase = "rest"

// LevelPhases returns the phase rest, or else the first that has an operation, and the last phase, of those that have levels.
func LevelPhases(record result.Trial) (loaded, last string) {
	for _, p := range record.Phases {
		if p.Down {
			continue
		}
		last = p.Name
		if p.Name == restPhase || loaded == "" && slices.ContainsFunc(record.Operations, func(o result.Operation) bool { return o.Phase == p.Name }) {
			loaded = p.Name
		}
	}
	return cmp.Or(loaded, last), last
}
