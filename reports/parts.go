package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

func (r report) goroutineFigure() (chart.Figure, bool) {
	return r.partsFigure(r.family("goroutines"), "goroutines/total", "Goroutines", "by class", "Each goroutine is in exactly one class.")
}

func (r report) reconcileFigure() (chart.Figure, bool) {
	return r.partsFigure(r.family("reconciles"), "reconciles/total", "Reconciles", "by controller", "A side that lacks a controller shows 0.")
}

func (r report) apiFigure() (chart.Figure, bool) {
	// Only api/VERB/RESOURCE rows add up to the total. The others are other cuts of it.
	kinds := slices.DeleteFunc(r.family("api"), func(m result.Metric) bool { return strings.Count(m.Name, "/") < 2 })
	return r.partsFigure(kinds, "api/requests", "API requests", "by verb and resource", "Failed requests count too.")
}

// partsFigure splits a total into its parts, largest first, and is named after their family. The totals go in the legend.
func (r report) partsFigure(parts []result.Metric, totalName, axis, by, remark string) (chart.Figure, bool) {
	parts = slices.DeleteFunc(parts, func(m result.Metric) bool { return m.Name == totalName || largest(m) == 0 })
	if len(parts) == 0 {
		return chart.Figure{}, false
	}
	family, phase, sides := wording.Family(parts[0]), parts[0].Phase, r.legend()
	if total, ok := r.Metric(totalName, phase); ok {
		for side, v := range total.Values {
			if v.Median != nil {
				sides[side].Note = quantity.Tabular.Format(*v.Median, total.Unit) + " in all, " + sides[side].Note
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b result.Metric) int { return cmp.Compare(largest(b), largest(a)) })
	panel := chart.Panel{Axis: axis, Unit: parts[0].Unit}
	for _, m := range first(parts, r.maxGroups()) {
		panel.Groups = append(panel.Groups, chart.Group{Label: strings.TrimPrefix(m.Name, family+"/"), Values: m.Values})
	}
	return chart.Figure{
		Name: family, Title: axis + " " + by + r.phaseWords(phase), Caption: r.barCaption(remark + r.omitted(len(parts))), Sides: sides, Body: chart.Bars{panel},
	}, true
}

// heapPackageFigure is at the phase of the first headline row of the live heap, or else the last that has a profile.
func (r report) heapPackageFigure() (chart.Figure, bool) {
	var b result.Breakdown
	for _, candidate := range r.Breakdowns {
		if candidate.Metric == "heap/live" && candidate.By == "package" {
			b = candidate
			if m, _ := r.Metric(b.Metric, b.Phase); m.Headline {
				break
			}
		}
	}
	panel := chart.Panel{Axis: "Live heap", Unit: b.Unit}
	for _, part := range first(b.Parts, r.maxGroups()) {
		group := chart.Group{Label: part.Name}
		for _, v := range part.Values {
			group.Values = append(group.Values, result.Value{Median: v})
		}
		panel.Groups = append(panel.Groups, group)
	}
	sides, title := r.legend(), "Coarse estimate of live heap by package"
	remark := "With no attribution trials there is about one sample in 512 kB, so bars of a few MB or less are mostly chance."
	if r.attributed() {
		title, remark = "Live heap by package", "Estimated from one finely sampled heap profile a side, so the spread is unknown."
		for side := range sides {
			sides[side].Note = "1 attribution trial"
		}
	}
	return chart.Figure{
		Name: "heap-packages", Title: title + r.phaseWords(b.Phase), Sides: sides, Body: chart.Bars{panel},
		Caption: r.captionStart() + "The packages that allocated the most of it. " + remark + r.omitted(len(b.Parts)),
	}, len(panel.Groups) > 0
}

// attributed says whether every side has an attribution trial, in which case the heap's parts come from those.
func (r report) attributed() bool {
	return !slices.ContainsFunc(r.Sides, func(side string) bool {
		return !slices.ContainsFunc(r.folder.Trials, func(t result.Trial) bool {
			return t.Side == side && t.Attribution && slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return p.Heap != "" })
		})
	})
}

// maxGroups is the most groups of bars in a chart. Many sides make each group tall, so there are fewer.
func (r report) maxGroups() int {
	if len(r.Sides) > 5 {
		return 12
	}
	return 20
}

func (r report) omitted(groups int) string {
	if groups <= r.maxGroups() {
		return ""
	}
	return " The report's tables have " + quantity.Tabular.Count(groups-r.maxGroups(), "more row") + "."
}
