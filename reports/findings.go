package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// findings lists the new ones, then the mended ones, then the others. A short comparison only names the advice that
// sets no side apart.
func (r report) findings(limit int) []doc.Block {
	var fresh, mended, known []doc.Text
	var folded []string
	for _, group := range alike(r.Findings) {
		f := group[0]
		text := doc.Name(r.label(f.Side)).Say(", " + string(f.Kind) + ": ").Then(evidence(group))
		switch {
		case f.New:
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(text).Say(" "+f.Remedy))
		case len(f.MendedBy) > 0:
			var sides []doc.Text
			for _, side := range f.MendedBy {
				sides = append(sides, doc.Name(r.label(side)))
			}
			mended = append(mended, doc.Styled(doc.Good, "Mended").Say(" by ").Then(doc.Join(", ", sides...)).Say(". On ").Then(text))
		case limit == unlimited || !f.Advisory || len(r.Sides) == 1 && f.Unused == nil:
			known = append(known, text.Say(" "+f.Remedy))
		case f.Unused == nil && !slices.Contains(folded, string(f.Kind)):
			folded = append(folded, string(f.Kind))
		}
	}
	blocks := list(slices.Concat(fresh, mended, known), limit)
	if len(folded) > 0 {
		blocks = append(blocks, note("Not new, and listed in report.md: "+wording.List(folded)+"."))
	}
	return section(doc.Say("Findings"), blocks...)
}

// alike gathers the findings that can share one remedy.
func alike(findings []result.SideFinding) [][]result.SideFinding {
	type key struct {
		side, remedy, mendedBy string
		kind                   result.FindingKind
		isNew                  bool
	}
	return partition.By(findings, func(f result.SideFinding) key { return key{f.Side, f.Remedy, wording.List(f.MendedBy), f.Kind, f.New} })
}

func evidence(group []result.SideFinding) doc.Text {
	var sentences []doc.Text
	for _, f := range group {
		sentences = append(sentences, doc.Say(f.Evidence))
	}
	return doc.Join(" ", sentences...)
}
