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

type violationKey struct{ phase, kind, learned string }

// counts has the number of violations of one key in each trial.
type counts []float64

func (c counts) trials() int {
	return len(slices.DeleteFunc(slices.Clone(c), func(n float64) bool { return n == 0 }))
}

// countViolations also lists the keys, in the order first seen.
func countViolations(trials []*measure.Trial) (map[violationKey]counts, []violationKey) {
	all := map[violationKey]counts{}
	var order []violationKey
	for i, t := range trials {
		for _, p := range t.Record.Phases {
			for _, v := range p.Violations {
				key := violationKey{p.Name, v.Kind, v.Learned}
				if all[key] == nil {
					all[key], order = make(counts, len(trials)), append(order, key)
				}
				all[key][i]++
			}
		}
	}
	return all, order
}

// excessViolations returns those that set a side apart, and those that only the side has but that could be chance.
func excessViolations(reference, side []*measure.Trial) (proven, suspect []result.NewViolation) {
	if len(reference) == 0 {
		return nil, nil
	}
	theirs, _ := countViolations(reference)
	own, order := countViolations(side)
	for _, key := range order {
		before, after := theirs[key], own[key]
		if before == nil {
			before = make(counts, len(reference))
		}
		v := result.NewViolation{
			Phase: key.phase, Kind: key.kind, Learned: key.learned, Trials: after.trials(), ReferenceTrials: before.trials(),
			PerTrial: stats.Mean(after), ReferencePerTrial: stats.Mean(before),
		}
		// A count that only just differs is left alone, since each phase and kind is one more test.
		more := stats.Below(before, after) <= stats.Alpha/5 && v.PerTrial >= 1.5*v.ReferencePerTrial ||
			min(len(before), len(after)) > 1 && slices.Min(after) >= 2*slices.Max(before)+3
		switch {
		case more || SetsApart(v.Trials, len(side), v.ReferenceTrials, len(reference)):
			proven = append(proven, v)
		case v.ReferenceTrials == 0 && (v.Trials >= 2 || slices.Max(after) >= 5):
			suspect = append(suspect, v)
		}
	}
	return proven, suspect
}

// ManyObjects is how many objects must show something in every trial for three trials to rule out a race.
const ManyObjects = 5

// UnsteadyViolations returns the kinds of violation in which the sides' trials are neither all alike nor plainly apart.
func (c *Comparison) UnsteadyViolations() []string {
	theirs, order := countViolations(c.reference)
	own, ownOrder := countViolations(c.side)
	var kinds []string
	for _, key := range slices.Concat(order, ownOrder) {
		before, after := theirs[key], own[key]
		both := slices.Concat(before, after)
		if before == nil || after == nil {
			if slices.Min(both) >= ManyObjects {
				continue
			}
		} else if slices.Min(both) == slices.Max(both) {
			continue
		}
		kinds = append(kinds, key.kind)
	}
	return kinds
}

// SetsApart is true of what shows in more of a side's trials than chance explains. It is also true of what the
// reference never shows, and the side does in all its trials, or in three or more that are half of them.
func SetsApart(after, sideTrials, before, referenceTrials int) bool {
	return before == 0 && (after == sideTrials || after >= 3 && 2*after >= sideTrials) ||
		stats.Excess(after, sideTrials, before, referenceTrials) <= stats.Alpha
}
