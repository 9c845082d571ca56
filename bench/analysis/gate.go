package analysis

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/words"
	"github.com/reconbench/reconbench/bench/result"
)

// gate judges each side by the run's budgets, correcting over the gate's own rows.
func (s *study) gate() *result.GateOutcome {
	gate := s.folder.Run.Gate
	if gate == nil {
		return nil
	}
	outcome := &result.GateOutcome{Informational: gate.Informational, Failed: len(s.summary.NewViolations) > 0, Rows: []result.GateRow{}}
	outcome.Incomplete = slices.ContainsFunc(s.sides, func(side *side) bool { return len(side.trials) < s.folder.Run.Trials })
	set, budgets, unmatched := s.gatedRows(gate.Budgets)
	if len(unmatched) > 0 {
		outcome.Notes = append(outcome.Notes, "Not gated, because the reference has no figure for it: "+words.List(unmatched)+".")
	}
	for _, side := range s.sides[1:] {
		if len(side.trials) == 0 {
			outcome.Notes = append(outcome.Notes, side.Name+" has no valid trial, so it was not judged.")
			continue
		}
		for i, v := range side.comparison.Corrected(set) {
			row := result.GateRow{Side: side.Name, Metric: set[i].Metric, Phase: set[i].Phase, Max: budgets[i], Status: result.Disappeared}
			reference := judge.Describe(s.sides[0].trials, set[i])
			n, m := len(s.sides[0].trials), len(side.trials)
			if v.Change != nil && stats.Excess(m-len(v.Samples), m, n-len(reference.Samples), n) > stats.Alpha {
				row.CorrectedP = v.Change.CorrectedP
				row.Status = standing(*v.Change, budgets[i]**reference.Median, measure.FamilyOf(row.Metric))
				if len(v.Samples) < m {
					outcome.Notes = append(outcome.Notes, fmt.Sprintf("%s at %s was measured in only %d of %s's %s, which weakens its budget.",
						row.Metric, row.Phase, len(v.Samples), side.Name, words.Plural(m, "trial")))
				}
			}
			outcome.Rows, outcome.Failed = append(outcome.Rows, row), outcome.Failed || row.Status.Fails()
		}
		if n, m := len(s.sides[0].trials), len(side.trials); len(set) > 0 && stats.SmallestP(n, m)*float64(len(set)) > stats.Alpha {
			outcome.Notes = append(outcome.Notes, fmt.Sprintf(
				"No budget can fail for %s: with %s, none of %s could reach significance. Run at least %d trials a side, or gate fewer rows.",
				side.Name, words.Plural(min(n, m), "trial"), words.Plural(len(set), "gated row"), judge.FewestTrials(len(set))))
		}
	}
	return outcome
}

// standing also wants the amount that is the least a metric can be said to change by, so that a budget on
// a reference near zero is not broken by a millisecond.
func standing(change result.Change, allowed float64, family measure.Family) result.GateStatus {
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
func (s *study) gatedRows(budgets []result.Budget) (set []judge.Pair, allowed []float64, unmatched []string) {
	for _, budget := range budgets {
		matched := false
		for _, m := range s.summary.Metrics {
			pair := judge.Pair{Metric: m.Name, Phase: m.Phase}
			if m.Values[0].Median == nil || !judge.Pattern(budget.Metric).Matches(m.Name) || !s.inPhase(pair, budget.Phase) {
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

// inPhase keeps the set small when a budget names no phase, since every row costs the others some power.
func (s *study) inPhase(pair judge.Pair, pattern string) bool {
	switch {
	case pattern != "":
		return judge.Pattern(pattern).Matches(pair.Phase)
	case slices.ContainsFunc(s.headlines, func(h judge.Pair) bool { return h.Metric == pair.Metric }):
		return slices.Contains(s.headlines, pair)
	case measure.FamilyOf(pair.Metric).Kind == measure.Level:
		loaded, _ := judge.LevelPhases(s.sides[0].trials[0].Record)
		return pair.Phase == loaded
	}
	return pair.Phase == result.AllPhases
}
