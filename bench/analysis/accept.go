package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// overBudget includes a row that is over only as measured, since the next run may prove it.
func overBudget(row result.GateRow) bool {
	return row.Status == result.OverBudget || row.Status == result.Undecided || row.Status == result.Unproven
}

func covers(c result.Cost, row judge.Pair) bool {
	return judge.Pattern(c.Metric).Matches(row.Metric) && judge.Pattern(cmp.Or(c.Phase, "*")).Matches(row.Phase)
}

func (a *analyzer) acceptsCost(side *side, row result.GateRow) bool {
	pair := judge.Pair{Metric: row.Metric, Phase: row.Phase}
	rise, reference := side.comparison.Uncorrected(pair).Change.Estimate, *judge.Describe(a.sides[0].trials, pair).Median
	return slices.ContainsFunc(a.folder.Run.Gate.AcceptCosts, func(c result.Cost) bool {
		return covers(c, pair) && (c.Max == nil || rise <= *c.Max*reference)
	})
}

// unaccepted names the learned violations and behaviour changes that fail a side until the gate accepts them.
func (a *analyzer) unaccepted(side *side) []string {
	var names []string
	for _, v := range side.comparison.NewViolations {
		if v.Learned != "" {
			names = append(names, v.Learned)
		}
	}
	for _, c := range a.summary.Behaviour {
		if c.Side == side.Name && !c.Accepted && a.folder.Run.Gate.FailOnBehaviour {
			names = append(names, c.Name)
		}
	}
	return names
}

// toAccept is nil unless accepting is both needed and enough.
func (a *analyzer) toAccept(outcome *result.GateOutcome) *result.ToAccept {
	needed, accept := outcome.Failed, &result.ToAccept{}
	for _, side := range a.sides[1:] {
		if _, fails := a.faults(side); fails || side.comparison.Forbidden || a.neverStarted(side) {
			return nil
		}
		accept.Names = append(accept.Names, a.unaccepted(side)...)
	}
	for _, row := range outcome.Rows {
		switch {
		case row.Status == result.Disappeared:
			return nil
		case overBudget(row):
			needed = needed || row.Status == result.Undecided
			accept.Costs = append(accept.Costs, a.costOf(row))
		}
	}
	if slices.Sort(accept.Names); !needed || len(accept.Names)+len(accept.Costs) == 0 {
		return nil
	}
	accept.Names = slices.Compact(accept.Names)
	return accept
}

// costOf goes by the two trials that are furthest apart, and rounds up, so that the line holds in the next run too.
func (a *analyzer) costOf(row result.GateRow) result.Cost {
	const stepsInOne = 20 // of 5%
	m, _ := a.summary.Metric(row.Metric, row.Phase)
	reference, own := m.Values[0], m.Values[slices.Index(a.summary.Sides, row.Side)]
	cost := result.Cost{Metric: row.Metric, Phase: row.Phase}
	if *reference.Median > 0 {
		share := (slices.Max(own.Samples) - slices.Min(reference.Samples)) / *reference.Median
		cost.Max = new(math.Floor(share*stepsInOne+1) / stepsInOne)
	}
	return cost
}

// newWatches says what a side's new watches cost, if it is over a budget.
func (a *analyzer) newWatches(side *side, rows []result.GateRow) []result.Caveat {
	if !slices.ContainsFunc(rows, func(row result.GateRow) bool { return overBudget(row) || row.Status == result.Accepted }) {
		return nil
	}
	reference := a.sides[0]
	c := result.Caveat{Kind: result.CaveatNewWatch, Side: side.Name}
	c.Patterns = slices.DeleteFunc(watched(side.trials[0]), func(resource string) bool {
		return slices.ContainsFunc(reference.trials, func(t *measure.Trial) bool { return t.Inventory.Watched[resource] })
	})
	if len(c.Patterns) == 0 {
		return nil
	}
	loaded, _ := judge.LevelPhases(side.records[0])
	for _, class := range []string{"goroutines/informer", "goroutines/listener", "goroutines/watch"} {
		if before, after := measure.Samples(reference.trials, class, loaded), measure.Samples(side.trials, class, loaded); len(before) > 0 && len(after) > 0 {
			c.Amount += stats.Median(after) - stats.Median(before)
		}
	}
	return []result.Caveat{c}
}

func (a *analyzer) unusedAccepts(gated []judge.Pair) []result.Caveat {
	gate := a.folder.Run.Gate
	unused := slices.DeleteFunc(slices.Clone(gate.Accept), func(pattern string) bool {
		return pattern == result.AcceptWorkload && gate.WorkloadEdited ||
			slices.ContainsFunc(a.summary.Behaviour, func(c result.BehaviourChange) bool { return judge.Pattern(pattern).Matches(c.Name) })
	})
	for _, c := range gate.AcceptCosts {
		if !slices.ContainsFunc(gated, func(row judge.Pair) bool { return covers(c, row) }) {
			unused = append(unused, c.Metric)
		}
	}
	if len(unused) == 0 {
		return nil
	}
	return []result.Caveat{{Kind: result.CaveatUnusedAccept, Patterns: unused}}
}
