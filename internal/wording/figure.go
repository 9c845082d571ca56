package wording

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// sentence gives both medians and the percentage between them, so that a reader can check it.
func (s summary) sentence(f figure, side int) string {
	if !f.compared(side) {
		return s.phrase(f, side) + "."
	}
	v := f.Values[side]
	text := fmt.Sprintf("%s %s → %s", Label(s.Summary, f.Metric), prose.Format(*f.Values[0].Median, f.Unit), prose.Format(*v.Median, f.Unit))
	if v.Change.Relative != nil {
		text += " (" + prose.Percent(*v.Change.Relative) + ")"
	}
	text += s.origin(f.Metric, v)
	switch {
	case f.tag == Differs && !f.Headline:
		text += ", in every trial"
	case f.tag == Differs && !s.single(side):
		text += ", with too few trials for a verdict"
	}
	if v.BehaviourChanged {
		text += ", perhaps by doing less"
	}
	text += budgetClause(f.budget)
	if cause := mainCause(v.Cause, v.Change.Estimate, f.Unit); cause != "" && f.cause(side) != (result.Row{}) {
		text += ": " + cause
	}
	return text + "."
}

// phrase is a row's part of a line that names several.
func (s summary) phrase(f figure, side int) string {
	v := f.Values[side]
	if !f.compared(side) {
		timedOut, ok := s.Metric("operations/timed-out", f.Phase)
		if ok && Family(f.Metric) == "converge" && AnyAboveZero(timedOut.Values[side]) {
			return Label(s.Summary, f.Metric) + " has no figure, because operations never converged"
		}
		return Label(s.Summary, f.Metric) + " disappeared: the reference measured it"
	}
	return Label(s.Summary, f.Metric) + " " + prose.Change(v.Change, f.Unit) + budgetClause(f.budget)
}

// AnyAboveZero reports whether any trial counted something.
func AnyAboveZero(v result.Value) bool { return len(v.Samples) > 0 && slices.Max(v.Samples) > 0 }

// origin says where a difference arose, unless the row's own phase has said so.
func (s summary) origin(m result.Metric, v result.Value) string {
	switch phases := v.Phases; {
	case len(phases) == 0, len(s.Phases) == 1, slices.Equal(phases, []string{m.Phase}):
		return ""
	case m.Phase == result.AllPhases:
		return ", most at " + Few(phases, "other phase")
	default:
		return ", since " + phases[0]
	}
}

var budgetClauses = map[result.GateStatus]string{
	result.OverBudget:  ", over {budget}",
	result.Disappeared: ", and missing from trials that the reference measured",
	result.Undecided:   ", may be over {budget}, and more trials would tell",
	result.Accepted:    ", over {budget}, which the gate accepts",
	result.TooSmall:    ", over {budget} but too small to count",
}

func budgetClause(row *result.GateRow) string {
	if row == nil {
		return ""
	}
	clause := cmp.Or(budgetClauses[row.Status], ", over {budget} as measured, but not shown to be")
	return strings.ReplaceAll(clause, "{budget}", "its budget of "+quantity.Exact(row.Max))
}
