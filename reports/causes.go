package reports

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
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
			quantity.Tabular.Signed(leak.Growth, leak.Unit), quantity.Tabular.Format(leak.PerOperation, leak.Unit)))
		if leak.Offset != 0 {
			text = text.Say(" That is apart from a constant " + quantity.Tabular.Signed(leak.Offset, leak.Unit) + " against the reference.")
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
			if r.judged() {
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

// explain lists up to limit findings, each with its contributors and its command.
func explain(findings []finding, limit int) []doc.Block {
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
			for _, c := range group {
				name := doc.Name(c.Name)
				if c.Line != "" {
					name = name.Say(" at ").Name(c.Line)
				}
				parts = append(parts, name.Say(" "+quantity.Tabular.Signed(c.Change, f.unit)))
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

// worstFirst puts what got worse first, then what got better, and within each the largest change.
func worstFirst(a, b finding) int {
	rank := func(f finding) int {
		return slices.Index([]result.Verdict{result.Better, result.Worse}, f.value.Verdict)
	}
	size := func(f finding) float64 {
		if c := f.value.Change; c != nil && c.Relative != nil {
			return math.Abs(*c.Relative)
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(size(b), size(a)))
}

// topContributors keeps the largest few contributors of each kind, in either direction so that a rise is not hidden
// by the falls around it, and drops the import paths of functions.
func topContributors(findings []finding) []finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.cause == nil {
			continue
		}
		cause := &result.Cause{Command: f.cause.Command}
		for _, group := range groupBy(f.cause.Contributors, func(c result.Contributor) string { return c.By }) {
			slices.SortStableFunc(group, func(a, b result.Contributor) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) })
			for _, c := range first(group, shortContributors) {
				if c.By == "function" || c.By == "caller" {
					c.Name = path.Base(c.Name)
				}
				cause.Contributors = append(cause.Contributors, c)
			}
		}
		findings[i].cause = cause
	}
	return findings
}
