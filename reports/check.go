package reports

import (
	"cmp"
	"fmt"
	"io"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// Check writes what a run of one side shows: what is wrong with it, and how far the workload exercised it.
func Check(w io.Writer, f *result.Folder, s *result.Summary, o TerminalOptions) error {
	r, err := newReport(f, s)
	if err != nil {
		return err
	}
	if len(r.Sides) != 1 {
		return fmt.Errorf("a check is of one side, and this result has %d", len(r.Sides))
	}
	return o.write(w, r.check())
}

func (r report) check() doc.Block {
	found := lists.Filter(wording.WorstFirst(r.Findings), func(f result.SideFinding) bool { return f.Unused == nil })
	wrong := doc.Blocks(lists.Map(r.Crashes, func(c result.Crash) doc.Block { return doc.Say(wording.Crash(c)) }))
	if len(r.Violations) > 0 {
		wrong = append(wrong, r.violations(shortViolations))
	}
	blocks := doc.Blocks{r.checkVerdict(len(found)), section("Wrong", wrong, r.caseFindings())}
	for _, kind := range lists.GroupBy(found, func(f result.SideFinding) result.FindingKind { return f.Kind }) {
		var parts doc.Blocks
		for _, group := range alike(kind) {
			parts = append(parts, evidence(group), note(group[0].Remedy))
		}
		blocks = append(blocks, section(string(kind[0].Kind), parts))
	}
	return append(blocks, section("What was exercised", r.exercised()), section(unreachedTitle, r.unreached(shortUnreached)))
}

func (r report) checkVerdict(findings int) doc.Text {
	var counts []string
	add := func(n int, noun string) {
		if n > 0 {
			counts = append(counts, count(n, noun))
		}
	}
	add(len(r.Crashes), "panic")
	add(len(r.Violations), "violation")
	add(len(r.CaseFindings()), "fault")
	add(findings, "finding")
	text := doc.Name(r.Sides[0])
	switch {
	case r.Trials[0] == 0 && findings == 0:
		return text.Say(" has no valid trial, so it was not checked.")
	case len(counts) == 0 && !r.run.Checked():
		return text.Say(" has ").Styled(doc.Good, "no finding").Say(".")
	case len(counts) == 0:
		return text.Say(" has ").Styled(doc.Good, "no violation and no finding").Say(".")
	}
	return text.Say(" has ").Styled(doc.Bad, wording.List(counts)).Say(".")
}

// exercised says what the workload did, what it left out, and what could not be measured.
func (r report) exercised() doc.List {
	var totals []string
	for _, total := range [][2]string{{"operations/total", "operation"}, {"reconciles/total", "reconcile"}, {"api/writes", "write"}} {
		if m, ok := r.Metric(total[0], result.AllPhases); ok && m.Values[0].Median != nil {
			totals = append(totals, count(int(*m.Values[0].Median), total[1]))
		}
	}
	items := doc.List{r.runTitle().Say(": " + cmp.Or(wording.List(totals), "no trial ran to its end") + ".")}
	if r.Exploration != nil {
		items = append(items, doc.Say(wording.Reach(r.Summary)))
		if limit := r.Exploration.Limit; limit != "" {
			items = append(items, doc.Say("No case was tried, because "+limit+"."))
		}
	}
	for _, f := range lists.Filter(r.Findings, func(f result.SideFinding) bool { return f.Unused != nil }) {
		items = append(items, doc.Say(f.Evidence+" "+f.Remedy))
	}
	for i, c := range r.Caveats {
		switch {
		case c.Kind == result.CaveatUnchecked:
			items = append(items, doc.Say("The workload has no rule, so most wrong end states would go unseen. compare learns them from the base."))
		case c.Kind != result.CaveatCoarseHeap && i < len(r.Warnings):
			items = append(items, doc.Say(r.Warnings[i]))
		}
	}
	return items
}
