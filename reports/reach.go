package reports

import (
	"cmp"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const unreachedTitle = "The largest parts that did not run"

// reach has the changed code with what ran of it, and the largest parts of the whole that did not.
func (r report) reach() doc.Block {
	if r.Reach == nil {
		return doc.Say(wording.Reach(r.Summary))
	}
	return doc.Blocks{
		doc.Say(wording.Reach(r.Summary) + " ").Name("go tool cover").Say(" opens ").Name(result.ProfileFile).Say("."),
		r.changedCode(),
		folded(unreachedTitle, r.unreached(unlimited)),
	}
}

func (r report) changedCode() (files doc.Blocks) {
	if r.Reach.Changed == nil {
		return nil
	}
	for _, lines := range lists.GroupBy(r.Reach.Changed.Lines, func(l result.ChangedLine) string { return l.File }) {
		t := newTable(numbers("Line"), words("Change"), words("Ran"), doc.Column{Title: doc.Name(lines[0].File)})
		for _, l := range lines {
			change, ran := doc.Say("added"), doc.Styled(doc.Bad, "no")
			if l.Removed {
				change = note("removed")
			}
			if l.Ran {
				ran = doc.Styled(doc.Good, "yes")
			}
			t.Add(number(l.Line), change, ran, doc.Name(l.Text))
		}
		files = append(files, t)
	}
	if len(files) > 0 {
		files = append(files, note("Each row is a statement's first line. One that was removed has the base's line number, and ran on the base."))
	}
	return files
}

func (r report) unreached(limit int) doc.List {
	return lists.Map(lists.First(cmp.Or(r.Reach, &result.Reach{}).Unreached, limit), func(u result.Unreached) doc.Text {
		return doc.Name(u.Function).Say(": " + count(u.Statements, "statement") + ", from ").Name(u.Place)
	})
}

// missedLines lists all the changed lines that did not run, of which the opening names a few.
func (r report) missedLines() doc.Text {
	if r.Reach == nil || r.Reach.Changed == nil {
		return nil
	}
	return names(r.Reach.Changed.Missed)
}

// caseFindings gives each with the workload that repeats it.
func (r report) caseFindings() doc.List {
	return lists.Map(r.CaseFindings(), func(f result.CaseFinding) doc.Text {
		text := quoted(wording.Case(f, r.Sides, r.Upgrade))
		if f.Workload == "" {
			return text
		}
		return text.Say(" See ").Name(f.Workload).Say(".")
	})
}

// quoted shows what a sentence has in backquotes as code.
func quoted(sentence string) (text doc.Text) {
	for i, part := range strings.Split(sentence, "`") {
		text = text.Styled([]doc.Style{doc.Plain, doc.Code}[i%2], part)
	}
	return text
}
