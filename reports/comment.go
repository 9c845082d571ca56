package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// CommentFile is the name, among [Files], of the short Markdown report for a pull request.
const CommentFile = "comment.md"

// comment links to no file, because it is read where the result folder is not.
func (r report) comment() []doc.Block {
	headlines := r.headlines()
	var sides []doc.Text
	for i, side := range r.folder.Run.Sides {
		text := r.sideText(i)
		if side.Revision != "" {
			text = text.Say(" at ").Name(abbreviated(side.Revision))
		}
		sides = append(sides, text)
	}
	regressions := r.gated()
	if len(regressions) == 0 {
		regressions = headlines
	}
	explained := slices.DeleteFunc(r.causes(regressions), func(f finding) bool { return f.value.Verdict == result.Better })
	slices.SortStableFunc(explained, worstFirst)

	var details []doc.Block
	if len(r.Warnings) > 0 {
		details = []doc.Block{doc.Details{Summary: "Warnings", Blocks: r.warnings(shortWarnings)}}
	}
	if len(r.Violations) > 0 {
		details = append(section(doc.Say("Violations"), r.violations(shortViolations)...), details...)
	}
	return slices.Concat(
		section(doc.Say("reconbench"), r.gate(shortViolations)...),
		[]doc.Block{r.opening(), doc.Paragraph(doc.Join(": ", r.runTitle(), doc.Join(", ", sides...)))},
		r.findings(shortViolations),
		r.behaviour(shortViolations),
		r.shortTable("Headlines", headlines),
		section(doc.Say("Leaks"), explain(topContributors(r.leaks()), shortFindings)...),
		section(doc.Say("Where the differences come from"), explain(topContributors(explained), shortFindings)...),
		details,
	)
}

// abbreviated shortens the commit that a revision starts with.
func abbreviated(revision string) string {
	const short, full = 10, 40
	if len(revision) < full {
		return revision
	}
	return revision[:short] + revision[full:]
}
