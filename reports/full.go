package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const (
	unlimited   = math.MaxInt
	causesTitle = "Where the differences come from"
)

// full is the report that holds everything, with the long parts folded away.
func (r report) full(figures []chart.Figure) []doc.Block {
	return slices.Concat(
		r.conclusions(),
		section(doc.Say(causesTitle), r.fullCauses()...),
		section(doc.Say("Charts"), images(figures)...),
		r.appendix(),
	)
}

func (r report) conclusions() []doc.Block {
	violations := r.violations(unlimited)
	if len(r.Violations) > 0 {
		violations = append(violations, doc.Details{Summary: "Every violation", Blocks: []doc.Block{r.violationTable()}})
	}
	return slices.Concat(
		r.introduction(),
		section(doc.Say("Gate"), r.gate(unlimited)...),
		r.findings(unlimited),
		section(doc.Say("Violations"), violations...),
		r.behaviour(unlimited),
		section(doc.Say("Warnings"), r.warnings(unlimited)...),
		section(doc.Say("Leaks"), explain(r.leaks(), unlimited)...),
		r.fullHeadlines(),
	)
}

func images(figures []chart.Figure) []doc.Block {
	var blocks []doc.Block
	for _, figure := range figures {
		blocks = append(blocks, doc.Image{Path: chartPath(figure, chart.SVG), Description: figure.Title})
	}
	return blocks
}

func (r report) appendix() []doc.Block {
	return slices.Concat(
		r.fullRFC(),
		section(doc.Say("Every metric"), r.everyMetric()...),
		section(doc.Say("Largest parts"), r.fullBreakdowns()...),
		section(doc.Say("The run"), r.provenance()...),
	)
}

func (r report) introduction() []doc.Block {
	var sides []doc.Text
	for side := range r.Sides {
		sides = append(sides, r.sideText(side))
	}
	title := doc.Name(r.Sides[0])
	switch n := len(r.Sides); {
	case n == 2:
		title = doc.Name(r.Sides[1]).Say(" against ").Then(title)
	case n > 2:
		title = doc.Say(fmt.Sprintf("%d sides against ", n-1)).Then(title)
	}
	return []doc.Block{
		doc.Heading{Level: 1, Text: title},
		r.opening(),
		doc.Paragraph(r.runTitle().Say(": ").Then(doc.Join(", ", sides...)).Say(".")),
	}
}

func (r report) fullHeadlines() []doc.Block {
	headlines := r.headlines()
	if len(headlines) == 0 {
		return nil
	}
	var blocks []doc.Block
	if len(r.Sides) == 2 {
		blocks = append(blocks, r.pairTable(headlines, 1, true))
	} else {
		blocks = append(blocks, r.gridTable(headlines, r.others()))
	}
	blocks = slices.Concat(blocks, behaviourNote(headlines), r.headlineNotes(headlines, unlimited))
	if len(r.Sides) > 2 && r.judged() {
		for _, side := range r.others() {
			blocks = append(blocks, doc.Details{Summary: "Intervals for " + r.Sides[side], Blocks: []doc.Block{r.pairTable(headlines, side, true)}})
		}
	}
	if r.judged() {
		blocks = append(blocks, doc.Details{Summary: "What counts as a difference", Blocks: []doc.Block{thresholdTable(headlines)}})
	}
	return section(r.tableTitle("Headlines", headlines), blocks...)
}

func thresholdTable(metrics []result.Metric) doc.Table {
	t := doc.Table{Columns: []doc.Column{words("Metric"), words("Phase"), numbers("Better or worse from"), numbers("The same within")}}
	for _, m := range metrics {
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(m.Name), phaseCell(metrics, m), threshold(m.MinSize, m.MinAmount, m.Unit), threshold(m.Tolerance, m.ToleranceAmount, m.Unit),
		})
	}
	return t
}

// threshold writes a bound that is the larger of a share of the reference and an amount.
func threshold(share, amount float64, unit result.Unit) doc.Text {
	percent := quantity.Tabular.Format(math.Round(share*1e6)/1e4, "") + "%"
	switch {
	case share == 0:
		return doc.Say(quantity.Tabular.Format(amount, unit))
	case amount == 0:
		return doc.Say(percent)
	default:
		return doc.Say(percent + ", or " + quantity.Tabular.Format(amount, unit) + " if that is more")
	}
}

func (r report) fullCauses() []doc.Block {
	blocks := explain(r.causes(r.headlines()), unlimited)
	if others := r.causes(r.metrics(func(m result.Metric) bool { return !m.Headline })); len(others) > 0 {
		blocks = append(blocks, doc.Details{
			Summary: quantity.Tabular.Count(len(others), "difference") + " outside the headlines (uncorrected)",
			Blocks:  explain(others, unlimited),
		})
	}
	return blocks
}

func (r report) fullRFC() []doc.Block {
	rows := r.family("rfc")
	if len(rows) == 0 {
		return nil
	}
	table := r.gridTable(rows, r.others())
	if len(r.Sides) == 2 {
		table = r.pairTable(rows, 1, false)
	}
	return section(r.tableTitle(rfcTitle, rows), table,
		note("Each row counts the goroutines whose stack holds a substring, so the rows overlap."))
}

func (r report) fullBreakdowns() []doc.Block {
	var blocks []doc.Block
	for _, b := range r.Breakdowns {
		if len(b.Parts) > 0 {
			blocks = append(blocks, doc.Details{
				Summary: fmt.Sprintf("%s at %s, by %s", b.Metric, b.Phase, b.By),
				Blocks:  []doc.Block{r.breakdownTable(b)},
			})
		}
	}
	return blocks
}
