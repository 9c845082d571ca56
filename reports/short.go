package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// What the terminal shows at most. The rest is in report.md.
const (
	shortViolations   = 6
	shortWarnings     = 4
	shortCauses       = 3
	shortContributors = 3
	shortUnreached    = 5
	// sidesPerTable is how many fit beside the reference.
	sidesPerTable = 7
)

// short is the report for a terminal: what a person wants at a glance.
func (r report) short() doc.Blocks {
	if r.Front != nil {
		return doc.Blocks{r.front(), section("Violations", r.violations(shortViolations)), note("The report has " + count(len(r.Warnings), "warning") + ".")}
	}
	opening, warnings, rfc := r.opening("in report.md"), r.warnings(shortWarnings), r.rfcRows()
	if len(r.Sides) == 2 && r.judged() {
		return doc.Blocks{opening, r.undecided(), r.subtitle(), warnings, r.shortTable(rfcTitle, rfc)}
	}
	// With no verdicts the figures are the result, and with many sides no line can hold them.
	legend := r.shortenLabels()
	var classes []result.Metric
	var causes []explanation
	if r.run.Imported {
		classes = r.family("goroutines")
	}
	if !r.judged() {
		if causes = r.mainCauses(); len(causes) == 0 {
			causes = r.causes(r.shownMetrics())
		}
	}
	var findings doc.Block
	if len(r.Sides) == 1 {
		findings = r.findings(shortViolations)
	}
	return doc.Blocks{
		opening,
		titled(r.runTitle(), legend),
		findings,
		section("Violations", r.violations(shortViolations)),
		warnings,
		r.shortHeadlines(),
		r.shortTable("Goroutines by class", classes),
		r.shortTable(rfcTitle, rfc),
		section(causesTitle, explain(causes, shortCauses)),
	}
}

// comment shows the digest, and folds the rest away. It links to no file, because it is read where the result folder is not.
func (r report) comment() string {
	const violations, warnings, causes = 6, 10, 8
	// That leaves room, under GitHub's 65,536 characters, for what a workflow adds.
	const mostBytes = 60_000
	visible := doc.Blocks{section("reconbench", r.opening("below"))}
	room := mostBytes - len(doc.Markdown(visible))
	var details doc.Blocks
	var omitted doc.Text
	for _, part := range []doc.Block{
		r.subtitle(),
		section("In full", r.wholeDigest()),
		section("Changed lines that did not run", r.missedLines()),
		r.shortHeadlines(),
		section("Budgets", r.budgetTable(lists.Filter(r.gateRows(), func(row result.GateRow) bool { return row.Status != result.WithinBudget }))),
		section(causesTitle, explain(r.mainCauses(), causes)),
		r.findings(violations),
		section("Violations", r.violations(violations)),
		r.warnings(warnings),
	} {
		if size := len(doc.Markdown(doc.Blocks{part})) + 1; size <= room {
			details, room = append(details, part), room-size
		} else {
			omitted = note("What did not fit a comment is in report.md.")
		}
	}
	return doc.Markdown(append(visible, folded("Every headline figure, causes, findings and warnings", details, omitted)))
}

// shortenLabels swaps the sides' names for letters if any is too long for a column, and returns the legend.
func (r *report) shortenLabels() doc.Block {
	const metricColumn, widest = 24, 18
	room, sides := min(widest, (doc.Width-metricColumn)/min(len(r.Sides), sidesPerTable+1)-2), r.sideTexts()
	if !slices.ContainsFunc(r.Sides, func(name string) bool { return doc.Columns(name) > room }) {
		return doc.Join(", ", sides...)
	}
	r.labels = tags(r.Sides)
	for i, text := range sides {
		sides[i] = doc.Say(r.labels[i] + " = ").Then(text)
	}
	return doc.List(sides)
}

func tags(sides []string) []string {
	return lists.Map(sides, func(side string) string { return chart.Tag(slices.Index(sides, side)) })
}

func (r report) shortHeadlines() doc.Block {
	return r.shortTable("Headlines", r.headlines(), r.trustNote())
}

func (r report) shortTable(title string, metrics []result.Metric, notes ...doc.Block) doc.Block {
	return r.metricSection(title, metrics, r.comparison(metrics, sidesPerTable, false), doc.Blocks(notes))
}
