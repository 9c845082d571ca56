package analysis

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// overBudget includes a row that is over only as measured, since the next run may prove it.
func overBudget(row result.GateRow) bool {
	return row.Status == result.OverBudget || row.Status == result.Undecided || row.Status == result.Unproven
}

func covers(c result.Cost, row result.Row) bool {
	return result.Matches(c.Metric, row.Metric) && result.Matches(cmp.Or(c.Phase, "*"), row.Phase)
}

func (a *analyzer) acceptsCost(side *side, pair result.Row) bool {
	rise, _ := side.shift(a.reference, pair.Metric, pair.Phase)
	reference, _ := a.reference.median(pair.Metric, pair.Phase)
	return slices.ContainsFunc(a.folder.Run.Gate.AcceptCosts, func(c result.Cost) bool {
		return covers(c, pair) && (c.Max == nil || rise <= *c.Max*reference)
	})
}

// unaccepted names the learned violations and behaviour changes that fail a side until the gate accepts them.
func (a *analyzer) unaccepted(side *side) []string {
	learned := lists.Filter(side.comparison.NewViolations, func(v result.NewViolation) bool { return v.Learned != "" })
	names := lists.Map(learned, func(v result.NewViolation) string { return v.Learned })
	for _, c := range a.summary.Behaviour {
		if c.Side == side.Name && !c.Accepted && a.folder.Run.Gate.Forbids(result.CaseFinding{Effect: c.Effect}) {
			names = append(names, c.Name)
		}
	}
	for _, f := range a.summary.CaseFindings() {
		if !f.Accepted && a.folder.Run.Gate.Forbids(f) {
			names = append(names, f.Name)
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

// noteNewWatches says what a side's new watches cost, if it is over a budget.
func (a *analyzer) noteNewWatches(side *side, rows []result.GateRow) {
	if !slices.ContainsFunc(rows, func(row result.GateRow) bool { return overBudget(row) || row.Status == result.Accepted }) {
		return
	}
	added := side.trials[0].Inventory.Watched
	for _, t := range a.reference.trials {
		added = added.Difference(t.Inventory.Watched)
	}
	c := result.Caveat{Kind: result.CaveatNewWatch, Side: side.Name, Patterns: sets.List(added)}
	loaded, _ := judge.LevelPhases(side.records[0])
	for _, class := range []string{"goroutines/informer", "goroutines/listener", "goroutines/watch"} {
		more, _ := side.shift(a.reference, class, loaded)
		c.Amount += more
	}
	a.noteIf(len(added) > 0, c)
}

func (a *analyzer) noteUnusedAccepts(gate *result.Gate) {
	unused := slices.DeleteFunc(slices.Clone(gate.Accept), func(pattern string) bool {
		return pattern == result.AcceptWorkload && gate.WorkloadEdited ||
			slices.ContainsFunc(a.summary.Behaviour, func(c result.BehaviourChange) bool { return result.Matches(pattern, c.Name) }) ||
			slices.ContainsFunc(a.summary.CaseFindings(), func(f result.CaseFinding) bool { return result.Matches(pattern, f.Name) })
	})
	for _, c := range gate.AcceptCosts {
		if !slices.ContainsFunc(a.gated, func(row result.Row) bool { return covers(c, row) }) {
			unused = append(unused, c.Metric)
		}
	}
	a.noteIf(len(unused) > 0, result.Caveat{Kind: result.CaveatUnusedAccept, Patterns: unused})
}
