package wording

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// figure is a row of one side that has something to say.
type figure struct {
	result.Metric
	tag Tag
	// budget is set if the gate has something to say of it too.
	budget *result.GateRow
}

// story is the same for the metrics that rise and fall together.
func (f figure) story() string {
	switch family := Family(f.Metric); family {
	case "api", "converge":
		return family
	case "steady":
		return goroutines
	}
	return f.Name
}

// figures returns the rows that set a side apart, by story. The heaviest come first, and lead their stories.
func (s summary) figures(side int) [][]figure {
	var figures []figure
	for _, m := range s.Metrics {
		f := figure{Metric: m, budget: s.budget(m, side)}
		var notable bool
		if f.tag, notable = s.tagOf(f, side); notable {
			figures = append(figures, f)
		}
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return cmp.Compare(b.weight(side), a.weight(side)) })
	return lists.GroupBy(figures, func(f figure) [2]string { return [2]string{f.tag.String(), f.story()} })
}

// storyLines has a line for each story.
func (s summary) storyLines(side int) []Line {
	var lines []Line
	for _, story := range s.figures(side) {
		lead := story[0]
		text := s.sentence(lead, side)
		if len(story) > 1 {
			text += " Also " + Few(lists.Map(story[1:], func(f figure) string { return s.phrase(f, side) }), "other figure") + "."
		}
		lines = append(lines, Line{Tag: lead.tag, Text: text, Cause: lead.cause(side), Side: side, weight: lead.weight(side), also: len(story) - 1})
	}
	return lines
}

// balance has a side's stories in one line, the worst first, or none if it has no story.
func (s summary) balance(side int) []Line {
	var leads []figure
	for _, story := range s.figures(side) {
		if story[0].tag != Differs || !s.single(side) { // The table has those.
			leads = append(leads, story[0])
		}
	}
	if len(leads) == 0 {
		return nil
	}
	slices.SortStableFunc(leads, func(a, b figure) int { return cmp.Compare(a.tag, b.tag) })
	line := Line{Tag: leads[0].tag, Side: side, weight: leads[0].weight(side)}
	for i, same := range lists.GroupBy(leads, func(f figure) Tag { return f.tag }) {
		if i > 0 {
			line.Text += " " + same[0].tag.String() + ": "
		}
		line.Text += List(lists.Map(same, func(f figure) string { return s.phrase(f, side) })) + "."
	}
	line.Cause = leads[0].cause(side)
	return []Line{line}
}

func (s summary) budget(m result.Metric, side int) *result.GateRow {
	if s.Gate == nil {
		return nil
	}
	for i, row := range s.Gate.Rows {
		if row.Side == s.Sides[side] && row.Metric == m.Name && row.Phase == m.Phase && row.Status != result.WithinBudget {
			return &s.Gate.Rows[i]
		}
	}
	return nil
}

func (s summary) tagOf(f figure, side int) (tag Tag, notable bool) {
	v := f.Values[side]
	switch {
	case f.fails(), f.Headline && v.Verdict == result.Worse:
		return Worse, true
	case f.Headline && v.Verdict == result.Better:
		return Better, true
	case f.budget != nil && f.budget.Status == result.Undecided:
		return Caution, true
	case !f.compared(side), s.assessment(side).Wrong && !s.single(side) && v.ReasonCode == result.TooFewTrials:
		return 0, false
	case f.Headline && Unproven(f.Metric, side):
		return Differs, true
	case f.budget != nil && v.Change.Estimate > f.budget.Max**f.Values[0].Median:
		return Note, true
	}
	return Differs, s.standsOut(f.Metric, side)
}

// Unproven reports whether a side's figure is apart from the reference's in every trial, and by enough to count, but has
// too few trials for a verdict.
func Unproven(m result.Metric, side int) bool {
	reference, v := m.Values[0], m.Values[side]
	tooFew := min(len(reference.Samples), len(v.Samples)) == 1 || v.ReasonCode == result.TooFewTrials
	return v.Change != nil && tooFew && m.Apart(0, side) && math.Abs(v.Change.Estimate) > v.Change.WithinError
}

// standsOut reports whether a row is a count that is far apart in every trial, and that no headline speaks for. Of a
// metric's rows it picks the whole trial's, or else that of the phase with the largest change.
func (s summary) standsOut(m result.Metric, side int) bool {
	if !farApart(m, side) {
		return false
	}
	whole, _ := s.Metric(m.Name, result.AllPhases)
	unspoken := m.Name == reconcileErrors || whole.Headline && whole.Unit != result.Seconds && !s.differs(m.Name, side)
	if verb, _, ok := requestKind(m); ok {
		reads := slices.Contains([]string{"get", "list", "watch"}, verb)
		unspoken = !s.differs("api/requests", side) && (reads || !s.differs("api/writes", side))
	}
	if !unspoken || whole.Values != nil && farApart(whole, side) {
		return unspoken && m.Phase == result.AllPhases
	}
	rows := lists.Filter(s.Metrics, func(row result.Metric) bool { return row.Name == m.Name && farApart(row, side) })
	return m.Phase == slices.MaxFunc(rows, func(a, b result.Metric) int {
		return cmp.Compare(math.Abs(a.Values[side].Change.Estimate), math.Abs(b.Values[side].Change.Estimate))
	}).Phase
}

// differs reports whether a metric's total over all phases shows a difference.
func (s summary) differs(metric string, side int) bool {
	whole, ok := s.Metric(metric, result.AllPhases)
	return ok && (Significant(whole.Values[side]) || Unproven(whole, side) || whole.Values[side].ReasonCode.Lower())
}

// farApart reports whether each of three or more trials on one side has a count that is half as high again as any on the
// other, and higher by five. These rows are many and uncorrected, so a test alone would set some apart by chance.
func farApart(m result.Metric, side int) bool {
	const leastTrials, leastRatio, leastGap = 3, 1.5, 5
	low, high := m.Values[0].Samples, m.Values[side].Samples
	if min(len(low), len(high)) < leastTrials || m.Values[side].Change == nil {
		return false
	}
	if m.Values[side].Change.Estimate < 0 {
		low, high = high, low
	}
	return slices.Min(high) >= max(leastRatio*slices.Max(low), slices.Max(low)+leastGap)
}

// Significant reports whether a value is better or worse.
func Significant(v result.Value) bool { return v.Verdict == result.Better || v.Verdict == result.Worse }

func (f figure) fails() bool { return f.budget != nil && f.budget.Status.Fails() }

func (f figure) compared(side int) bool {
	return f.Values[side].Change != nil && f.Values[side].Median != nil && f.Values[0].Median != nil
}

// weight puts the rows that fail the gate first, and then the largest changes.
func (f figure) weight(side int) float64 {
	if f.fails() {
		return Size(f.Values[side].Change) + 2
	}
	return Size(f.Values[side].Change)
}

// Size ranks a relative change in either direction from 0 to 1. One that is unknown, or from zero, is the largest.
func Size(c *result.Change) float64 {
	if c == nil || c.Relative == nil {
		return 1
	}
	return 1 - 1/(1+math.Abs(*c.Relative))
}

func (f figure) cause(side int) result.Row {
	v := f.Values[side]
	if v.Cause == nil || !Significant(v) && (f.tag == Note || f.tag == Differs && !Unproven(f.Metric, side)) { // That may be noise.
		return result.Row{}
	}
	return result.Row{Metric: f.Name, Phase: f.Phase}
}
