package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// full is the report that holds everything, with the long parts folded away. Only a page has flame graphs.
func (r report) full(figures []chart.Figure, flames doc.Block) doc.Blocks {
	title := doc.Name(r.Sides[0])
	switch n := len(r.Sides); {
	case n == 2:
		title = doc.Name(r.Sides[1]).Say(" against ").Then(title)
	case n > 2:
		title = doc.Say(fmt.Sprintf("%d sides against ", n-1)).Then(title)
	}
	rfc, opening := r.rfcRows(), doc.Blocks{r.opening("below"), folded("Every line in full", r.wholeDigest()), r.subtitle()}
	if r.Front != nil { // Its chart is the first figure.
		opening, figures = doc.Blocks{r.front(), image(figures[0]), folded("Each shape against the reference", opening)}, figures[1:]
	}
	return doc.Blocks{
		doc.Heading{Level: 1, Text: title},
		opening,
		r.fullHeadlines(),
		section("Violations", r.violations(unlimited), folded("Every violation", r.violationTable())),
		r.findings(unlimited),
		section("What the cases and the upgrade show", r.caseFindings()),
		section("What ran", r.reach()),
		section("Warnings", sentences(r.Warnings)),
		section("Charts", lists.Map(figures, r.chart)...),
		section("Flame graphs", flames),
		section(causesTitle, r.fullCauses()),
		r.metricSection(rfcTitle, rfc, r.comparison(rfc, len(r.Sides), false), note("Each row counts the goroutines whose stack holds a substring, so the rows overlap.")),
		section("Every metric", r.everyMetric()),
		section("Largest parts", lists.Map(r.Breakdowns, r.breakdown)...),
		section("The run", rerun(r.run.Command), runFacts(r.folder), versionTable(r.run.Sides)),
	}
}

// chart shows the figures that sum the run up, and folds the others away.
func (r report) chart(figure chart.Figure) doc.Block {
	if figure.Name == "waterfall" || figure.Name == "forest" && r.Front == nil || figure.Name == "topology" && len(r.Sides) <= 2 {
		return image(figure)
	}
	return folded(figure.Title, image(figure))
}

func (r report) fullHeadlines() doc.Block {
	headlines := r.headlines()
	blocks := doc.Blocks{r.comparison(headlines, len(r.Sides), true), r.trustNote()}
	if len(r.Sides) > 2 && r.judged() {
		for _, side := range r.others() {
			blocks = append(blocks, folded("Intervals and reasons for "+r.Sides[side], r.pairTable(headlines, side, true)))
		}
	}
	return r.metricSection("Headlines", headlines, blocks, folded("Budgets", r.budgetTable(r.gateRows())))
}

func (r report) fullCauses() doc.Block {
	others := r.causes(slices.DeleteFunc(r.shownMetrics(), r.isMain))
	return folded("The largest contributors to each difference",
		explain(r.mainCauses(), unlimited),
		folded(count(len(others), "difference")+" outside the headlines (uncorrected)", explain(others, unlimited)))
}

func (r report) everyMetric() doc.Block {
	var phases doc.Filter
	for _, metrics := range lists.GroupBy(r.shownMetrics(), func(m result.Metric) string { return m.Phase }) {
		phase := metrics[0].Phase
		phases = append(phases, doc.Details{Summary: phase + ": " + count(len(metrics), "metric"), Name: phase, Blocks: doc.Blocks{r.detailTable(metrics)}})
	}
	switch {
	case len(phases) == 0:
		return nil
	case r.judged():
		return doc.Blocks{note("Outside the headlines, verdicts are uncorrected: among this many rows, some will differ by chance."), phases}
	}
	return phases
}

func (r report) breakdown(b result.Breakdown) doc.Block {
	t := newTable(words(wording.Capitalized(b.By)))
	for side := range r.Sides {
		t.Columns = append(t.Columns, r.sideColumn(side))
	}
	for _, part := range b.Parts {
		values := make([]*float64, len(r.Sides))
		copy(values, part.Values)
		t.Add(slices.Insert(lists.Map(values, func(v *float64) doc.Text { return amountText(v, b.Unit) }), 0, doc.Name(part.Name))...)
	}
	return folded(fmt.Sprintf("%s at %s, by %s", b.Metric, b.Phase, b.By), t)
}

func (r report) flameGraphs() (doc.Block, error) {
	var graphs []doc.FlameGraph
	var missing doc.Blocks
	for _, kind := range []struct{ metric, title string }{
		{"heap/live", "Live heap"}, {"heap/allocated", "Allocations"}, {"goroutines/total", "Goroutines"},
	} {
		trees := lists.Filter(r.Flames, func(f result.Flame) bool { return f.Metric == kind.metric })
		for _, f := range trees {
			graphs = append(graphs, doc.FlameGraph{Title: kind.title, First: r.explainsHeadline(f), Flame: f})
		}
		if len(trees) == 0 {
			missing = append(missing, note(kind.title+": no profile was captured."))
		}
	}
	if len(graphs) == 0 {
		return missing, nil
	}
	flames, err := doc.NewFlames(r.Sides, graphs)
	reading := "A frame is a function, below its caller, and as wide as its amount."
	if len(r.Sides) > 1 {
		reading = "A frame is a function, below its caller. Its width is the two sides' amounts together, and its colour is the relative change, less what only moved between callers."
	}
	return append(missing, folded("Where the memory and the goroutines are, by call stack",
		note(reading+" Click one to zoom, or use the arrow keys, Enter and Escape. Below a dotted edge there is more."),
		flames,
		note("Amounts are means over the profiled trials, and have no verdict. Heap profiles are samples, and coarse ones "+
			"without an attribution trial: their totals differ from the tables', and a change may be chance. The standard library, and frames too small to draw, count in their caller."),
	)), err
}

// explainsHeadline says whether a call tree is the one from which a headline row has its cause, or else that row's own.
func (r report) explainsHeadline(f result.Flame) bool {
	return slices.ContainsFunc(r.headlines(), func(m result.Metric) bool {
		arose := m.Values[min(1, len(m.Values)-1)].Phases
		return m.Name == f.Metric && (len(arose) == 0 && m.Phase == f.Phase || slices.Contains(arose, f.Phase))
	})
}
