package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r sweepReport) sizing() doc.Block {
	s := r.Sizing
	if s == nil {
		return nil
	}
	t := newTable(doc.Column{Title: doc.Say("Objects"), Numeric: true, Ditto: true}, words("Basis"), words("Side"))
	var sources []doc.Text
	notes := []string{"The figures are for this workload, its objects' size and this machine."}
	for _, need := range s.Needs {
		title, source := needWords(need)
		t.Columns, sources = append(t.Columns, numbers(title)), append(sources, source)
	}
	for i, target := range s.Targets {
		for side, name := range r.Sides {
			row := make([]doc.Text, 3)
			if side == 0 {
				row[0], row[1] = amountText(new(float64(target.Objects)), ""), targetWords(s, target)
			}
			if r.violates(side) {
				row[2] = doc.Name(name).Below(doc.Styled(doc.Bad, "violations"))
			} else if len(r.Sides) > 1 {
				row[2] = doc.Name(name)
			}
			for _, need := range s.Needs {
				e := need.Estimates[side][i]
				text := amountText(e.Value, need.Unit)
				if e.Interval != nil {
					notes = lists.AppendNew(notes, "A range is a 95% interval. It allows for a steady bend, but not for a limit or a step beyond what was measured.")
				}
				if none, ok := noEstimates[e.Basis]; ok {
					text, notes = doc.Say(none.name), lists.AppendNew(notes, wording.Capitalized(none.name)+": "+none.remedy)
				}
				row = append(row, text.Below(intervalText(e.Interval, need.Unit)))
			}
			t.Add(row...)
		}
	}
	objects := func(n int) string { return quantity.Tabular.Format(float64(n), "") }
	return doc.Blocks{
		doc.Say("Memory and CPU by the number of ").Then(names(s.Counted)).
			Say(fmt.Sprintf(" objects, measured from %s to %s. ", objects(slices.Min(s.Measured)), objects(slices.Max(s.Measured)))).Then(doc.Join(" ", sources...)),
		t,
		note(strings.Join(notes, " ")),
	}
}

// needWords gives a column's title, and a sentence on where its figures were read.
func needWords(need result.Need) (title string, source doc.Text) {
	phases := names(need.Phases)
	switch need.Kind {
	case result.NeedLiveHeap:
		return "Live heap", doc.Say("The heap is read after the phase ").Then(phases).Say(".")
	case result.NeedPeakRSS:
		return "Peak RSS", doc.Say("Peak RSS, which a memory limit must cover, is the highest of any phase.")
	case result.NeedCPUToCreate:
		return "CPU to create", doc.Say("The objects are created in ").Then(phases).Say(".")
	case result.NeedCPUAtRest:
		return "Millicores at rest", doc.Say("CPU at rest misses work that comes less often than ").Then(phases).Say(" lasts.")
	}
	return string(need.Kind), nil
}

func targetWords(s *result.Sizing, target result.SizingTarget) doc.Text {
	switch {
	case target.Extrapolated:
		return doc.Styled(doc.Strong, "extrapolated")
	case slices.Contains(s.Measured, target.Objects):
		return doc.Say("measured")
	}
	return doc.Say("interpolated")
}

// noEstimates has the bases that give no figure.
var noEstimates = map[result.EstimateBasis]struct{ name, remedy string }{
	result.EstimateUncertain:    {"uncertain", "the range passes twice the line's value; larger values and more trials narrow it."},
	result.EstimateCurved:       {"no line fits", "the cost bends or is noisy; measure the number that you need."},
	result.EstimateTooFewPoints: {"too few points", "an estimate needs four."},
	result.EstimateTooFar:       {"too far", "over ten times what was measured."},
}
