package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
)

const latencyMeaning = "Latency runs from an operation's planned time until its effect is seen."

// figures returns the charts that have data. To add a chart, add it here, and its name to [wording.Charts].
func (r report) figures() []chart.Figure {
	// Only api/VERB/RESOURCE rows add up to the total. The others are other cuts of it.
	requests := lists.Filter(r.family("api"), func(m result.Metric) bool { return strings.Count(m.Name, "/") >= 2 })
	return lists.Filter([]chart.Figure{
		r.frontFigure(),
		r.forestFigure(),
		r.waterfallFigure(),
		r.partsFigure(r.family("goroutines"), "goroutines/total", "Goroutines", "by class", "Each goroutine is in exactly one class."),
		r.heapFigure(),
		r.heapPackageFigure(),
		r.partsFigure(r.family("reconciles"), "reconciles/total", "Reconciles", "by controller", "A part is a controller's median, so the parts may not add up to the median of the total."),
		r.partsFigure(requests, "api/requests", "API requests", "by verb and resource", "Failed requests count too."),
		r.distributionFigure(),
		r.latencyFigure(),
		r.timelineFigure(),
		r.topologyFigure(),
	}, func(f chart.Figure) bool { return f.Body != nil })
}

// figure has the sides in its legend.
func (r report) figure(name, title, caption string, body chart.Body) chart.Figure {
	f := chart.Figure{Name: name, Title: title, Source: wording.Source(r.run, r.Objects), Caption: caption, Body: body}
	palette := slices.Concat(r.folder.Palette, r.Sides)
	for i, name := range r.Sides {
		side := chart.Side{Name: name, Note: r.trialCount(i), Color: slices.Index(palette, name)}
		if slices.ContainsFunc(r.Behaviour, func(c result.BehaviourChange) bool { return c.Side == name }) {
			side.Note += ", behaves differently"
		}
		f.Sides = append(f.Sides, side)
	}
	return f
}

// repeated says whether any side has more than one trial.
func (r report) repeated() bool { return slices.Max(r.Trials) > 1 }

// inWords gives a metric its plain name, to head a column.
func inWords(m result.Metric) result.Metric {
	m.Name = strings.Replace(wording.Capitalized(wording.Name(m)), "P99", "p99", 1)
	return m
}

// waterfallFigure shows what each side changed against the side before it.
func (r report) waterfallFigure() chart.Figure {
	rows := lists.Filter(r.FirstHeadlines("goroutines/total", "heap/live", "reconciles/total", "api/requests", "converge/p99"), measured)
	if len(r.Sides) < 3 || len(rows) == 0 || r.Front != nil {
		return chart.Figure{}
	}
	f := r.figure("waterfall", "What each step bought or cost", "Each row is set against the row above.", chart.Waterfall{Metrics: lists.Map(rows, inWords)})
	if !r.repeated() {
		f.Caption += " With one measurement a side, no step can be told from noise."
	}
	for side, name := range r.Sides {
		if slices.ContainsFunc(r.NewViolations, func(v result.NewViolation) bool { return v.Side == name }) {
			f.Sides[side].Note += ", new violations"
		}
		if slices.ContainsFunc(r.Findings, func(f result.SideFinding) bool { return f.Side == name && f.New && f.Kind == result.FindingRBAC }) {
			f.Sides[side].Note += ", forbidden requests"
		}
	}
	return f
}

func (r report) forestFigure() chart.Figure {
	body := chart.Forest(lists.Filter(r.headlines(), measured))
	if len(r.Sides) < 2 || len(body) == 0 {
		return chart.Figure{}
	}
	f := r.figure("forest", "Headline changes against the reference", "A dot is the change of the median. Blue is significantly better, and orange worse. "+
		"Given enough trials, a line is the change's 95% interval, before the correction for multiple comparisons that the verdicts have.", body)
	f.Sides[0].Note = "the reference, " + f.Sides[0].Note
	return f
}

func (r report) distributionFigure() chart.Figure {
	body := chart.Distribution(lists.Map(r.Sides, r.folder.Timed))
	converged, timedOut := chart.Latencies(slices.Concat(body...))
	if len(converged)+len(timedOut) == 0 {
		return chart.Figure{}
	}
	caption := latencyMeaning + " Each side's trials are pooled, and further left is faster."
	if len(timedOut) > 0 {
		caption += " Operations that timed out never converge: their side's curve stops short of 100%, at a cross where the last was given up."
	}
	f := r.figure("latency-distribution", "Convergence latency of every operation, over all phases", caption, body)
	for side, trials := range body {
		switch converged, timedOut := chart.Latencies(trials); {
		case len(timedOut) > 0:
			f.Sides[side].Note += fmt.Sprintf(", %d of %d timed out", len(timedOut), len(converged)+len(timedOut))
		case len(converged) == 0:
			f.Sides[side].Note += ", " + quantity.NotMeasured
		}
	}
	return f
}

func (r report) timelineFigure() chart.Figure {
	body := chart.Timeline{Phases: r.Phases, Trials: make([]result.Trial, len(r.Sides))}
	for side, name := range r.Sides {
		if trials := lists.Filter(r.folder.Timed(name), func(t result.Trial) bool { return len(t.Timeline) > 0 }); len(trials) > 0 {
			slices.SortStableFunc(trials, func(a, b result.Trial) int { return cmp.Compare(duration(a), duration(b)) })
			body.Trials[side] = trials[(len(trials)-1)/2]
		}
	}
	body.Tracks = lists.Filter([]chart.Track{
		{Axis: "Goroutines", Unit: "goroutines", Read: func(s result.Sample) *float64 { return s.Goroutines }},
		{Axis: "Heap in use, garbage included", Unit: result.Bytes, Read: func(s result.Sample) *float64 { return s.Heap }},
		{Axis: "Items queued", Unit: "items", Read: func(s result.Sample) *float64 { return s.QueueDepth }},
	}, body.Has)
	if len(body.Tracks) == 0 {
		return chart.Figure{}
	}
	const caption = "A line is its side's trial of median length. Sides are lined up at the start of each phase, and a line ends at its side's checkpoint."
	return r.figure("timeline", "Timeline, phase by phase", caption, body)
}

// duration is the time that a trial spent inside its phases.
func duration(t result.Trial) float64 {
	return lists.Sum(t.Phases, func(p result.Phase) float64 { return p.End - p.Start })
}

func (r report) topologyFigure() chart.Figure {
	if len(r.Topologies) != len(r.Sides) {
		return chart.Figure{}
	}
	caption := "Counts are medians over all phases, and their bars share one scale."
	if slices.ContainsFunc(r.Topologies, func(t result.Topology) bool { return t.Source == result.Registered }) {
		caption += " An arrow is a handler, named above the line, with its predicate below; one that ends in a dot feeds no controller." +
			" A dashed informer is outside the manager's cache, and a black border is a process."
	}
	if len(r.Sides) > 1 {
		caption += " Against the side before: + added, − removed, ~ changed."
	}
	reconciles, _ := r.Metric("reconciles/total", result.AllPhases)
	return r.figure("topology", "Topology: what each side watches, and what does the work", caption, chart.Topologies{Sides: r.Topologies, Reconciles: reconciles.Values})
}
