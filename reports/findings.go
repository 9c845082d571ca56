package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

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

func (r report) opening() doc.Block {
	return doc.Paragraph(doc.Say(strings.Join(r.Opening, " ")))
}

// violations has a line for each side, phase and kind. It claims none were found only if they were looked for.
func (r report) violations(limit int) []doc.Block {
	switch {
	case len(r.Violations) > 0:
	case r.folder.Run.Imported || slices.Max(r.Trials) == 0:
		return nil
	case r.folder.Run.Workload.Unchecked:
		return []doc.Block{doc.Paragraph(doc.Say("Not checked: the workload has no rule."))}
	case slices.Min(r.Trials) == 0:
		return []doc.Block{doc.Paragraph(doc.Say("None on the sides that have a valid trial."))}
	default:
		return []doc.Block{doc.Paragraph(doc.Say("None."))}
	}
	groups := groupBy(r.Violations, func(v result.Violation) [3]string { return [3]string{v.Side, v.Phase, v.Kind} })
	var fresh, known []doc.Text
	for _, group := range groups {
		v := group[0]
		isNew := slices.ContainsFunc(r.NewViolations, func(n result.NewViolation) bool {
			return n.Side == v.Side && n.Phase == v.Phase && n.Kind == v.Kind
		})
		if isNew {
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(r.violationGroup(group)))
		} else {
			known = append(known, r.violationGroup(group))
		}
	}
	return list(append(fresh, known...), limit)
}

func (r report) violationGroup(group []result.Violation) doc.Text {
	v := group[0]
	trials := groupBy(group, func(v result.Violation) int { return v.Trial })
	least, most := len(group), 0
	for _, trial := range trials {
		least, most = min(least, len(trial)), max(most, len(trial))
	}
	count := fmt.Sprint(most)
	if least < most {
		count = fmt.Sprintf("%d to %d", least, most)
	}
	total := len(trials)
	if side := slices.Index(r.Sides, v.Side); side >= 0 {
		total = max(total, r.Trials[side])
	}
	text := doc.Name(r.label(v.Side)).Say(" at ").Name(v.Phase).
		Say(fmt.Sprintf(": %s %s in %d of %s, such as ", count, v.Kind, len(trials), quantity.Count(total, "trial"))).Name(v.Object)
	if v.Expected != "" {
		text = text.Say(" (expected: " + v.Expected + ")")
	}
	return text
}

func (r report) violationTable() doc.Table {
	t := doc.Table{Columns: []doc.Column{words("Side"), words("Phase"), words("Kind"), words("Object"), words("Expected"), words("Trials")}}
	for _, group := range groupBy(r.Violations, func(v result.Violation) result.Violation { v.Trial = 0; return v }) {
		var trials []string
		for _, v := range group {
			trials = append(trials, fmt.Sprint(v.Trial))
		}
		v := group[0]
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(r.label(v.Side)), doc.Name(v.Phase), doc.Say(v.Kind), doc.Name(v.Object), doc.Say(v.Expected), doc.Say(strings.Join(trials, ", ")),
		})
	}
	return t
}

func (r report) warnings(limit int) []doc.Block {
	items := make([]doc.Text, len(r.Warnings))
	for i, warning := range r.Warnings {
		items[i] = doc.Say(warning)
	}
	return list(items, limit)
}

// finding is a difference or a leak, with where it comes from.
type finding struct {
	text  doc.Text
	unit  result.Unit
	cause *result.Cause
}

func (r report) leaks() []finding {
	var findings []finding
	for _, leak := range r.Leaks {
		text := doc.Name(r.label(leak.Side)).Say(" leaks ").Name(leak.Metric).Say(fmt.Sprintf(": %s did not return, or %s an operation.",
			quantity.Signed(leak.Growth, leak.Unit), quantity.Format(leak.PerOperation, leak.Unit)))
		if leak.Offset != 0 {
			text = text.Say(" That is apart from a constant " + quantity.Signed(leak.Offset, leak.Unit) + " against the reference.")
		}
		findings = append(findings, finding{text, leak.Unit, leak.Cause})
	}
	return findings
}

// causes returns the differences that the summary explains, the significant ones first.
func (r report) causes(metrics []result.Metric) []finding {
	var sure, unsure []finding
	for _, m := range metrics {
		for side, v := range m.Values {
			if v.Cause == nil {
				continue
			}
			text := doc.Name(m.Name).Then(r.at(m.Phase))
			if len(r.Sides) > 2 {
				text = text.Say(" on ").Name(r.labels[side])
			}
			text = doc.Join(": ", text, changeText(m, v))
			if significant(v) {
				sure = append(sure, finding{doc.Join(", ", text, verdictText(v)), m.Unit, v.Cause})
			} else {
				unsure = append(unsure, finding{text, m.Unit, v.Cause})
			}
		}
	}
	return append(sure, unsure...)
}

// at names a phase after a metric. Imported profiles have only one, which is not worth naming.
func (r report) at(phase string) doc.Text {
	switch {
	case r.folder.Run.Imported:
		return nil
	case phase == result.AllPhases:
		return doc.Say(" over all phases")
	default:
		return doc.Say(" at ").Name(phase)
	}
}

// explain lists up to limit findings, each with up to perKind of each kind of contributor.
func explain(findings []finding, limit, perKind int) []doc.Block {
	var blocks []doc.Block
	commands := false
	for _, f := range first(findings, limit) {
		blocks = append(blocks, doc.Paragraph(f.text))
		if f.cause == nil {
			continue
		}
		var kinds doc.List
		for _, group := range groupBy(f.cause.Contributors, func(c result.Contributor) string { return c.By }) {
			var parts []doc.Text
			for _, c := range first(group, perKind) {
				parts = append(parts, doc.Name(c.Name).Say(" "+quantity.Signed(c.Change, f.unit)))
			}
			kinds = append(kinds, doc.Say("by "+group[0].By+": ").Then(doc.Join(", ", parts...)))
		}
		blocks = append(blocks, kinds)
		if f.cause.Command != "" {
			blocks, commands = append(blocks, doc.Command(f.cause.Command)), true
		}
	}
	if commands {
		blocks = append(blocks, note("Run the commands from inside the result folder."))
	}
	if len(findings) > limit {
		blocks = append(blocks, moreNote(len(findings)-limit))
	}
	return blocks
}

// doubts says why verdicts are unsure, once for each reason.
func (r report) doubts(metrics []result.Metric) []doc.Text {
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
	for _, group := range groupBy(rows, func(x row) string { return doubt(x.value.Reason, x.value.TrialsNeeded) }) {
		var names []doc.Text
		for _, same := range groupBy(group, func(x row) [2]string { return [2]string{x.metric.Name, x.metric.Phase} }) {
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
		items = append(items, doc.Say("Unsure of ").Then(doc.Join(", ", names...)).Say(": "+doubt(v.Reason, v.TrialsNeeded)+"."))
	}
	return items
}
