package reports

import (
	"fmt"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
	"github.com/reconbench/reconbench/reports/internal/quantity"
)

// finding is a difference or a leak, with where it comes from.
type finding struct {
	text  doc.Text
	unit  result.Unit
	cause *result.Cause
	// value is the side that differs. A leak has none.
	value result.Value
}

func (r report) leaks() []finding {
	var findings []finding
	for _, leak := range r.Leaks {
		text := doc.Name(r.label(leak.Side)).Say(" leaks ").Name(leak.Metric).Say(fmt.Sprintf(": %s did not return, or %s an operation.",
			quantity.Signed(leak.Growth, leak.Unit), quantity.Format(leak.PerOperation, leak.Unit)))
		if leak.Offset != 0 {
			text = text.Say(" That is apart from a constant " + quantity.Signed(leak.Offset, leak.Unit) + " against the reference.")
		}
		findings = append(findings, finding{text: text, unit: leak.Unit, cause: leak.Cause})
	}
	return findings
}

// causes returns the differences that the summary explains.
func (r report) causes(metrics []result.Metric) []finding {
	var findings []finding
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
				text = doc.Join(", ", text, verdictText(v))
			}
			findings = append(findings, finding{text, m.Unit, v.Cause, v})
		}
	}
	return findings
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
