package reports

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

// barFigure keeps as many groups as fit, and counts the others. It has no body if there are none.
func (r report) barFigure(name, title, caption string, panels ...chart.Panel) chart.Figure {
	const mostGroups = 15
	if len(panels[0].Groups) == 0 {
		return chart.Figure{}
	}
	caption += moreRows(len(panels[0].Groups) - mostGroups)
	for i, panel := range panels {
		panels[i].Groups = lists.First(panel.Groups, mostGroups)
	}
	return r.figure(name, title, caption, chart.Bars(panels))
}

func moreRows(n int) string {
	if n <= 0 {
		return ""
	}
	return " The report's tables have " + count(n, "more row") + "."
}

func largest(values []result.Value) float64 {
	return lists.Max(values, func(v result.Value) float64 { return ptr.Deref(v.Median, 0) })
}

// spread is how far apart the sides' medians lie.
func spread(values []result.Value) float64 {
	return lists.Max(values, func(v result.Value) float64 { return largest(values) - ptr.Deref(v.Median, largest(values)) })
}

// spreadWords says how bars show the trials.
func (r report) spreadWords() string {
	if r.repeated() {
		return " Bars and numbers are medians; dots are the single measurements, where those differ."
	}
	return " With one measurement a side, the spread is unknown."
}

// partsFigure splits a total into its parts, largest first, and is named after their family. The totals go in the legend.
func (r report) partsFigure(parts []result.Metric, totalName, axis, by, remark string) chart.Figure {
	const mostSidesInGroup, mostColumns = 3, 5
	parts = lists.Filter(parts, func(m result.Metric) bool { return m.Name != totalName && largest(m.Values) > 0 })
	if len(parts) == 0 {
		return chart.Figure{}
	}
	slices.SortStableFunc(parts, func(a, b result.Metric) int { return cmp.Compare(largest(b.Values), largest(a.Values)) })
	family, panel := wording.Family(parts[0]), chart.Panel{Axis: axis, Unit: parts[0].Unit}
	for i, m := range parts {
		parts[i].Name = strings.TrimPrefix(m.Name, family+"/")
		panel.Groups = append(panel.Groups, chart.Group{Label: parts[i].Name, Values: m.Values})
	}
	total, _ := r.Metric(totalName, parts[0].Phase)
	title := axis + " " + by + r.at(parts[0].Phase).Words()
	f := r.barFigure(family, title, remark+r.spreadWords(), panel)
	switch {
	case family == "reconciles": // Merged controllers have new names, so only their sums compare.
		f = r.figure(family, title, remark, chart.Stack(panel))
	case len(r.Sides) > mostSidesInGroup:
		slices.SortStableFunc(parts, func(a, b result.Metric) int { return cmp.Compare(spread(b.Values), spread(a.Values)) })
		remark += " These differ most. Each row is set against the first, with uncorrected verdicts." + moreRows(len(parts)-mostColumns)
		f = r.figure(family, title, remark, chart.Waterfall{Metrics: lists.First(parts, mostColumns), FromFirst: true})
	}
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
		group := chart.Group{Label: part.Name, Values: values}
		if spread(values) > 0 {
			group.Note = "differs by " + quantity.Tabular.Format(spread(values), b.Unit)
		}
		panel.Groups = append(panel.Groups, group)
	}
	slices.SortStableFunc(panel.Groups, func(a, b chart.Group) int { return cmp.Compare(spread(b.Values), spread(a.Values)) })
	const caption = "The packages that allocated it: first those in which the sides differ most, and then the largest. "
	if !b.Fine {
		return r.barFigure("heap-packages", "Coarse estimate of live heap by package"+r.at(b.Phase).Words(),
			caption+"With no attribution trials there is about one sample in 512 kB, so bars of a few MB or less are mostly chance.", panel)
	}
	f := r.barFigure("heap-packages", "Live heap by package"+r.at(b.Phase).Words(),
		caption+"Estimated from one finely sampled heap profile a side, so the spread is unknown.", panel)
	for side := range f.Sides {
		f.Sides[side].Note = "1 attribution trial"
	}
	return f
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
	return r.barFigure("latency", "Convergence latency"+r.at(phase).Words(), caption+r.spreadWords(),
		panel("p50", "Typical operation (p50)"), panel("p99", "Slowest operations (p99)"))
}
