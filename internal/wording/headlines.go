package wording

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
)

func (s summary) headlines() []result.Metric {
	return slices.DeleteFunc(slices.Clone(s.Metrics), func(m result.Metric) bool { return !m.Headline })
}

// figure is a row of one side that has something to say.
type figure struct {
	result.Metric
	tag Tag
	// budget is set if the gate has something to say of it too.
	budget *result.GateRow
}

// figures has a line for each row in which a side is worse or better, those that fail the gate first. With many
// sides, each side has one line a verdict.
func (s summary) figures(side int) []Line {
	var figures []figure
	for _, m := range s.Metrics {
		f := figure{Metric: m, budget: s.budget(m, side)}
		var notable bool
		if f.tag, notable = s.tagOf(f, side); notable {
			figures = append(figures, f)
		}
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return cmp.Compare(b.weight(side), a.weight(side)) })
	var lines []Line
	for _, same := range partition.By(figures, func(f figure) Tag { return f.tag }) {
		if len(s.Sides) == 2 {
			for _, f := range same {
				lines = append(lines, Line{Tag: f.tag, Text: s.sentence(f, side), Cause: f.cause(side), weight: f.weight(side)})
			}
		} else if same[0].tag != Differs || !s.single(side) { // The table has those.
			causes := make([]result.Row, len(same))
			for i, f := range same {
				causes[i] = f.cause(side)
			}
			phrases := each(same, func(f figure) string { return s.phrase(f, side) })
			lines = append(lines, Line{Tag: same[0].tag, Text: List(phrases) + ".", Cause: cmp.Or(causes...), weight: same[0].weight(side)})
		}
	}
	return lines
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
	case f.fails():
		return Worse, true
	case f.Headline && v.Verdict == result.Worse:
		return Worse, true
	case f.Headline && v.Verdict == result.Better:
		return Better, true
	case f.budget != nil && f.budget.Status == result.Undecided:
		return Caution, true
	case !f.compared(side):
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
	if v.Change == nil || len(reference.Samples) == 0 || len(v.Samples) == 0 || reference.Median == nil {
		return false
	}
	tooFew := min(len(reference.Samples), len(v.Samples)) == 1 || v.ReasonCode == result.TooFewTrials
	apart := slices.Min(v.Samples) > slices.Max(reference.Samples) || slices.Max(v.Samples) < slices.Min(reference.Samples)
	change := math.Abs(v.Change.Estimate)
	return tooFew && apart && change > v.Change.WithinError && change >= max(m.MinAmount, m.MinSize**reference.Median)
}

// standsOut reports whether a headline count is far apart in one phase, while the whole trial's total drowns it.
func (s summary) standsOut(m result.Metric, side int) bool {
	const leastCount, drowned = 10, 0.1
	whole, _ := s.Metric(m.Name, result.AllPhases)
	if !whole.Headline || whole.Unit == result.Seconds || !Significant(m.Values[side]) {
		return false
	}
	if v := whole.Values[side]; Significant(v) || Unproven(whole, side) || v.Change == nil || v.Change.Relative == nil || math.Abs(*v.Change.Relative) > drowned {
		return false
	}
	low, high := m.Values[0].Samples, m.Values[side].Samples
	if m.Values[side].Verdict == result.Better {
		low, high = high, low
	}
	return len(low) > 0 && len(high) > 0 && slices.Min(high) >= max(2*slices.Max(low), leastCount)
}

// Significant reports whether a value is better or worse.
func Significant(v result.Value) bool { return v.Verdict == result.Better || v.Verdict == result.Worse }

func (f figure) fails() bool { return f.budget != nil && f.budget.Status.Fails() }

func (f figure) compared(side int) bool {
	return f.Values[side].Change != nil && f.Values[side].Median != nil && f.Values[0].Median != nil
}

// weight puts the rows that fail the gate first, and then the largest changes.
func (f figure) weight(side int) float64 {
	weight := 1.0
	if c := f.Values[side].Change; c != nil && c.Relative != nil {
		weight = 1 - 1/(1+math.Abs(*c.Relative))
	}
	if f.fails() {
		weight += 2
	}
	return weight
}

func (f figure) cause(side int) result.Row {
	if f.Values[side].Cause == nil || f.tag == Note && !Significant(f.Values[side]) { // That may be noise.
		return result.Row{}
	}
	return result.Row{Metric: f.Name, Phase: f.Phase}
}
