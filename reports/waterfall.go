package reports

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// waterfallFigure shows what each side changed against the side before it.
func (r report) waterfallFigure() (chart.Figure, bool) {
	body, headlines := chart.Waterfall{Sides: r.legend()}, r.headlines()
	for side, name := range r.Sides {
		if slices.ContainsFunc(r.NewViolations, func(v result.NewViolation) bool { return v.Side == name }) {
			body.Sides[side].Note += ", new violations"
		}
		if slices.ContainsFunc(r.Findings, func(f result.SideFinding) bool { return f.Side == name && f.New && f.Kind == result.FindingRBAC }) {
			body.Sides[side].Note += ", forbidden requests"
		}
	}
	for _, column := range [][2]string{
		{"goroutines/total", "Goroutines"}, {"heap/live", "Live heap"}, {"reconciles/total", "Reconciles"},
		{"api/requests", "API requests"}, {"converge/p99", "p99 latency"},
	} {
		if i := slices.IndexFunc(headlines, func(m result.Metric) bool { return m.Name == column[0] && measured(m) }); i >= 0 {
			body.Columns = append(body.Columns, waterfallColumn(column[1], headlines[i]))
		}
	}
	caption := r.captionStart() + "Each row is set against the row above. In a cell, the arrow and the left figure are the step; the bar and the right figure are the median that it reaches. Lower is better."
	if slices.Max(r.Trials) <= 1 {
		caption += " With one measurement a side, no step can be told from noise."
	}
	return chart.Figure{Name: "waterfall", Title: "What each step bought or cost", Caption: caption, Body: body}, len(r.Sides) >= 3 && len(body.Columns) > 0
}

func waterfallColumn(title string, m result.Metric) chart.WaterfallColumn {
	last := m.Values[len(m.Values)-1]
	c := chart.WaterfallColumn{
		Title: title, Phase: m.Phase, Unit: m.Unit,
		Levels: []chart.Level{{Median: m.Values[0].Median}}, Overall: stepVerdict(m, m.Values[0], last, last.Verdict),
	}
	for i, v := range m.Values[1:] {
		verdict := result.Unsure
		if v.Step != nil {
			verdict = v.Step.Verdict
		}
		c.Levels = append(c.Levels, chart.Level{Median: v.Median, Verdict: stepVerdict(m, m.Values[i], v, verdict)})
	}
	return c
}

// stepVerdict follows the verdict. An unsure step is unproven if the trials do not contradict it, and otherwise noise.
func stepVerdict(m result.Metric, from, to result.Value, verdict result.Verdict) chart.StepVerdict {
	switch {
	case from.Median == nil || to.Median == nil:
		return ""
	case verdict == result.Better:
		return chart.Better
	case verdict == result.Worse:
		return chart.Worse
	case verdict == result.Same, overlap(from.Samples, to.Samples), math.Abs(*to.Median-*from.Median) < max(m.MinAmount, m.MinSize**from.Median):
		return chart.Noise
	default:
		return chart.Unproven
	}
}

func overlap(a, b []float64) bool {
	return len(a) > 0 && len(b) > 0 && slices.Min(a) <= slices.Max(b) && slices.Min(b) <= slices.Max(a)
}
