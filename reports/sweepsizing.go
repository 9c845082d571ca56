package reports

import (
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r sweepReport) sizing() []doc.Block {
	s := r.Sizing
	if s == nil {
		return nil
	}
	t := doc.Table{Columns: []doc.Column{{Title: doc.Say("Objects"), Numeric: true, Ditto: true}, words("Basis"), words("Side")}}
	var sources []doc.Text
	var bases []result.EstimateBasis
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
				row, bases = append(row, estimateText(e, need.Unit)), append(bases, e.Basis)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	count := func(n int) string { return quantity.Tabular.Format(float64(n), "") }
	return []doc.Block{
		doc.Paragraph(doc.Say("Memory and CPU by the number of ").Then(nameList(s.Counted)).
			Say(fmt.Sprintf(" objects, measured from %s to %s. ", count(slices.Min(s.Measured)), count(slices.Max(s.Measured)))).Then(doc.Join(" ", sources...))),
		t,
		note(sizingNote(bases)),
	}
}

func nameList(list []string) doc.Text {
	var names []doc.Text
	for _, name := range list {
		names = append(names, doc.Name(name))
	}
	return doc.Join(", ", names...)
}

// needWords gives a column's title, and a sentence on where its figures were read.
func needWords(need result.Need) (title string, source doc.Text) {
	phases := nameList(need.Phases)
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

func estimateText(e result.Estimate, unit result.Unit) doc.Text {
	var interval doc.Text
	if e.Interval != nil {
		interval = doc.Say(quantity.Bounds(e.Interval, func(x float64) string { return quantity.Tabular.Format(x, unit) }))
	}
	switch e.Basis {
	case result.EstimateUncertain:
		return doc.Say("uncertain").Below(interval)
	case result.EstimateCurved:
		return doc.Say("no line fits")
	case result.EstimateTooFewPoints:
		return doc.Say("too few points")
	case result.EstimateTooFar:
		return doc.Say("too far")
	}
	return amountText(e.Value, unit).Below(interval)
}

// sizingNote explains the bases that the table has.
func sizingNote(bases []result.EstimateBasis) string {
	text := "The figures are for this workload, its objects' size and this machine."
	if slices.Contains(bases, result.EstimateFitted) || slices.Contains(bases, result.EstimateUncertain) {
		text += " A range is a 95% interval. It allows for a steady bend, but not for a limit or a step beyond what was measured."
	}
	for _, remedy := range []struct {
		basis result.EstimateBasis
		text  string
	}{
		{result.EstimateUncertain, " Uncertain: the range passes twice the line's value; larger values and more trials narrow it."},
		{result.EstimateCurved, " No line fits: the cost bends or is noisy; measure the number that you need."},
		{result.EstimateTooFewPoints, " Too few points: an estimate needs four."},
		{result.EstimateTooFar, " Too far: over ten times what was measured."},
	} {
		if slices.Contains(bases, remedy.basis) {
			text += remedy.text
		}
	}
	return text
}
