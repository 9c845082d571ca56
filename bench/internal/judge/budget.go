package judge

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// Budgets tests each row against the reference plus its budget, which is a share of the reference's median, with
// Holm's correction over the set. The reference must have measured every row. Side is not filled in.
func (c *Comparison) Budgets(set []result.Row, budgets []float64) []result.GateRow {
	tests, ps := make([]budgetTest, len(set)), make([]float64, len(set))
	for i, pair := range set {
		tests[i] = newBudgetTest(c.row(pair), budgets[i])
		ps[i] = tests[i].p
	}
	rows := make([]result.GateRow, len(set))
	for i, corrected := range stats.Holm(ps) {
		t := tests[i]
		rows[i] = result.GateRow{Metric: set[i].Metric, Phase: set[i].Phase, Max: budgets[i], Status: result.Disappeared}
		switch {
		case unmeasured(t.side, t.sideTrials).Exceeds(unmeasured(t.reference, t.referenceTrials)):
		case t.value.Change == nil:
			rows[i].Status = result.NotJudged // The reference mostly lacks it too.
		default:
			rows[i].CorrectedP, rows[i].Status = &corrected, t.status(corrected)
		}
	}
	return rows
}

func unmeasured(samples []float64, trials int) stats.Rate {
	return stats.Rate{Shown: trials - len(samples), Of: trials}
}

type budgetTest struct {
	*row
	// asked is what the budget allows, and allowed is that or the minimum size.
	asked, allowed, p float64
}

// newBudgetTest allows anything below the metric's minimum size, so that a reference near zero cannot fail on noise.
func newBudgetTest(r *row, budget float64) budgetTest {
	const justUnder = 1 - 1e-6
	asked := budget * stats.Median(r.reference)
	allowed := max(asked, justUnder*r.MinSize.Absolute)
	return budgetTest{row: r, asked: asked, allowed: allowed, p: r.Above(allowed)}
}

// overByScrapes reports whether the cost of serving the harness could account for the excess.
func (t budgetTest) overByScrapes() bool {
	return t.scraping.swamped || t.value.Change.Estimate-t.scraping.shift <= t.allowed
}

func (t budgetTest) status(corrected float64) result.GateStatus {
	change, timing := t.value.Change, t.Unit == result.Seconds
	over := change.Estimate > t.allowed
	likely := func(p float64) bool { return p < 1 && stats.Significant(p*t.share) } // with no correction
	switch {
	case over && t.overByScrapes():
		return result.NotJudged
	case over && stats.Significant(corrected):
		return result.OverBudget
	case over && timing:
		return result.NotJudged
	case over && (likely(t.p) || change.Estimate >= 2*t.allowed && likely(change.P)), !timing && t.outliers() >= 2:
		return result.Undecided
	case over:
		return result.Unproven
	case change.Estimate > t.asked:
		return result.TooSmall
	}
	return result.WithinBudget
}

// outliers counts the trials that are far beyond both the budget and the reference's spread. Ranks cannot see how far.
func (t budgetTest) outliers() int {
	most := slices.Max(t.reference)
	const leastSizes = 5
	far := most + max(3*t.allowed, 2*(most-slices.Min(t.reference)), most/4, leastSizes*t.MinSize.Absolute)
	return len(slices.DeleteFunc(slices.Clone(t.value.Samples), func(sample float64) bool { return sample <= far }))
}
