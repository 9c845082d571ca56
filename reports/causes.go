package reports

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const causesTitle = "Where the differences come from"

// explanation is a difference or a leak, with where it comes from.
type explanation struct {
	text  doc.Text
	unit  result.Unit
	cause *result.Cause
	// anchor is where the links to a difference lead, and change orders it.
	anchor doc.Block
	change result.Change
}

// mainCauses explains the leaks, and the rows that are headlines or fail the gate.
func (r report) mainCauses() []explanation {
	leaks := lists.Map(r.Leaks, func(leak result.Leak) explanation {
		text := doc.Name(r.label(leak.Side)).Say(" leaks ").Name(leak.Metric).Say(fmt.Sprintf(": %s did not return, or %s an operation.",
			quantity.Tabular.Signed(leak.Growth, leak.Unit), quantity.Tabular.Format(leak.PerOperation, leak.Unit)))
		if leak.Offset != 0 {
			text = text.Say(" That is apart from a constant " + quantity.Tabular.Signed(leak.Offset, leak.Unit) + " against the reference.")
		}
		return explanation{text: text, unit: leak.Unit, cause: leak.Cause}
	})
	return append(leaks, r.causes(lists.Filter(r.Metrics, r.isMain))...)
}

func (r report) isMain(m result.Metric) bool {
	return m.Headline || slices.ContainsFunc(r.others(), func(side int) bool { return r.failsGate(m, side) })
}

// explains leaves out the causes of what may be noise, unless no verdict can say.
func (r report) explains(m result.Metric, side int) bool {
	v := m.Values[side]
	return v.Cause != nil && v.Change != nil &&
		(wording.Significant(v) || r.failsGate(m, side) || min(r.Trials[0], r.Trials[side]) == 1 || wording.Unproven(m, side))
}

func causeAnchor(row result.Row, side int) doc.Anchor {
	return doc.Anchor(fmt.Sprintf("cause-%s:%s:%d", url.QueryEscape(row.Metric), url.QueryEscape(row.Phase), side))
}

// causes returns the differences that the summary explains, regressions first.
func (r report) causes(metrics []result.Metric) []explanation {
	var all []explanation
	for _, m := range metrics {
		for side, v := range m.Values {
			if !r.explains(m, side) {
				continue
			}
			text := doc.Name(m.Name).Then(r.at(m.Phase))
			if len(r.Sides) > 2 {
				text = text.Say(" on ").Name(r.labels[side])
			}
			text = doc.Join(", ", text.Say(": ").Then(changeText(m, v)), r.verdictText(v))
			if len(v.Phases) > 0 && !slices.Equal(v.Phases, []string{m.Phase}) {
				text = text.Say(". It arose at ").Then(names(v.Phases))
				if m.Phase != result.AllPhases && !strings.HasSuffix(m.Name, "/peak") {
					text = text.Say(", and is split there")
				}
			}
			all = append(all, explanation{text, m.Unit, v.Cause, causeAnchor(result.Row{Metric: m.Name, Phase: m.Phase}, side), *v.Change})
		}
	}
	slices.SortStableFunc(all, func(a, b explanation) int { return cmp.Compare(severity(b.change), severity(a.change)) })
	return all
}

// severity puts what got worse first, then what got better, and within each the largest change.
func severity(c result.Change) float64 {
	if c.Estimate > 0 {
		return wording.Size(&c) + 2
	}
	return wording.Size(&c)
}

// explain lists up to limit explanations, each with its contributors and its command. A limited list is brief.
func explain(all []explanation, limit int) doc.Block {
	var blocks doc.Blocks
	var where doc.Text
	for _, e := range lists.First(all, limit) {
		blocks = append(blocks, e.anchor, e.text)
		if e.cause == nil {
			continue
		}
		kinds := lists.GroupBy(e.cause.Contributors, func(c result.Contributor) string { return c.By })
		items := lists.Map(kinds, func(kind []result.Contributor) doc.Text { return contributors(kind, e.unit, limit != unlimited) })
		blocks = append(blocks, doc.List(items), doc.Command(e.cause.Command))
		if e.cause.Command != "" {
			where = note("Run the commands from inside the result folder.")
		}
	}
	return append(blocks, where, moreNote(len(all)-limit))
}

// contributors names those of one kind. In brief, it drops the import paths of functions, and keeps the largest few in
// either direction, so that a rise is not hidden by the falls around it.
func contributors(kind []result.Contributor, unit result.Unit, brief bool) doc.Text {
	if brief {
		slices.SortStableFunc(kind, func(a, b result.Contributor) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) })
		kind = lists.First(kind, shortContributors)
	}
	var parts []doc.Text
	for _, c := range kind {
		if brief && (c.By == "function" || c.By == "caller") {
			c.Name = path.Base(c.Name)
		}
		text := doc.Name(c.Name)
		if c.Line != "" {
			text = text.Say(" " + wording.At(c) + " ").Name(c.Line)
		}
		text = text.Say(" " + quantity.Tabular.Signed(c.Change, unit))
		if c.Objects != 0 {
			text = text.Say(" in " + quantity.Tabular.Signed(float64(c.Objects), "") + " objects")
		}
		parts = append(parts, text)
	}
	return doc.Say("by " + kind[0].By + ": ").Then(doc.Join(", ", parts...))
}
