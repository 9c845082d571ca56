package reports

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// finding is a difference or a leak, with where it comes from.
type finding struct {
	text  doc.Text
	unit  result.Unit
	cause *result.Cause
	// value is the side that differs, and anchor is where its links lead. A leak has neither.
	value  result.Value
	anchor doc.Anchor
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

// mainCauses explains the leaks, and the rows that are headlines or fail the gate.
func (r report) mainCauses() []finding { return append(r.leaks(), r.causes(r.metrics(r.isMain))...) }

func (r report) isMain(m result.Metric) bool {
	return m.Headline || slices.ContainsFunc(r.others(), func(side int) bool { return r.failsGate(m, side) })
}

func (r report) failsGate(m result.Metric, side int) bool {
	return r.Gate != nil && slices.ContainsFunc(r.Gate.Rows, func(row result.GateRow) bool {
		return (row.Status.Fails() || row.Status == result.Undecided) && row.Metric == m.Name && row.Phase == m.Phase && row.Side == r.Sides[side]
	})
}

// explains leaves out the causes of what may be noise, unless no verdict can say.
func (r report) explains(m result.Metric, side int) bool {
	return wording.Significant(m.Values[side]) || r.failsGate(m, side) || min(r.Trials[0], r.Trials[side]) == 1 || wording.Unproven(m, side)
}

func causeAnchor(row result.Row, side int) doc.Anchor {
	return doc.Anchor(fmt.Sprintf("cause-%s:%s:%d", url.QueryEscape(row.Metric), url.QueryEscape(row.Phase), side))
}

// causes returns the differences that the summary explains, regressions first.
func (r report) causes(metrics []result.Metric) []finding {
	var findings []finding
	for _, m := range metrics {
		for side, v := range m.Values {
			if v.Cause == nil || !r.explains(m, side) {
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
			if len(v.Phases) > 0 && !slices.Equal(v.Phases, []string{m.Phase}) {
				text = text.Say(". It arose at ").Then(names(v.Phases))
				if m.Phase != result.AllPhases && m.Name != "rss/peak" {
					text = text.Say(", and is split there")
				}
			}
			findings = append(findings, finding{text, m.Unit, v.Cause, v, causeAnchor(result.Row{Metric: m.Name, Phase: m.Phase}, side)})
		}
	}
	slices.SortStableFunc(findings, worstFirst)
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
		if f.anchor != "" {
			blocks = append(blocks, f.anchor)
		}
		blocks = append(blocks, doc.Paragraph(f.text))
		if f.cause == nil {
			continue
		}
		var kinds doc.List
		for _, group := range partition.By(f.cause.Contributors, func(c result.Contributor) string { return c.By }) {
			var parts []doc.Text
			for _, c := range group {
				name := doc.Name(c.Name)
				if c.Line != "" {
					name = name.Say(" " + wording.At(c) + " ").Name(c.Line)
				}
				name = name.Say(" " + quantity.Tabular.Signed(c.Change, f.unit))
				if c.Objects != 0 {
					name = name.Say(" in " + quantity.Tabular.Signed(float64(c.Objects), "") + " objects")
				}
				parts = append(parts, name)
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
		if f.value.Change != nil && f.value.Change.Estimate > 0 {
			return 1
		}
		return 0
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
		for _, group := range partition.By(f.cause.Contributors, func(c result.Contributor) string { return c.By }) {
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

func names(all []string) doc.Text {
	texts := make([]doc.Text, len(all))
	for i, name := range all {
		texts[i] = doc.Name(name)
	}
	return doc.Join(", ", texts...)
}
