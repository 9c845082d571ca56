package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// The most that mending a violation may add, as shares of the reference. A mend must not carry any regression through.
const (
	mendedWork        = 1.0
	mendedWatchedWork = 2.0
	mendedLevel       = 0.5
)

// excused reports whether a row's excess can be the cost of work that the reference left undone.
func (a *analyzer) excused(side *side, row result.GateRow) bool {
	c := side.comparison
	if len(c.Mended) == 0 || c.Wrong {
		return false
	}
	mendedAt := func(phase string) bool {
		return slices.ContainsFunc(c.Mended, func(v result.NewViolation) bool { return v.Phase == phase })
	}
	pair, kind := judge.Pair{Metric: row.Metric, Phase: row.Phase}, measure.FamilyOf(row.Metric).Kind
	rise, reference := c.Uncorrected(pair).Change.Estimate, *judge.Describe(a.sides[0].trials, pair).Median
	newWatch := false
	for resource := range side.trials[0].Inventory.Watched {
		newWatch = newWatch || !a.sides[0].trials[0].Inventory.Watched[resource]
	}
	switch {
	case kind == measure.Level:
		return (newWatch || mendedAt(row.Phase)) && rise <= mendedLevel*reference
	case rise <= mendedWork*reference, newWatch && rise <= mendedWatchedWork*reference:
		return true
	case kind != measure.Counter:
		return false
	}
	// Any amount is in order if it arose where the reference left work undone.
	for _, phase := range a.summary.Phases {
		change := c.Uncorrected(judge.Pair{Metric: row.Metric, Phase: phase}).Change
		if change != nil && mendedAt(phase) && (row.Phase == result.AllPhases || row.Phase == phase) {
			rise -= change.Estimate
		}
	}
	return rise <= row.Max*reference
}
