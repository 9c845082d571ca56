package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

const latencyMeaning = "Latency runs from an operation's planned time until its effect is seen."

func (r report) distributionFigure() (chart.Figure, bool) {
	body := make(chart.Distribution, len(r.Sides))
	for side, name := range r.Sides {
		for _, t := range r.folder.Valid(name) {
			for _, o := range t.Operations {
				if o.Outcome != result.NoEffect {
					body[side] = append(body[side], chart.Operation{Operation: o, Trial: t.Round})
				}
			}
		}
	}
	all := slices.Concat(body...)
	caption := r.captionStart() + latencyMeaning + " Each side's trials are pooled, and further left is faster."
	if slices.ContainsFunc(all, func(o chart.Operation) bool { return o.Outcome == result.TimedOut }) {
		caption += " Operations that timed out never converge: their side's curve stops short of 100%, at a cross where the last was given up."
	}
	return chart.Figure{
		Name: "latency-distribution", Title: "Convergence latency of every operation, over all phases", Caption: caption, Sides: r.legend(), Body: body,
	}, len(all) > 0
}

func (r report) latencyFigure() (chart.Figure, bool) {
	metrics := r.family("converge")
	// Metrics are converge/p50 for all operations, and converge/KIND/p50 for one kind.
	kindOf := func(m result.Metric) string {
		return strings.TrimPrefix(m.Name[:max(0, strings.LastIndex(m.Name, "/"))], "converge")
	}
	kinds := partition.By(metrics, kindOf)
	if len(kinds) == 0 {
		return chart.Figure{}, false
	}
	slices.SortStableFunc(kinds, func(a, b []result.Metric) int { return cmp.Compare(kindOf(a[0]), kindOf(b[0])) })
	phase := metrics[0].Phase
	var bars chart.Bars
	for _, percentile := range [][2]string{{"p50", "Typical operation (p50)"}, {"p99", "Slowest operations (p99)"}} {
		panel := chart.Panel{Title: percentile[1], Axis: "Latency", Unit: result.Seconds}
		for _, group := range first(kinds, r.maxGroups()) {
			kind := kindOf(group[0])
			m, ok := r.Metric("converge"+kind+"/"+percentile[0], phase)
			if !ok {
				m.Values = make([]result.Value, len(r.Sides))
			}
			panel.Groups = append(panel.Groups, chart.Group{Label: cmp.Or(strings.TrimPrefix(kind, "/"), "all operations"), Values: m.Values})
		}
		bars = append(bars, panel)
	}
	remark := latencyMeaning + " Each panel has its own scale."
	if m, ok := r.Metric("operations/timed-out", phase); ok && slices.ContainsFunc(m.Values, anyAboveZero) {
		remark += " Some operations never converged. A percentile that falls on one has no bar."
	}
	return chart.Figure{
		Name: "latency", Title: "Convergence latency" + r.phaseWords(phase), Caption: r.barCaption(remark + r.omitted(len(kinds))), Sides: r.legend(), Body: bars,
	}, true
}

func anyAboveZero(v result.Value) bool { return len(v.Samples) > 0 && slices.Max(v.Samples) > 0 }
