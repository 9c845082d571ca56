package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

func words(title string) doc.Column   { return doc.Column{Title: doc.Say(title)} }
func numbers(title string) doc.Column { return doc.Column{Title: doc.Say(title), Numeric: true} }

func (r report) sideColumn(side int) doc.Column {
	return doc.Column{Title: doc.Name(r.labels[side]), Numeric: true}
}

// pairTable sets one side against the reference. In full, it adds the medians' intervals and the p-values.
func (r report) pairTable(metrics []result.Metric, side int, full bool) doc.Table {
	t := doc.Table{Columns: []doc.Column{
		words("Metric"), words("Phase"), r.sideColumn(0), r.sideColumn(side),
		numbers("Change"), numbers("Interval"), numbers("p"), words("Verdict"),
	}}
	undecided := r.undecided()
	for _, m := range metrics {
		reference, v := m.Values[0], m.Values[side]
		before, after := medianText(m, reference), medianText(m, v)
		var p, verdict doc.Text
		if full {
			before, after = before.Below(medianInterval(m, reference)), after.Below(medianInterval(m, v))
		}
		if full && !undecided {
			p = pText(v, m.Headline)
		}
		if !undecided {
			verdict = verdictText(v)
		}
		t.Rows = append(t.Rows, []doc.Text{doc.Name(m.Name), phaseCell(metrics, m), before, after, changeText(m, v), changeInterval(m, v), p, verdict})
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
	undecided := r.undecided()
	for _, m := range metrics {
		row := []doc.Text{doc.Name(m.Name)}
		if phase := phaseCell(metrics, m); len(phase) > 0 {
			row[0] = row[0].Say(" at ").Then(phase)
		}
		for _, side := range sides {
			v := m.Values[side]
			var verdict doc.Text
			if !undecided {
				verdict = verdictText(v)
			}
			row = append(row, medianText(m, v).Below(doc.Join(" ", shortChange(m, v), verdict)))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// detailTable has a row for each side of each metric, with all that the summary says of it.
func (r report) detailTable(metrics []result.Metric) doc.Table {
	t := doc.Table{Columns: []doc.Column{
		words("Metric"), words("Side"), numbers("Median"), numbers("Its interval"), numbers("Idle rate"),
		numbers("Change"), numbers("Its interval"), numbers("Uncorrected p"), words("Verdict"), words("Trials"),
	}}
	undecided := r.undecided()
	for _, m := range metrics {
		name := doc.Name(m.Name)
		if m.Headline {
			name = name.Say(" (headline)")
		}
		for side, v := range m.Values {
			var idle, p, verdict, samples doc.Text
			if v.IdleRate != nil {
				idle = doc.Say(quantity.Format(*v.IdleRate, m.Unit) + "/s")
			}
			if !undecided {
				p, verdict, samples = pText(v, false), doc.Join(": ", verdictText(v), doc.Say(doubt(v.Reason, v.TrialsNeeded))), samplesText(m, v)
			}
			t.Rows = append(t.Rows, []doc.Text{
				name, doc.Name(r.labels[side]), medianText(m, v), medianInterval(m, v), idle, changeText(m, v), changeInterval(m, v), p, verdict, samples,
			})
			name = nil
		}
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

func medianText(m result.Metric, v result.Value) doc.Text {
	return doc.Say(quantity.Optional(v.Median, m.Unit))
}

func medianInterval(m result.Metric, v result.Value) doc.Text {
	if v.Interval == nil {
		return nil
	}
	return bounds(quantity.Format(v.Interval.Low, m.Unit), quantity.Format(v.Interval.High, m.Unit))
}

func changeText(m result.Metric, v result.Value) doc.Text {
	if v.Change == nil {
		return nil
	}
	text := quantity.Signed(v.Change.Estimate, m.Unit)
	if v.Change.Relative != nil && v.Change.Estimate != 0 {
		text += " (" + quantity.Percent(*v.Change.Relative) + ")"
	}
	return doc.Say(text)
}

func shortChange(m result.Metric, v result.Value) doc.Text {
	if v.Change == nil || v.Change.Relative == nil {
		return changeText(m, v)
	}
	return doc.Say(quantity.Percent(*v.Change.Relative))
}

// changeInterval is relative to the reference's median, unless that is zero.
func changeInterval(m result.Metric, v result.Value) doc.Text {
	if v.Change == nil || v.Change.Interval == nil {
		return nil
	}
	low, high := v.Change.Interval.Low, v.Change.Interval.High
	if base := m.Values[0].Median; base != nil && *base > 0 {
		return bounds(quantity.Percent(low / *base), quantity.Percent(high / *base))
	}
	return bounds(quantity.Signed(low, m.Unit), quantity.Signed(high, m.Unit))
}

func bounds(low, high string) doc.Text { return doc.Say(low + " to " + high) }

func pText(v result.Value, corrected bool) doc.Text {
	switch {
	case v.Change == nil, corrected && v.Change.CorrectedP == nil:
		return nil
	case corrected:
		return doc.Say(quantity.P(*v.Change.CorrectedP))
	default:
		return doc.Say(quantity.P(v.Change.P))
	}
}

func verdictText(v result.Value) doc.Text {
	switch v.Verdict {
	case result.Better:
		return doc.Styled(doc.Good, string(v.Verdict))
	case result.Worse:
		return doc.Styled(doc.Bad, string(v.Verdict))
	default:
		return doc.Say(string(v.Verdict))
	}
}

// doubt says why a verdict is unsure, and what would help.
func doubt(reason string, trials int) string {
	reason = strings.TrimSuffix(reason, ".")
	switch {
	case trials == 0:
		return reason
	case reason == "":
		return fmt.Sprintf("about %d trials a side would help", trials)
	default:
		return fmt.Sprintf("%s; about %d trials a side would help", reason, trials)
	}
}

func samplesText(m result.Metric, v result.Value) doc.Text {
	if len(v.Samples) > 1 && slices.Min(v.Samples) == slices.Max(v.Samples) {
		return doc.Say(fmt.Sprintf("%s in all %d", quantity.Format(v.Samples[0], m.Unit), len(v.Samples)))
	}
	samples := make([]string, len(v.Samples))
	for i, sample := range v.Samples {
		samples[i] = quantity.Format(sample, m.Unit)
	}
	return doc.Say(strings.Join(samples, ", "))
}

func (r report) breakdownTable(b result.Breakdown, sides []int) doc.Table {
	sides = append([]int{0}, sides...)
	t := doc.Table{Columns: []doc.Column{words(capitalized(b.By))}}
	for _, side := range sides {
		t.Columns = append(t.Columns, r.sideColumn(side))
	}
	for _, part := range b.Parts {
		row := []doc.Text{doc.Name(part.Name)}
		for _, side := range sides {
			var value *float64
			if side < len(part.Values) {
				value = part.Values[side]
			}
			row = append(row, doc.Say(quantity.Optional(value, b.Unit)))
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
