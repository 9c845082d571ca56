package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// gate judges each side by the run's budgets, correcting over the gate's own rows.
func (a *analyzer) gate() *result.GateOutcome {
	gate := a.folder.Run.Gate
	if gate == nil {
		return nil
	}
	outcome := &result.GateOutcome{Informational: gate.Informational, Rows: []result.GateRow{}}
	outcome.Failed = slices.ContainsFunc(a.summary.Findings, func(f result.SideFinding) bool { return f.New })
	outcome.Incomplete = slices.ContainsFunc(a.sides, func(side *side) bool { return len(side.trials) < a.folder.Run.Trials })
	set, budgets, unmatched := a.gatedRows(gate.Budgets)
	if len(unmatched) > 0 {
		outcome.Caveats = append(outcome.Caveats, result.Caveat{Kind: result.CaveatNotGated, Patterns: unmatched})
	}
	for _, side := range a.sides[1:] {
		if len(side.trials) == 0 {
			outcome.Caveats = append(outcome.Caveats, result.Caveat{Kind: result.CaveatNotJudged, Side: side.Name})
			continue
		}
		fails := len(side.comparison.NewViolations) > 0
		for i, v := range side.comparison.Corrected(set) {
			row := result.GateRow{Side: side.Name, Metric: set[i].Metric, Phase: set[i].Phase, Max: budgets[i], Status: result.Disappeared}
			reference := judge.Describe(a.sides[0].trials, set[i])
			n, m := len(a.sides[0].trials), len(side.trials)
			if v.Change != nil && stats.Excess(m-len(v.Samples), m, n-len(reference.Samples), n) > stats.Alpha {
				row.CorrectedP = v.Change.CorrectedP
				row.Status = budgetStatus(*v.Change, budgets[i]**reference.Median, measure.FamilyOf(row.Metric))
				if len(v.Samples) < m {
					outcome.Caveats = append(outcome.Caveats, result.Caveat{
						Kind: result.CaveatPartlyMeasured, Side: side.Name, Metric: row.Metric, Phase: row.Phase, Count: len(v.Samples), Trials: m,
					})
				}
			}
			outcome.Rows, fails = append(outcome.Rows, row), fails || row.Status.Fails()
		}
		if fails && side.comparison.Limited {
			outcome.Limited = true
		} else if fails {
			outcome.Failed = true
		}
		if n, m := len(a.sides[0].trials), len(side.trials); len(set) > 0 && stats.SmallestP(n, m)*float64(len(set)) > stats.Alpha {
			outcome.Caveats = append(outcome.Caveats, result.Caveat{
				Kind: result.CaveatCannotFail, Side: side.Name, Count: len(set), Trials: min(n, m), Needed: judge.MinTrials(len(set)),
			})
		}
	}
	return outcome
}

// budgetStatus ignores changes below the metric's minimum size, so a near-zero reference cannot fail on noise.
func budgetStatus(change result.Change, allowed float64, family measure.Family) result.GateStatus {
	switch {
	case change.Estimate <= allowed || change.Estimate < family.MinSize.Absolute:
		return result.WithinBudget
	case *change.CorrectedP <= stats.Alpha:
		return result.OverBudget
	}
	return result.Unproven
}

// gatedRows returns the rows under a budget that the reference measured, each one's budget, and the
// patterns that matched none.
func (a *analyzer) gatedRows(budgets []result.Budget) (set []judge.Pair, allowed []float64, unmatched []string) {
	for _, budget := range budgets {
		matched := false
		for _, m := range a.summary.Metrics {
			pair := judge.Pair{Metric: m.Name, Phase: m.Phase}
			if m.Values[0].Median == nil || !judge.Pattern(budget.Metric).Matches(m.Name) || !a.inPhase(pair, budget.Phase) {
				continue
			}
			if matched = true; !slices.Contains(set, pair) {
				set, allowed = append(set, pair), append(allowed, budget.Max)
			}
		}
		if !matched {
			unmatched = append(unmatched, budget.Metric)
		}
	}
	return set, allowed, unmatched
}

// inPhase picks few rows when a budget names no phase, since each added row makes the correction stricter.
func (a *analyzer) inPhase(pair judge.Pair, pattern string) bool {
	switch {
	case pattern != "":
		return judge.Pattern(pattern).Matches(pair.Phase)
	case slices.ContainsFunc(a.headlines, func(h judge.Pair) bool { return h.Metric == pair.Metric }):
		return slices.Contains(a.headlines, pair)
	case measure.FamilyOf(pair.Metric).Kind == measure.Level:
		loaded, _ := judge.LevelPhases(a.sides[0].trials[0].Record)
		return pair.Phase == loaded
	}
	return pair.Phase == result.AllPhases
}
