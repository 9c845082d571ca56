package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// maxOneLineSides is the most sides whose columns hold a change and its verdict on one line.
const maxOneLineSides = 4

func (r report) sideColumn(side int) doc.Column {
	return doc.Column{Title: doc.Name(r.labels[side]), Numeric: true}
}

// metricSection heads tables with the phase that all their rows share, and says if their verdicts are uncorrected.
func (r report) metricSection(title string, metrics []result.Metric, blocks ...doc.Block) doc.Block {
	if len(metrics) == 0 {
		return nil
	}
	text := doc.Say(title)
	if phaseCell(metrics, metrics[0]) == nil {
		text = text.Then(r.at(metrics[0].Phase))
	}
	if r.judged() && slices.ContainsFunc(metrics, func(m result.Metric) bool { return !m.Headline }) {
		text = text.Say(" (uncorrected)")
	}
	return titled(text, blocks...)
}

// phaseCell is empty when a table's rows share one phase, which its heading then names.
func phaseCell(table []result.Metric, m result.Metric) doc.Text {
	if !slices.ContainsFunc(table, func(other result.Metric) bool { return other.Phase != m.Phase }) {
		return nil
	}
	return doc.Name(m.Phase)
}

// comparison sets every side against the reference, in tables of at most perTable sides beside it.
func (r report) comparison(metrics []result.Metric, perTable int, full bool) doc.Block {
	switch len(r.Sides) {
	case 1:
		return r.gridTable(metrics, nil)
	case 2:
		return doc.Blocks{r.pairTable(metrics, 1, full), behaviourNote(metrics)}
	}
	var tables doc.Blocks
	for sides := range slices.Chunk(r.others(), perTable) {
		tables = append(tables, r.gridTable(metrics, sides))
	}
	return append(tables, behaviourNote(metrics))
}

// pairTable sets one side against the reference. Headline rows have the interval of the change, and in full
// also the medians' intervals and the corrected p-value.
func (r report) pairTable(metrics []result.Metric, side int, full bool) doc.Table {
	t := newTable(words("Metric"), words("Phase"), r.sideColumn(0), r.sideColumn(side), numbers("Change"), numbers("Its interval"), numbers("Corrected p"), words("Verdict"))
	for _, m := range metrics {
		reference, v := m.Values[0], m.Values[side]
		phase, before, after, verdict := phaseCell(metrics, m), amountText(reference.Median, m.Unit), amountText(v.Median, m.Unit), r.reasonedVerdict(v)
		var interval, p doc.Text
		if m.Headline {
			interval = doc.Say(quantity.ChangeInterval(m, v))
		}
		if full {
			phase = doc.Name(m.Phase) // One heading stands over several such tables.
			before, after = before.Below(intervalText(reference.Interval, m.Unit)), after.Below(intervalText(v.Interval, m.Unit))
			if r.verdicts && v.Change != nil && v.Change.CorrectedP != nil {
				p = pText(*v.Change.CorrectedP)
			}
			if r.explains(m, side) {
				verdict = verdict.Link("why", causeAnchor(result.Row{Metric: m.Name, Phase: m.Phase}, side))
			}
		}
		t.Add(doc.Name(m.Name), phase, before, after, changeText(m, v), interval, p, verdict)
	}
	return t
}

// gridTable has a column for the reference and each of sides, with the change and verdict below each value.
func (r report) gridTable(metrics []result.Metric, sides []int) doc.Table {
	sides = append([]int{0}, sides...)
	t := newTable(slices.Insert(lists.Map(sides, r.sideColumn), 0, words("Metric"))...)
	for _, m := range metrics {
		row := []doc.Text{doc.Name(m.Name)}
		if phase := phaseCell(metrics, m); len(phase) > 0 {
			row[0] = row[0].Below(doc.Say("(").Then(phase).Say(")"))
		}
		for _, side := range sides {
			v := m.Values[side]
			median, change := amountText(v.Median, m.Unit), changeText(m, v)
			if v.Change != nil && v.Change.Relative != nil {
				change = doc.Say(quantity.Tabular.Percent(*v.Change.Relative))
			}
			if len(sides) <= maxOneLineSides {
				row = append(row, median.Below(doc.Join(" ", change, r.verdictText(v))))
			} else {
				row = append(row, median.Below(change).Below(r.verdictText(v)))
			}
		}
		t.Add(row...)
	}
	return t
}

// detailTable has a row for each side of each metric, with all that the summary says of it.
func (r report) detailTable(metrics []result.Metric) doc.Table {
	t := newTable(
		doc.Column{Title: doc.Say("Metric"), Ditto: true}, words("Side"), numbers("Median"), numbers("Its interval"), numbers("Idle rate"),
		numbers("Change"), numbers("Its interval"), numbers("Uncorrected p"), words("Verdict"), words("Trials, where they differ"),
	)
	for _, m := range metrics {
		// With its name in plain words, the filter finds what the opening names.
		name := doc.Join(", ", doc.Name(m.Name), doc.Say(wording.Name(m)))
		if m.Headline {
			name = name.Say(" (headline)")
		}
		for side, v := range m.Values {
			var idle, p doc.Text
			if v.IdleRate != nil {
				idle = amountText(v.IdleRate, m.Unit).Say("/s")
			}
			if r.verdicts && v.Change != nil {
				p = pText(v.Change.P)
			}
			t.Add(name, doc.Name(r.labels[side]), amountText(v.Median, m.Unit), intervalText(v.Interval, m.Unit), idle,
				changeText(m, v), doc.Say(quantity.ChangeInterval(m, v)), p, r.reasonedVerdict(v), samplesText(v.Samples, m.Unit))
			name = nil
		}
	}
	return t
}

// budgetTable says where gated rows stand.
func (r report) budgetTable(rows []result.GateRow) doc.Table {
	t := newTable(words("Metric"), words("Phase"), words("Side"), numbers("Change"), numbers("Budget"), words("Status"))
	for _, row := range rows {
		var change doc.Text
		if m, ok := r.Metric(row.Metric, row.Phase); ok && slices.Contains(r.Sides, row.Side) {
			change = changeText(m, m.Values[slices.Index(r.Sides, row.Side)])
		}
		t.Add(doc.Name(row.Metric), doc.Name(row.Phase), doc.Name(r.label(row.Side)), change, doc.Say(quantity.Exact(row.Max)), doc.Say(string(row.Status)))
	}
	return t
}

// changeText sorts by the relative change, so that rows in different units compare. A change from zero outranks any other.
func changeText(m result.Metric, v result.Value) doc.Text {
	c := v.Change
	if c == nil {
		return nil
	}
	switch amount := quantity.Tabular.Signed(c.Estimate, m.Unit); {
	case c.Estimate == 0:
		return doc.Say(amount).Ranked(0)
	case c.Relative == nil:
		return doc.Say(amount).Ranked(math.Copysign(math.MaxFloat32, c.Estimate))
	default:
		return doc.Say(amount + " (" + quantity.Tabular.Percent(*c.Relative) + ")").Ranked(*c.Relative)
	}
}

func pText(p float64) doc.Text { return doc.Say(quantity.P(p)).Ranked(p) }

var verdictStyles = map[result.Verdict]doc.Style{result.Better: doc.Good, result.Worse: doc.Bad}

func (r report) verdictText(v result.Value) doc.Text {
	if !r.verdicts {
		return nil
	}
	text := doc.Styled(verdictStyles[v.Verdict], string(v.Verdict))
	if v.Verdict == result.Better && v.BehaviourChanged {
		return text.Say("*")
	}
	return text
}

// behaviourNote explains the mark that verdictText puts on a saving.
func behaviourNote(metrics []result.Metric) doc.Text {
	for _, m := range metrics {
		if slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.BehaviourChanged }) {
			return note("A saving marked * may come from what that side leaves out, as the lines at the top say.")
		}
	}
	return nil
}

// samplesText is empty if the median says it all.
func samplesText(samples []float64, unit result.Unit) doc.Text {
	if len(samples) == 0 || slices.Min(samples) == slices.Max(samples) {
		return nil
	}
	return doc.Say(strings.Join(lists.Map(samples, func(sample float64) string { return quantity.Tabular.Format(sample, unit) }), ", "))
}

// trustNote says how far the headline table can be trusted.
func (r report) trustNote() doc.Text {
	if !r.judged() {
		return nil
	}
	return note("Medians; lower is better. Only these verdicts are corrected for multiple comparisons. A change's interval has at least 95% confidence.")
}

// reasonedVerdict also says why a verdict is unsure, and what would help.
func (r report) reasonedVerdict(v result.Value) doc.Text {
	if !r.verdicts {
		return nil
	}
	text := doc.Join(": ", r.verdictText(v), doc.Say(v.Reason))
	if v.TrialsNeeded == 0 {
		return text
	}
	return text.Say(fmt.Sprintf("; about %d trials a side would help", v.TrialsNeeded))
}
