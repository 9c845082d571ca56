package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r report) runTitle() doc.Text {
	run := r.folder.Run
	if run.Imported {
		return doc.Say("Imported profiles")
	}
	return doc.Say("Workload ").Name(wording.Workload(run)).Say(", " + wording.Seeds(run))
}

// subtitle says what ran, and on what.
func (r report) subtitle() doc.Block {
	var sides []doc.Text
	for side := range r.Sides {
		sides = append(sides, r.sideText(side))
	}
	return doc.Paragraph(r.runTitle().Say(": ").Then(doc.Join(", ", sides...)).Say("."))
}

func (r report) sideText(side int) doc.Text {
	role := ""
	if side == 0 && len(r.Sides) > 1 {
		role = "reference, "
	}
	text := doc.Name(r.Sides[side])
	if sides := r.folder.Run.Sides; side < len(sides) && sides[side].Revision != "" {
		text = text.Say(" at ").Name(abbreviated(sides[side].Revision))
	}
	return text.Say(" (" + role + r.trialCount(side) + ")")
}

// abbreviated shortens the commit that a revision starts with.
func abbreviated(revision string) string {
	const short, full = 10, 40
	if len(revision) < full {
		return revision
	}
	return revision[:short] + revision[full:]
}

func (r report) trialCount(side int) string {
	switch n := r.Trials[side]; {
	case r.folder.Run.Imported:
		return quantity.Tabular.Count(n, "sample")
	case n == 0:
		return "no valid trial"
	default:
		return quantity.Tabular.Count(n, "trial")
	}
}

// others returns the sides that are compared with the reference.
func (r report) others() []int {
	var sides []int
	for side := 1; side < len(r.Sides); side++ {
		sides = append(sides, side)
	}
	return sides
}

func (r report) judged() bool { return len(r.Sides) > 1 && !r.noVerdicts() }

// tableTitle adds the phase that all of a table's rows share, and says if their verdicts are uncorrected.
func (r report) tableTitle(title string, metrics []result.Metric) doc.Text {
	text := doc.Say(title)
	if onePhase(metrics) {
		text = text.Then(r.at(metrics[0].Phase))
	}
	if r.judged() && slices.ContainsFunc(metrics, func(m result.Metric) bool { return !m.Headline }) {
		text = text.Say(" (uncorrected)")
	}
	return text
}

// headlineNotes says how far the headline table can be trusted.
func (r report) headlineNotes(headlines []result.Metric, limit int) []doc.Block {
	if !r.judged() {
		return nil
	}
	text := "Medians; lower is better. Only these verdicts are corrected for multiple comparisons."
	confidence := math.Inf(1)
	for _, m := range headlines {
		for _, v := range m.Values {
			if v.Change != nil && v.Change.Interval != nil {
				confidence = min(confidence, v.Change.Interval.Confidence)
			}
		}
	}
	if confidence <= 1 {
		text += fmt.Sprintf(" A change's interval has at least %.0f%% confidence.", math.Floor(confidence*100+1e-9))
	}
	return append([]doc.Block{note(text)}, list(r.unsureNotes(headlines), limit)...)
}

// section puts a heading over blocks, if there are any.
func section(title doc.Text, blocks ...doc.Block) []doc.Block {
	if len(blocks) == 0 {
		return nil
	}
	return append([]doc.Block{doc.Heading{Level: 2, Text: title}}, blocks...)
}

func note(text string) doc.Block { return doc.Paragraph(doc.Styled(doc.Faint, text)) }

// list shows up to limit items, and says where the rest are.
func list(items []doc.Text, limit int) []doc.Block {
	switch {
	case len(items) == 0:
		return nil
	case len(items) > limit:
		return []doc.Block{doc.List(items[:limit]), moreNote(len(items) - limit)}
	default:
		return []doc.Block{doc.List(items)}
	}
}

func moreNote(n int) doc.Block { return note(fmt.Sprintf("And %d more in report.md.", n)) }

func sentences(texts []string) doc.List {
	items := make(doc.List, len(texts))
	for i, text := range texts {
		items[i] = doc.Say(text)
	}
	return items
}

// warnings gives a limited list one sentence for what several sides share.
func (r report) warnings(limit int) []doc.Block {
	if limit == unlimited || len(r.Caveats) != len(r.Warnings) {
		return list(sentences(r.Warnings), limit)
	}
	type topic struct {
		kind          result.CaveatKind
		metric, phase string
	}
	var texts []string
	said := map[topic]int{}
	others := map[int][]string{}
	for i, c := range r.Caveats {
		key := topic{c.Kind, c.Metric, c.Phase}
		if at, seen := said[key]; seen && c.Side != "" && c.Round == 0 && c.Kind != result.CaveatImportNote {
			others[at] = append(others[at], c.Side)
			continue
		}
		said[key], texts = len(texts), append(texts, r.Warnings[i])
	}
	for at, sides := range others {
		texts[at] += " Likewise " + wording.List(sides) + "."
	}
	return list(sentences(texts), limit)
}

// unsureNotes says why verdicts are unsure, once for each reason.
func (r report) unsureNotes(metrics []result.Metric) []doc.Text {
	type row struct {
		metric result.Metric
		value  result.Value
	}
	var rows []row
	for _, m := range metrics {
		for _, v := range m.Values {
			if v.Verdict == result.Unsure && (v.Reason != "" || v.TrialsNeeded > 0) {
				rows = append(rows, row{m, v})
			}
		}
	}
	var items []doc.Text
	for _, group := range partition.By(rows, func(x row) string { return unsureReason(x.value.Reason, x.value.TrialsNeeded) }) {
		var names []doc.Text
		for _, same := range partition.By(group, func(x row) [2]string { return [2]string{x.metric.Name, x.metric.Phase} }) {
			name := doc.Name(same[0].metric.Name).Then(r.at(same[0].metric.Phase))
			if len(same) < len(r.Sides)-1 {
				var sides []doc.Text
				for _, x := range same {
					sides = append(sides, doc.Name(r.label(x.value.Side)))
				}
				name = name.Say(" (").Then(doc.Join(", ", sides...)).Say(")")
			}
			names = append(names, name)
		}
		if len(names) > 2 && len(group) == len(metrics)*(len(r.Sides)-1) {
			names = []doc.Text{doc.Say("every row")}
		}
		v := group[0].value
		items = append(items, doc.Say("Unsure of ").Then(doc.Join(", ", names...)).Say(": "+unsureReason(v.Reason, v.TrialsNeeded)+"."))
	}
	return items
}
