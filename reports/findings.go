package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// findings lists the new ones, then the fixed ones, then the other faults, and advice last. A limited list leaves out what
// the workload did not use.
func (r report) findings(limit int) doc.Block {
	var fresh, fixed, known []doc.Text
	for _, group := range alike(wording.WorstFirst(r.Findings)) {
		f := group[0]
		text := doc.Name(r.label(f.Side)).Say(", " + string(f.Kind) + ": ").Then(doc.Join(" ", evidence(group)...))
		switch {
		case f.New:
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(text).Say(" "+f.Remedy))
		case len(f.MendedBy) > 0:
			fixed = append(fixed, doc.Styled(doc.Good, "Fixed").Say(" by ").Then(names(lists.Map(f.MendedBy, r.label))).Say(". On ").Then(text))
		case limit == unlimited || f.Unused == nil:
			known = append(known, text.Say(" "+f.Remedy))
		}
	}
	return section("Findings", list(slices.Concat(fresh, fixed, known), limit))
}

// alike gathers the findings that can share one remedy.
func alike(findings []result.SideFinding) [][]result.SideFinding {
	type key struct {
		side, remedy, fixedBy string
		kind                  result.FindingKind
		isNew                 bool
	}
	return lists.GroupBy(findings, func(f result.SideFinding) key { return key{f.Side, f.Remedy, wording.List(f.MendedBy), f.Kind, f.New} })
}

func evidence(group []result.SideFinding) doc.List {
	return lists.Map(group, func(f result.SideFinding) doc.Text { return doc.Say(f.Evidence) })
}

// violations has a line for each side, phase and kind. It claims none were found only if they were looked for.
func (r report) violations(limit int) doc.Block {
	switch {
	case len(r.Violations) > 0:
	case r.run.Imported || slices.Max(r.Trials) == 0:
		return nil
	case !r.run.Checked():
		return doc.Say("Not checked: the workload has no rule.")
	case slices.Min(r.Trials) == 0:
		return doc.Say("None on the sides that have a valid trial.")
	default:
		return doc.Say("None.")
	}
	var fresh, known []doc.Text
	for _, group := range lists.GroupBy(r.Violations, func(v result.Violation) [4]string { return [4]string{v.Side, v.Phase, v.Kind, v.Learned} }) {
		if slices.ContainsFunc(r.NewViolations, func(n result.NewViolation) bool { return wording.Covers(n, group[0]) }) {
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(r.violationGroup(group)))
		} else {
			known = append(known, r.violationGroup(group))
		}
	}
	return list(append(fresh, known...), limit)
}

func (r report) violationGroup(group []result.Violation) doc.Text {
	v := group[0]
	counts := lists.Map(lists.GroupBy(group, func(v result.Violation) int { return v.Trial }), func(trial []result.Violation) int { return len(trial) })
	what := fmt.Sprintf("%d %s", slices.Max(counts), v.Kind)
	if least := slices.Min(counts); least < slices.Max(counts) {
		what = fmt.Sprintf("%d to %s", least, what)
	}
	total := len(counts)
	if side := slices.Index(r.Sides, v.Side); side >= 0 {
		total = max(total, r.Trials[side])
	}
	if total > 1 {
		what += fmt.Sprintf(" in %d of %d trials", len(counts), total)
	}
	return doc.Name(r.label(v.Side)).Say(" at ").Name(v.Phase).Say(": " + what + ", such as ").Name(v.Object).Say(wording.Expected(v))
}

func (r report) violationTable() doc.Table {
	t := newTable(words("Side"), words("Phase"), words("Kind"), words("Object"), words("Expected"), words("Trials"))
	for _, group := range lists.GroupBy(r.Violations, func(v result.Violation) result.Violation { v.Trial = 0; return v }) {
		v, trials := group[0], lists.Map(group, func(v result.Violation) doc.Text { return number(v.Trial) })
		t.Add(doc.Name(r.label(v.Side)), doc.Name(v.Phase), doc.Say(v.Kind), doc.Name(v.Object), doc.Say(v.Expected), doc.Join(", ", trials...))
	}
	return t
}

// warnings has one sentence for what several sides share.
func (r report) warnings(limit int) doc.Block {
	if len(r.Caveats) != len(r.Warnings) {
		return section("Warnings", list(sentences(r.Warnings), limit))
	}
	var texts []string
	said := map[[3]string]int{}
	others := map[int][]string{}
	for i, c := range r.Caveats {
		topic := [3]string{string(c.Kind), c.Metric, c.Phase}
		if at, seen := said[topic]; seen && c.Side != "" && c.Round == 0 && c.Kind != result.CaveatImportNote {
			others[at] = append(others[at], c.Side)
			continue
		}
		said[topic], texts = len(texts), append(texts, r.Warnings[i])
	}
	for at, sides := range others {
		texts[at] += " Likewise " + wording.List(sides) + "."
	}
	return section("Warnings", list(sentences(texts), limit))
}
