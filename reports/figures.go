package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// figures returns the charts that have data. To add a chart, add its function here, and its name to [wording.Charts].
func (r report) figures() []chart.Figure {
	var figures []chart.Figure
	for _, build := range []func() (chart.Figure, bool){
		r.waterfallFigure, r.forestFigure, r.goroutineFigure, r.heapFigure, r.heapPackageFigure,
		r.reconcileFigure, r.apiFigure, r.distributionFigure, r.latencyFigure, r.timelineFigure, r.topologyFigure,
	} {
		if figure, ok := build(); ok {
			figures = append(figures, figure)
		}
	}
	return figures
}

func (r report) forestFigure() (chart.Figure, bool) {
	body := chart.Forest(r.metrics(func(m result.Metric) bool { return m.Headline && measured(m) }))
	caption := r.captionStart() + "A triangle that points up, on orange, is worse; one that points down, on blue, is better. A square is the same, and a circle is unsure. "
	if body.Bounded() {
		caption += "A line is the change's 95% interval, before the correction for multiple comparisons that the verdicts have."
	} else {
		caption += "There are too few trials for intervals."
	}
	sides := r.legend()
	sides[0].Note = "the reference, " + sides[0].Note
	return chart.Figure{
		Name: "forest", Title: "Headline changes against the reference", Caption: caption, Sides: sides, Body: body,
	}, len(r.Sides) > 1 && len(body) > 0
}

func (r report) heapFigure() (chart.Figure, bool) {
	panel := chart.Panel{Axis: "Live heap", Unit: result.Bytes}
	for _, phase := range r.Phases {
		if m, ok := r.Metric("heap/live", phase); ok && measured(m) {
			panel.Groups = append(panel.Groups, chart.Group{Label: phase, Values: m.Values})
		}
	}
	title, remark := "Live heap at the end of each phase", "Read from the runtime after forced collections."
	if r.folder.Run.Imported {
		title, remark = "Live heap in the imported profiles", "A heap profile is a sample, so small differences mean little."
	}
	return chart.Figure{Name: "heap", Title: title, Caption: r.barCaption(remark), Sides: r.legend(), Body: chart.Bars{panel}}, len(panel.Groups) > 0
}

func (r report) legend() []chart.Side {
	sides := make([]chart.Side, len(r.Sides))
	for side, name := range r.Sides {
		sides[side] = chart.Side{Name: name, Note: r.trialCount(side)}
		if slices.ContainsFunc(r.Behaviour, func(c result.BehaviourChange) bool { return c.Side == name }) {
			sides[side].Note += ", behaves differently"
		}
	}
	return sides
}

func (r report) phaseWords(phase string) string {
	switch {
	case r.folder.Run.Imported:
		return " in the imported profiles"
	case phase == result.AllPhases:
		return ", over all phases"
	default:
		return ", at the end of “" + phase + "”"
	}
}

// captionStart names the workload, so that a chart still says what it shows once it is pasted elsewhere.
func (r report) captionStart() string {
	if r.folder.Run.Imported {
		return ""
	}
	return "Workload “" + wording.Workload(r.folder.Run) + "”. "
}

func (r report) barCaption(remark string) string {
	if slices.Max(r.Trials) <= 1 {
		return r.captionStart() + remark + " With one measurement a side, the spread is unknown."
	}
	return r.captionStart() + remark + " Bars and numbers are medians; dots are the single measurements, where those differ."
}
