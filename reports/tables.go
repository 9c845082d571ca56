package reports

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// maxOneLineSides is the most sides whose columns hold a change and its verdict on one line.
const maxOneLineSides = 4

func words(title string) doc.Column   { return doc.Column{Title: doc.Say(title)} }
func numbers(title string) doc.Column { return doc.Column{Title: doc.Say(title), Numeric: true} }

func (r report) sideColumn(side int) doc.Column {
	return doc.Column{Title: doc.Name(r.labels[side]), Numeric: true}
}

// pairTable sets one side against the reference. Headline rows have the interval of the change, and in full
// also the medians' intervals and the corrected p-value.
func (r report) pairTable(metrics []result.Metric, side int, full bool) doc.Table {
	t := doc.Table{Columns: []doc.Column{
		words("Metric"), words("Phase"), r.sideColumn(0), r.sideColumn(side),
		numbers("Change"), numbers("Its interval"), numbers("Corrected p"), words("Verdict"),
	}}
	noVerdicts := r.noVerdicts()
	for _, m := range metrics {
		reference, v := m.Values[0], m.Values[side]
		before, after := medianText(m, reference), medianText(m, v)
		var interval, p, verdict doc.Text
		if m.Headline {
			interval = doc.Say(quantity.ChangeInterval(m, v))
		}
		if full {
			before, after = before.Below(medianInterval(m, reference)), after.Below(medianInterval(m, v))
		}
		if full && !noVerdicts {
			p = pText(v, true)
		}
		if !noVerdicts {
			verdict = verdictText(v)
		}
		phase := phaseCell(metrics, m)
		if full {
			phase = doc.Name(m.Phase) // One heading stands over several such tables.
			if v.Cause != nil && r.explains(m, side) {
				verdict = verdict.Link("why", causeAnchor(result.Row{Metric: m.Name, Phase: m.Phase}, side))
			}
		}
		t.Rows = append(t.Rows, []doc.Text{doc.Name(m.Name), phase, before, after, changeText(m, v), interval, p, verdict})
	}
	return t
}

// gridTable has a column for the reference and each of sides, with the change and verdict below each value.
func (r report) gridTable(metrics []result.Metric, sides []int) doc.Table {
	sides = append([]int{0}, sides...)
	t := doc.Table{Columns: []doc.Column{words("Metric")}}
	for _, side := range sides {
		t.Columns = append(t.Columns, r.sideColumn(side))
	}
	noVerdicts := r.noVerdicts()
	for _, m := range metrics {
		row := []doc.Text{doc.Name(m.Name)}
		if phase := phaseCell(metrics, m); len(phase) > 0 {
			row[0] = row[0].Below(doc.Say("(").Then(phase).Say(")"))
		}
		for _, side := range sides {
			v := m.Values[side]
			var verdict doc.Text
			if !noVerdicts {
				verdict = verdictText(v)
			}
			if len(sides) <= maxOneLineSides {
				row = append(row, medianText(m, v).Below(doc.Join(" ", shortChange(m, v), verdict)))
			} else {
				row = append(row, medianText(m, v).Below(shortChange(m, v)).Below(verdict))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// phaseCell is empty when a table's rows share one phase, which its heading then names.
func phaseCell(table []result.Metric, m result.Metric) doc.Text {
	if onePhase(table) {
		return nil
	}
	return doc.Name(m.Phase)
}

func onePhase(metrics []result.Metric) bool {
	return !slices.ContainsFunc(metrics, func(m result.Metric) bool { return m.Phase != metrics[0].Phase })
}

func (r report) breakdownTable(b result.Breakdown) doc.Table {
	t := doc.Table{Columns: []doc.Column{words(capitalized(b.By))}}
	for side := range r.Sides {
		t.Columns = append(t.Columns, r.sideColumn(side))
	}
	for _, part := range b.Parts {
		row := []doc.Text{doc.Name(part.Name)}
		for side := range r.Sides {
			var value *float64
			if side < len(part.Values) {
				value = part.Values[side]
			}
			row = append(row, amountText(value, b.Unit))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func capitalized(s string) string {
	if s == "" || s[0] < 'a' || s[0] > 'z' {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// behaviourNote explains the mark that verdictText puts on a saving.
func behaviourNote(metrics []result.Metric) []doc.Block {
	for _, m := range metrics {
		if slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.BehaviourChanged }) {
			return []doc.Block{note("A saving marked * may come from what that side leaves out, as the lines at the top say.")}
		}
	}
	return nil
}
