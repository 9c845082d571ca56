package wording

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

func (s summary) headlines() []result.Metric {
	var metrics []result.Metric
	for _, row := range s.Assessment.Headlines {
		if m, ok := s.Metric(row.Metric, row.Phase); ok {
			metrics = append(metrics, m)
		}
	}
	return metrics
}

// headlineGroups holds a phrase for each of a side's headline rows, grouped by what can be said of it.
type headlineGroups struct {
	better, worse, lower, same, unsure, differ, equal, unmeasured []string
	trialsNeeded                                                  int
}

// groupHeadlines goes by the verdicts, or by the figures alone if there is a single trial.
func (s summary) groupHeadlines(side int, single bool) headlineGroups {
	var g headlineGroups
	for _, m := range s.headlines() {
		switch v := m.Values[side]; {
		case v.Change == nil || v.Median == nil || m.Values[0].Median == nil:
			g.unmeasured = append(g.unmeasured, s.label(m))
		case single && v.Change.Estimate == 0:
			g.equal = append(g.equal, s.label(m))
		case single && v.Change.WithinError > 0:
			g.differ = append(g.differ, s.change(m, side, ", within the sampling error of ±"+prose.Format(v.Change.WithinError, m.Unit)))
		case single:
			g.differ = append(g.differ, s.change(m, side, ""))
		case v.Verdict == result.Better:
			g.better = append(g.better, s.change(m, side, mainCause(v.Cause, v.Change.Estimate)))
		case v.Verdict == result.Worse:
			g.worse = append(g.worse, s.change(m, side, mainCause(v.Cause, v.Change.Estimate)))
		case v.Verdict == result.Same:
			g.same = append(g.same, s.label(m))
		case v.ReasonCode.Lower():
			g.lower = append(g.lower, s.change(m, side, ""))
		default:
			g.unsure = append(g.unsure, s.change(m, side, ""))
			if v.TrialsNeeded > 0 && (g.trialsNeeded == 0 || v.TrialsNeeded < g.trialsNeeded) {
				g.trialsNeeded = v.TrialsNeeded
			}
		}
	}
	return g
}

// brief names the rows that changed, and counts the others.
func (g headlineGroups) brief() string {
	var clauses []string
	name := func(verdict string, rows []string) {
		if len(rows) > 0 {
			clauses = append(clauses, verdict+" in "+List(rows))
		}
	}
	count := func(verdict string, rows []string) {
		if len(rows) > 0 {
			clauses = append(clauses, verdict+" in "+prose.Count(len(rows), "headline figure"))
		}
	}
	name("worse", g.worse)
	name("better", g.better)
	name("lower, which does not count as better,", g.lower)
	count("the same", g.same)
	count("unsure", g.unsure)
	name("not measured", g.unmeasured)
	if len(clauses) == 0 {
		return "measured in no headline figure"
	}
	return strings.Join(clauses, "; ")
}

// change gives both medians and the percentage between them, so that a reader can check it. With many sides it gives
// only the percentage.
func (s summary) change(m result.Metric, side int, remark string) string {
	before, after := *m.Values[0].Median, *m.Values[side].Median
	if before != 0 && before != after {
		if len(s.Sides) > 2 {
			return fmt.Sprintf("%s (%s)", s.label(m), prose.Percent(after/before-1))
		}
		remark = ", " + prose.Percent(after/before-1) + remark
	}
	return fmt.Sprintf("%s (%s → %s%s)", s.label(m), prose.Format(before, m.Unit), prose.Format(after, m.Unit), remark)
}

// mainCause names the first contributor that accounts for half of a change or more, and the subject's own line if one does.
func mainCause(cause *result.Cause, change float64) string {
	if cause == nil {
		return ""
	}
	var lead, caller result.Contributor
	for _, c := range slices.Backward(cause.Contributors) {
		switch {
		case change == 0 || c.Change/change < 0.5:
		case c.By == "caller":
			caller = c
		default:
			lead = c
		}
	}
	switch {
	case caller.Name != "" && (lead.Name == "" || lead.Name == caller.Name):
		return fmt.Sprintf(", led by the function %s at %s", path.Base(caller.Name), caller.Line)
	case lead.Name == "":
		return ""
	case lead.By == "function":
		lead.Name = path.Base(lead.Name)
	}
	text := fmt.Sprintf(", led by the %s %s", lead.By, lead.Name)
	if caller.Name != "" {
		text += fmt.Sprintf(", in %s at %s", path.Base(caller.Name), caller.Line)
	}
	return text
}
