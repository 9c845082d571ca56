package reports

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// CommentFile is the name, among [Files], of the short Markdown report for a pull request.
const CommentFile = "comment.md"

// commentBytes leaves room, under GitHub's 65,536 characters, for what a workflow adds.
const commentBytes = 60_000

// comment shows the digest, and folds the rest away. It links to no file, because it is read where the result folder is not.
func (r report) comment() string {
	const violations, warnings, causes = 6, 10, 8
	headlines := r.headlines()
	overBudget := slices.DeleteFunc(r.gateRows(), func(row result.GateRow) bool { return row.Status == result.WithinBudget })
	parts := [][]doc.Block{
		r.ownOpening(),
		{r.subtitle()},
		section(doc.Say("In full"), r.wholeDigest()...),
		r.shortTable("Headlines", headlines, r.headlineNotes(headlines, shortUnsureNotes)...),
		section(doc.Say("Budgets"), r.budgets(overBudget)...),
		section(doc.Say(causesTitle), explain(topContributors(r.mainCauses()), causes)...),
		r.findings(violations),
		section(doc.Say("Violations"), r.violations(violations)...),
		section(doc.Say("Warnings"), r.warnings(warnings)...),
	}
	visible := section(doc.Say("reconbench"), r.opening("below")...)
	room := commentBytes - len(doc.Markdown(visible))
	var details []doc.Block
	complete := true
	for _, part := range parts {
		if size := len(doc.Markdown(part)) + 1; size <= room {
			details, room = append(details, part...), room-size
		} else {
			complete = false
		}
	}
	if !complete {
		details = append(details, note("What did not fit a comment is in report.md."))
	}
	return doc.Markdown(slices.Concat(visible, folded("Every headline figure, causes, findings and warnings", details)))
}
