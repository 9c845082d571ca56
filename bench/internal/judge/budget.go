package judge

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// Budgets tests each row against the reference plus its budget, which is a share of the reference's median, with
// Holm's correction over the set. The reference must have measured every row. Side is not filled in.
func (c *Comparison) Budgets(set []Pair, budgets []float64) []result.GateRow {
	tests, ps := make([]budgetTest, len(set)), make([]float64, len(set))
	for i, pair := range set {
		tests[i] = newBudgetTest(c.row(pair), budgets[i])
		ps[i] = tests[i].p
	}
	rows := make([]result.GateRow, len(set))
	for i, corrected := range stats.Holm(ps) {
		t := tests[i]
		rows[i] = result.GateRow{Metric: set[i].Metric, Phase: set[i].Phase, Max: budgets[i], Status: result.Disappeared}
		n, m := len(c.reference), len(c.side)
		switch {
		case SetsApart(m-len(t.value.Samples), m, n-len(t.reference), n):
		case t.value.Change == nil:
			rows[i].Status = result.NotJudged // The reference mostly lacks it too.
		default:
			rows[i].CorrectedP, rows[i].Status = &corrected, t.status(corrected)
		}
	}
	return rows
}

// CanFail reports whether one of some gated rows can reach significance with these numbers of trials.
func CanFail(rows, n, m int) bool { return stats.SmallestP(n, m)/2*float64(rows) <= stats.Alpha }

// MinGateTrials is how many trials a side it takes for that.
func MinGateTrials(rows int) int {
	n := 2
	for !CanFail(rows, n, n) {
		n++
	}
	return n
}

type budgetTest struct {
	*row
	allowed, p float64
}

// newBudgetTest allows anything below the metric's minimum size, so that a reference near zero cannot fail on noise.
func newBudgetTest(r *row, budget float64) budgetTest {
	const justUnder = 1 - 1e-6
	t := budgetTest{row: r, allowed: max(budget*stats.Median(r.reference), justUnder*r.family.MinSize.Absolute), p: 1}
	if r.value.Change != nil {
		limits := slices.Clone(r.reference)
		for i := range limits {
			limits[i] += t.allowed
		}
		t.p = stats.Below(limits, r.value.Samples)
	}
	return t
}

func (t budgetTest) status(corrected float64) result.GateStatus {
	change, timing := t.value.Change, t.family.Unit == result.Seconds
	over := change.Estimate > t.allowed
	switch {
	case over && (t.scraping.swamped || change.Estimate-t.scraping.shift <= t.allowed):
		return result.NotJudged
	case over && corrected <= stats.Alpha:
		return result.OverBudget
	case over && timing:
		return result.NotJudged
	case over && (t.p <= stats.Alpha || change.Estimate >= 2*t.allowed && change.P <= stats.Alpha), !timing && t.outliers() >= 2:
		return result.Undecided
	case over:
		return result.Unproven
	}
	return result.WithinBudget
}

// outliers counts the trials that are far beyond both the budget and the reference's spread. Ranks cannot see how far.
func (t budgetTest) outliers() int {
	most := slices.Max(t.reference)
	const leastSizes = 5
	far := most + max(3*t.allowed, 2*(most-slices.Min(t.reference)), most/4, leastSizes*t.family.MinSize.Absolute)
	return len(slices.DeleteFunc(slices.Clone(t.value.Samples), func(sample float64) bool { return sample <= far }))
}
