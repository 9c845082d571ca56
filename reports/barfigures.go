package reports

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// barFigure keeps as many groups as fit, and counts the others. It has no body if there are none.
func (r report) barFigure(name, title, caption string, panels ...chart.Panel) chart.Figure {
	most := 20
	if len(r.Sides) > 5 { // Each group is tall then.
		most = 12
	}
	switch groups := len(panels[0].Groups); {
	case groups == 0:
		return chart.Figure{}
	case groups > most:
		caption += " The report's tables have " + count(groups-most, "more row") + "."
	}
	for i, panel := range panels {
		panels[i].Groups = lists.First(panel.Groups, most)
	}
	return r.figure(name, title, caption, chart.Bars(panels))
}

// spreadWords says how bars show the trials.
func (r report) spreadWords() string {
	if r.repeated() {
		return " Bars and numbers are medians; dots are the single measurements, where those differ."
	}
	return " With one measurement a side, the spread is unknown."
}

func (r report) phaseWords(phase string) string {
	switch {
	case r.run.Imported:
		return " in the imported profiles"
	case phase == result.AllPhases:
		return ", over all phases"
	default:
		return ", at the end of “" + phase + "”"
	}
}

// partsFigure splits a total into its parts, largest first, and is named after their family. The totals go in the legend.
func (r report) partsFigure(parts []result.Metric, totalName, axis, by, remark string) chart.Figure {
	parts = lists.Filter(parts, func(m result.Metric) bool { return m.Name != totalName && chart.Largest(m) > 0 })
	if len(parts) == 0 {
		return chart.Figure{}
	}
	slices.SortStableFunc(parts, func(a, b result.Metric) int { return cmp.Compare(chart.Largest(b), chart.Largest(a)) })
	family, phase, panel := wording.Family(parts[0]), parts[0].Phase, chart.Panel{Axis: axis, Unit: parts[0].Unit}
	for _, m := range parts {
		panel.Groups = append(panel.Groups, chart.Group{Label: strings.TrimPrefix(m.Name, family+"/"), Values: m.Values})
	}
	f := r.barFigure(family, axis+" "+by+r.phaseWords(phase), remark+r.spreadWords(), panel)
	total, _ := r.Metric(totalName, phase)
	for side, v := range total.Values {
		if v.Median != nil {
			f.Sides[side].Note = quantity.Tabular.Format(*v.Median, total.Unit) + " in all, " + f.Sides[side].Note
		}
	}
	return f
}

func (r report) heapFigure() chart.Figure {
	panel := chart.Panel{Axis: "Live heap", Unit: result.Bytes}
	for _, phase := range r.Phases {
		if m, _ := r.Metric("heap/live", phase); measured(m) {
			panel.Groups = append(panel.Groups, chart.Group{Label: phase, Values: m.Values})
		}
	}
	title, remark := "Live heap at the end of each phase", "Read from the runtime after forced collections."
	if r.run.Imported {
		title, remark = "Live heap in the imported profiles", "A heap profile is a sample, so small differences mean little."
	}
	return r.barFigure("heap", title, remark+r.spreadWords(), panel)
}

// heapPackageFigure is at the phase of the first headline row of the live heap, or else the last that has a profile.
func (r report) heapPackageFigure() chart.Figure {
	var b result.Breakdown
	for _, b = range lists.Filter(r.Breakdowns, func(b result.Breakdown) bool { return b.Metric == "heap/live" && b.By == "package" }) {
		if m, _ := r.Metric(b.Metric, b.Phase); m.Headline {
			break
		}
	}
	panel := chart.Panel{Axis: "Live heap", Unit: b.Unit}
	for _, part := range b.Parts {
		values := lists.Map(part.Values, func(v *float64) result.Value { return result.Value{Median: v} })
		panel.Groups = append(panel.Groups, chart.Group{Label: part.Name, Values: values})
	}
	const caption = "The packages that allocated the most of it. "
	if !r.attributed() {
		return r.barFigure("heap-packages", "Coarse estimate of live heap by package"+r.phaseWords(b.Phase),
			caption+"With no attribution trials there is about one sample in 512 kB, so bars of a few MB or less are mostly chance.", panel)
	}
	f := r.barFigure("heap-packages", "Live heap by package"+r.phaseWords(b.Phase),
		caption+"Estimated from one finely sampled heap profile a side, so the spread is unknown.", panel)
	for side := range f.Sides {
		f.Sides[side].Note = "1 attribution trial"
	}
	return f
}

// attributed says whether every side has an attribution trial, in which case the heap's parts come from those.
func (r report) attributed() bool {
	return !slices.ContainsFunc(r.Sides, func(side string) bool {
		return !slices.ContainsFunc(r.folder.Trials, func(t result.Trial) bool {
			return t.Side == side && t.Attribution && slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return p.Heap != "" })
		})
	})
}

func (r report) latencyFigure() chart.Figure {
	metrics := r.family("converge")
	if len(metrics) == 0 {
		return chart.Figure{}
	}
	// Metrics are converge/p50 for all operations, and converge/KIND/p50 for one kind.
	phase, stems := metrics[0].Phase, lists.Map(metrics, func(m result.Metric) string { return path.Dir(m.Name) + "/" })
	slices.Sort(stems)
	stems = slices.Compact(stems)
	panel := func(percentile, title string) chart.Panel {
		groups := lists.Map(stems, func(stem string) chart.Group {
			group := chart.Group{Label: cmp.Or(strings.Trim(strings.TrimPrefix(stem, "converge"), "/"), "all operations"), Values: make([]result.Value, len(r.Sides))}
			m, _ := r.Metric(stem+percentile, phase)
			copy(group.Values, m.Values)
			return group
		})
		return chart.Panel{Title: title, Axis: "Latency", Unit: result.Seconds, Groups: groups}
	}
	caption := latencyMeaning + " Each panel has its own scale."
	if m, _ := r.Metric("operations/timed-out", phase); slices.ContainsFunc(m.Values, wording.AnyAboveZero) {
		caption += " Some operations never converged. A percentile that falls on one has no bar."
	}
	return r.barFigure("latency", "Convergence latency"+r.phaseWords(phase), caption+r.spreadWords(),
		panel("p50", "Typical operation (p50)"), panel("p99", "Slowest operations (p99)"))
}
