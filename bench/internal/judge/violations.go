package judge

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// ViolationsPerTrial is the mean number of violations in trials, over all their phases.
func ViolationsPerTrial(trials []*measure.Trial) float64 {
	count := 0
	for _, t := range trials {
		for _, p := range t.Record.Phases {
			count += len(p.Violations)
		}
	}
	return float64(count) / float64(max(1, len(trials)))
}

type violationKey struct{ phase, kind string }

// countViolations counts the trials that show each kind of violation at each phase, and lists those in the order first seen.
func countViolations(trials []*measure.Trial) (map[violationKey]int, []violationKey) {
	counts := map[violationKey]int{}
	var order []violationKey
	for _, t := range trials {
		var seen []violationKey
		for _, p := range t.Record.Phases {
			for _, v := range p.Violations {
				if s := (violationKey{p.Name, v.Kind}); !slices.Contains(seen, s) {
					seen = append(seen, s)
				}
			}
		}
		for _, s := range seen {
			if counts[s]++; counts[s] == 1 {
				order = append(order, s)
			}
		}
	}
	return counts, order
}

func newViolations(reference, side []*measure.Trial) []result.NewViolation {
	if len(reference) == 0 {
		return nil
	}
	before, _ := countViolations(reference)
	after, order := countViolations(side)
	var found []result.NewViolation
	for _, s := range order {
		if setsApart(after[s], len(side), before[s], len(reference)) {
			found = append(found, result.NewViolation{Phase: s.phase, Kind: s.kind, Trials: after[s], ReferenceTrials: before[s]})
		}
	}
	return found
}

// setsApart is true of what shows in all of a side's trials and none of the reference's, or in more than chance explains.
func setsApart(after, sideTrials, before, referenceTrials int) bool {
	return after == sideTrials && before == 0 || stats.Excess(after, sideTrials, before, referenceTrials) <= stats.Alpha
}
