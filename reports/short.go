package reports

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// What the terminal shows at most. The rest is in report.md.
const (
	shortViolations     = 6
	shortWarnings       = 4
	shortFindings       = 3
	shortContributors   = 3
	shortUnsureNotes    = 5
	shortLargestChanges = 8
	moversPerFamily     = 2
	// sidesPerTable is how many fit beside the reference.
	sidesPerTable = 7
)

// short is the report for a terminal: what a person wants at a glance.
func (r report) short() []doc.Block {
	opening := slices.Concat(r.opening("in report.md"), r.ownOpening())
	if len(r.Sides) == 2 && r.judged() {
		return slices.Concat(opening, r.undecided(), []doc.Block{r.subtitle()},
			section(doc.Say("Warnings"), r.warnings(shortWarnings)...), r.shortTable(rfcTitle, r.rfcRows()))
	}
	// With no verdicts the figures are the result, and with many sides no line can hold them.
	legend := r.shortenLabels()
	headlines, rfc := r.headlines(), r.rfcRows()
	var classes, largestChanges []result.Metric
	var causes []finding
	if r.folder.Run.Imported {
		classes = r.family("goroutines")
	}
	if !r.judged() {
		largestChanges = r.largestChanges(slices.Concat(headlines, rfc, classes))
		if causes = r.mainCauses(); len(causes) == 0 {
			causes = r.causes(largestChanges)
		}
	}
	var faults []doc.Block
	if len(r.Sides) == 1 {
		faults = r.findings(shortViolations)
	}
	return slices.Concat(
		opening,
		section(r.runTitle(), legend...),
		faults,
		section(doc.Say("Violations"), r.violations(shortViolations)...),
		section(doc.Say("Warnings"), r.warnings(shortWarnings)...),
		r.shortTable("Headlines", headlines, r.headlineNotes(headlines, shortUnsureNotes)...),
		r.shortTable("Goroutines by class", classes),
		r.shortTable("Other rows that differ most", largestChanges),
		r.shortTable(rfcTitle, rfc),
		section(doc.Say(causesTitle), explain(topContributors(causes), shortFindings)...),
	)
}

// shortenLabels swaps the sides' names for letters if any is too long for a column, and returns the legend.
func (r *report) shortenLabels() []doc.Block {
	const metricColumn, widest = 24, 18
	room := min(widest, (doc.Width-metricColumn)/min(len(r.Sides), sidesPerTable+1)-2)
	lettered := slices.ContainsFunc(r.Sides, func(name string) bool { return doc.Columns(name) > room })
	var sides []doc.Text
	r.labels = slices.Clone(r.Sides)
	for i := range r.Sides {
		text := r.sideText(i)
		if lettered {
			r.labels[i] = chart.Tag(i)
			text = doc.Say(r.labels[i] + " = ").Then(text)
		}
		sides = append(sides, text)
	}
	if lettered {
		return []doc.Block{doc.List(sides)}
	}
	return []doc.Block{doc.Paragraph(doc.Join(", ", sides...))}
}

func (r report) shortTable(title string, metrics []result.Metric, notes ...doc.Block) []doc.Block {
	if len(metrics) == 0 {
		return nil
	}
	var tables []doc.Block
	if len(r.Sides) == 2 {
		tables = append(tables, r.pairTable(metrics, 1, false))
	} else {
		for _, sides := range r.sideGroups() {
			tables = append(tables, r.gridTable(metrics, sides))
		}
	}
	return section(r.tableTitle(title, metrics), slices.Concat(tables, behaviourNote(metrics), notes)...)
}

// sideGroups splits the sides after the reference into as many as fit in one table.
func (r report) sideGroups() [][]int {
	if len(r.Sides) == 1 {
		return [][]int{nil}
	}
	return slices.Collect(slices.Chunk(r.others(), sidesPerTable))
}

// largestChanges picks the rows, of those not shown already, that differ most. A change is measured against
// the largest row of its family, so that one request becoming three does not outrank a hundred becoming fifty.
func (r report) largestChanges(shown []result.Metric) []result.Metric {
	type candidate struct {
		result.Metric
		weight float64
	}
	type kind struct {
		family string
		unit   result.Unit
	}
	sizes := map[kind]float64{}
	for _, m := range r.Metrics {
		k := kind{wording.Family(m), m.Unit}
		sizes[k] = max(sizes[k], largest(m))
	}
	var candidates []candidate
	for _, m := range r.shownMetrics() {
		c := candidate{Metric: m}
		for _, v := range m.Values {
			if v.Change != nil && v.Change.Estimate != 0 && v.Verdict != result.Same {
				c.weight = max(c.weight, math.Abs(v.Change.Estimate)/sizes[kind{wording.Family(m), m.Unit}])
			}
		}
		if c.weight > 0 && !slices.ContainsFunc(shown, func(s result.Metric) bool { return s.Name == m.Name }) {
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Compare(b.weight, a.weight)
	})
	var largestChanges []result.Metric
	taken := map[string]int{}
	for _, phases := range partition.By(candidates, func(c candidate) string { return c.Name }) {
		m := phases[0].Metric
		if taken[wording.Family(m)]++; taken[wording.Family(m)] <= moversPerFamily {
			largestChanges = append(largestChanges, m)
		}
	}
	if len(r.Sides) > 2 {
		// Each row then takes two or three lines.
		return first(largestChanges, shortLargestChanges/2)
	}
	return first(largestChanges, shortLargestChanges)
}
