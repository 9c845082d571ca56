package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

// maxGroups is the most groups of bars in a chart. Past it, the smallest are left out.
const maxGroups = 20

// figures returns the charts that have data. To add a chart, add its function here.
func (r report) figures() []chart.Figure {
	var figures []chart.Figure
	for _, build := range []func() (chart.Figure, bool){
		r.goroutineFigure, r.heapFigure, r.reconcileFigure, r.latencyFigure, r.timelineFigure,
	} {
		if figure, ok := build(); ok {
			figures = append(figures, figure)
		}
	}
	return figures
}

func (r report) goroutineFigure() (chart.Figure, bool) {
	return r.partsFigure("goroutines", "Goroutines by class", "Each goroutine is in exactly one class.")
}

func (r report) reconcileFigure() (chart.Figure, bool) {
	return r.partsFigure("reconciles", "Reconciles by controller", "A side that lacks a controller shows 0.")
}

// partsFigure splits a family's total into its members, largest first. The totals go in the legend.
func (r report) partsFigure(family, title, remark string) (chart.Figure, bool) {
	metrics := r.family(family)
	if len(metrics) == 0 {
		return chart.Figure{}, false
	}
	phase, sides := metrics[0].Phase, r.legend()
	if total, ok := r.Metric(family+"/total", phase); ok {
		for side, v := range total.Values {
			if v.Median != nil {
				sides[side].Note = quantity.Format(*v.Median, total.Unit) + " in all, " + sides[side].Note
			}
		}
	}
	parts := slices.DeleteFunc(metrics, func(m result.Metric) bool { return m.Name == family+"/total" || largest(m) == 0 })
	if len(parts) == 0 {
		return chart.Figure{}, false
	}
	slices.SortStableFunc(parts, func(a, b result.Metric) int { return cmp.Compare(largest(b), largest(a)) })
	panel := chart.Panel{Axis: capitalized(family), Unit: parts[0].Unit}
	for _, m := range first(parts, maxGroups) {
		panel.Groups = append(panel.Groups, chart.Group{Label: strings.TrimPrefix(m.Name, family+"/"), Values: m.Values})
	}
	return chart.Figure{
		Name: family, Title: title + r.phaseWords(phase), Caption: r.barCaption(remark + omitted(len(parts))), Sides: sides, Body: chart.Bars{panel},
	}, true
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

func (r report) latencyFigure() (chart.Figure, bool) {
	metrics := r.family("converge")
	// Metrics are converge/p50 for all operations, and converge/KIND/p50 for one kind.
	kindOf := func(m result.Metric) string {
		return strings.TrimPrefix(m.Name[:max(0, strings.LastIndex(m.Name, "/"))], "converge")
	}
	kinds := groupBy(metrics, kindOf)
	if len(kinds) == 0 {
		return chart.Figure{}, false
	}
	slices.SortStableFunc(kinds, func(a, b []result.Metric) int { return cmp.Compare(kindOf(a[0]), kindOf(b[0])) })
	phase := metrics[0].Phase
	var bars chart.Bars
	for _, percentile := range [][2]string{{"p50", "Typical operation (p50)"}, {"p99", "Slowest operations (p99)"}} {
		panel := chart.Panel{Title: percentile[1], Axis: "Latency", Unit: result.Seconds}
		for _, group := range first(kinds, maxGroups) {
			kind := kindOf(group[0])
			m, ok := r.Metric("converge"+kind+"/"+percentile[0], phase)
			if !ok {
				m.Values = make([]result.Value, len(r.Sides))
			}
			panel.Groups = append(panel.Groups, chart.Group{Label: cmp.Or(strings.TrimPrefix(kind, "/"), "all operations"), Values: m.Values})
		}
		bars = append(bars, panel)
	}
	remark := "Latency runs from an operation's planned time until its effect is seen. Each panel has its own scale."
	if m, ok := r.Metric("operations/timed-out", phase); ok && slices.ContainsFunc(m.Values, anyAboveZero) {
		remark += " Some operations never converged, and count at their time-out."
	}
	return chart.Figure{
		Name: "latency", Title: "Convergence latency" + r.phaseWords(phase), Caption: r.barCaption(remark + omitted(len(kinds))), Sides: r.legend(), Body: bars,
	}, true
}

func anyAboveZero(v result.Value) bool { return len(v.Samples) > 0 && slices.Max(v.Samples) > 0 }

func (r report) legend() []chart.Side {
	sides := make([]chart.Side, len(r.Sides))
	for side, name := range r.Sides {
		sides[side] = chart.Side{Name: name, Note: r.trialCount(side)}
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
	return "Workload “" + r.folder.Run.Workload.Name + "”. "
}

func (r report) barCaption(remark string) string {
	if slices.Max(r.Trials) <= 1 {
		return r.captionStart() + remark + " With one measurement a side, the spread is unknown."
	}
	return r.captionStart() + remark + " Bars and numbers are medians; dots are the single measurements, where those differ."
}

func omitted(groups int) string {
	if groups <= maxGroups {
		return ""
	}
	return fmt.Sprintf(" Another %d are in report.md only.", groups-maxGroups)
}
