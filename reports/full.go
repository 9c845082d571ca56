package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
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
		r.fullHeadlines(),
		section(doc.Say("Violations"), violations...),
		r.findings(unlimited),
		section(doc.Say("Warnings"), r.warnings(unlimited)...),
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
	title := doc.Name(r.Sides[0])
	switch n := len(r.Sides); {
	case n == 2:
		title = doc.Name(r.Sides[1]).Say(" against ").Then(title)
	case n > 2:
		title = doc.Say(fmt.Sprintf("%d sides against ", n-1)).Then(title)
	}
	return slices.Concat(
		[]doc.Block{doc.Heading{Level: 1, Text: title}},
		r.opening("below"),
		folded("Every line in full", r.wholeDigest()),
		r.ownOpening(),
		[]doc.Block{r.subtitle()},
	)
}

func (r report) fullHeadlines() []doc.Block {
	headlines := r.headlines()
	if len(headlines) == 0 {
		return nil
	}
	var blocks []doc.Block
	notes := r.headlineNotes(headlines, unlimited)
	switch {
	case len(r.Sides) == 2 && r.judged():
		decided := r.metrics(func(m result.Metric) bool { return m.Headline && wording.Significant(m.Values[1]) })
		rest := r.metrics(func(m result.Metric) bool { return m.Headline && !wording.Significant(m.Values[1]) })
		if len(decided) > 0 {
			blocks = append([]doc.Block{r.pairTable(decided, 1, true)}, behaviourNote(decided)...)
		}
		if blocks = append(blocks, notes[0]); len(rest) > 0 {
			summary := "The same or unsure: " + quantity.Tabular.Count(len(rest), "figure")
			blocks = append(blocks, folded(summary, append([]doc.Block{r.pairTable(rest, 1, true)}, notes[1:]...))...)
		}
	case len(r.Sides) == 2:
		blocks = []doc.Block{r.pairTable(headlines, 1, true)}
	default:
		blocks = slices.Concat([]doc.Block{r.gridTable(headlines, r.others())}, behaviourNote(headlines), notes)
	}
	if len(r.Sides) > 2 && r.judged() {
		for _, side := range r.others() {
			blocks = append(blocks, doc.Details{Summary: "Intervals for " + r.Sides[side], Blocks: []doc.Block{r.pairTable(headlines, side, true)}})
		}
	}
	if r.judged() {
		blocks = append(blocks, doc.Details{Summary: "What counts as a difference", Blocks: []doc.Block{thresholdTable(headlines)}})
	}
	blocks = append(blocks, folded("Budgets", r.budgets(r.gateRows()))...)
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

func (r report) gateRows() []result.GateRow {
	if r.Gate == nil {
		return nil
	}
	return slices.Clone(r.Gate.Rows)
}

// budgets says where gated rows stand.
func (r report) budgets(rows []result.GateRow) []doc.Block {
	if len(rows) == 0 {
		return nil
	}
	t := doc.Table{Columns: []doc.Column{words("Metric"), words("Phase"), words("Side"), numbers("Change"), numbers("Budget"), words("Status")}}
	for _, row := range rows {
		var change doc.Text
		if m, ok := r.Metric(row.Metric, row.Phase); ok && slices.Contains(r.Sides, row.Side) {
			change = changeText(m, m.Values[slices.Index(r.Sides, row.Side)])
		}
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(row.Metric), doc.Name(row.Phase), doc.Name(r.label(row.Side)), change, doc.Say(fmt.Sprintf("%.4g%%", 100*row.Max)), doc.Say(string(row.Status)),
		})
	}
	return []doc.Block{t}
}

func (r report) fullCauses() []doc.Block {
	blocks := explain(r.mainCauses(), unlimited)
	if others := r.causes(slices.DeleteFunc(r.shownMetrics(), r.isMain)); len(others) > 0 {
		blocks = append(blocks, doc.Details{
			Summary: quantity.Tabular.Count(len(others), "difference") + " outside the headlines (uncorrected)",
			Blocks:  explain(others, unlimited),
		})
	}
	return blocks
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
