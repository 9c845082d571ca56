package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// violations has a line for each side, phase and kind. It claims none were found only if they were looked for.
func (r report) violations(limit int) []doc.Block {
	switch {
	case len(r.Violations) > 0:
	case r.folder.Run.Imported || slices.Max(r.Trials) == 0:
		return nil
	case !r.folder.Run.Checked():
		return []doc.Block{doc.Paragraph(doc.Say("Not checked: the workload has no rule."))}
	case slices.Min(r.Trials) == 0:
		return []doc.Block{doc.Paragraph(doc.Say("None on the sides that have a valid trial."))}
	default:
		return []doc.Block{doc.Paragraph(doc.Say("None."))}
	}
	groups := partition.By(r.Violations, func(v result.Violation) [4]string { return [4]string{v.Side, v.Phase, v.Kind, v.Learned} })
	var fresh, known []doc.Text
	for _, group := range groups {
		v := group[0]
		isNew := slices.ContainsFunc(r.NewViolations, func(n result.NewViolation) bool {
			return n.Side == v.Side && n.Phase == v.Phase && n.Kind == v.Kind && n.Learned == v.Learned
		})
		if isNew {
			fresh = append(fresh, doc.Styled(doc.Bad, "New").Say(" on ").Then(r.violationGroup(group)))
		} else {
			known = append(known, r.violationGroup(group))
		}
	}
	return list(append(fresh, known...), limit)
}

func (r report) violationGroup(group []result.Violation) doc.Text {
	v := group[0]
	trials := partition.By(group, func(v result.Violation) int { return v.Trial })
	least, most := len(group), 0
	for _, trial := range trials {
		least, most = min(least, len(trial)), max(most, len(trial))
	}
	count := fmt.Sprint(most)
	if least < most {
		count = fmt.Sprintf("%d to %d", least, most)
	}
	total := len(trials)
	if side := slices.Index(r.Sides, v.Side); side >= 0 {
		total = max(total, r.Trials[side])
	}
	what := count + " " + v.Kind
	if total > 1 {
		what += fmt.Sprintf(" in %d of %d trials", len(trials), total)
	}
	text := doc.Name(r.label(v.Side)).Say(" at ").Name(v.Phase).Say(": " + what + ", such as ").Name(v.Object)
	if v.Expected != "" {
		text = text.Say(" (expected: " + v.Expected + ")")
	}
	return text
}

func (r report) violationTable() doc.Table {
	t := doc.Table{Columns: []doc.Column{words("Side"), words("Phase"), words("Kind"), words("Object"), words("Expected"), words("Trials")}}
	for _, group := range partition.By(r.Violations, func(v result.Violation) result.Violation { v.Trial = 0; return v }) {
		var trials []string
		for _, v := range group {
			trials = append(trials, fmt.Sprint(v.Trial))
		}
		v := group[0]
		t.Rows = append(t.Rows, []doc.Text{
			doc.Name(r.label(v.Side)), doc.Name(v.Phase), doc.Say(v.Kind), doc.Name(v.Object), doc.Say(v.Expected), doc.Say(strings.Join(trials, ", ")),
		})
	}
	return t
}
