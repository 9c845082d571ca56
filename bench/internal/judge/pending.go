package judge

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// Pending returns the rows for which an adaptive run should add a round. These are the gated rows that are not yet
// decided, or with no gated row, the headlines. A row that the design's last round would not decide either is left out.
//
// failed says that the side fails the gate already. Then nothing is gained by showing a row to be within its budget.
func (c *Comparison) Pending(headlines, gated []result.Row, budgets []float64, failed bool) []result.Row {
	var pending []result.Row
	for i, row := range c.Budgets(gated, budgets) {
		t := newBudgetTest(c.row(gated[i]), budgets[i])
		switch {
		case row.Status.Fails(), t.value.Change == nil:
		case t.lacksPairs(), t.mayFail(len(gated), failed), !failed && t.mayPass():
			pending = append(pending, gated[i])
		}
	}
	values := c.Corrected(headlines)
	// That a row is the same is worth more rounds only while that may be the whole answer.
	differs := slices.ContainsFunc(values, Differs)
	for i, v := range values {
		r := c.row(headlines[i])
		switch isGated := slices.Contains(gated, headlines[i]); {
		case v.Change == nil, len(gated) > 0 && (!isGated || failed), slices.Contains(pending, headlines[i]):
		case r.lacksPairs():
			pending = append(pending, headlines[i])
		case v.ReasonCode != result.NotSignificant && v.ReasonCode != result.TooNoisy:
		// A regression within its budget is still worth reporting, once it has begun to show.
		case isGated && r.mayDiffer(len(headlines)) && r.beginsToShow(), !isGated && (r.mayDiffer(len(headlines)) || !differs && r.mayBeSame()):
			pending = append(pending, headlines[i])
		}
	}
	return pending
}

// lacksPairs is true of a row that too few rounds measured on both sides, as yet, for it to be tested.
func (t Test) lacksPairs() bool { return len(t.students) == 0 }

// mayFail is true of a row that is over its budget as measured. Since the gate's outcome may hang on it, it is given up
// only if the side has failed anyway.
func (t budgetTest) mayFail(rows int, failed bool) bool {
	excess := t.value.Change.Estimate - t.allowed
	return excess > 0 && !t.overByScrapes() && (!failed || excess >= t.finalMargin(t.finalLevel(rows)))
}

// mayPass is true of a row that is not yet shown to be within its budget, unless a full run's rounds suggest that it
// never will be. Stopping claims nothing that a fixed design would not, so this needs no correction.
func (t budgetTest) mayPass() bool {
	s := t.sharpest(stats.Alpha)
	room := t.allowed - s.Mean
	return !t.repeatsExactly() && room < s.Margin(stats.Alpha) && !t.scraping.swamped &&
		(len(t.differences) < FullRounds || room >= t.finalMargin(stats.Alpha))
}

func (r *row) mayDiffer(rows int) bool {
	return r.isLarge() && math.Abs(r.value.Change.Estimate) >= r.finalMargin(r.finalLevel(rows)/2)
}

func (r *row) mayBeSame() bool {
	return !r.isLarge() && math.Abs(r.value.Change.Estimate)+r.finalMargin(r.intervalLevel()*r.finalShare()) <= r.tolerance()
}

// beginsToShow is true of a change that would be significant with no correction.
func (r *row) beginsToShow() bool {
	s := r.sharpest(stats.Alpha / 2)
	return math.Abs(s.Mean) >= s.Margin(stats.Alpha/2)
}

func (t Test) finalShare() float64 { return t.design.share(t.design.MaxRounds) }

// finalLevel is the p-value that one t-test must reach after the last round, for the clearest of some rows.
func (t Test) finalLevel(rows int) float64 {
	return stats.Alpha * studentShare * t.finalShare() / float64(rows)
}
