package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Waterfall has a row for each side and a column for each metric, headed by its name. A cell shows the step from the
// row above, and a last row shows all steps together.
type Waterfall struct {
	Metrics []result.Metric
	// FromFirst has every step start at the first side, and so needs no last row.
	FromFirst bool
}

// A step that is not significant is unproven if the trials do not contradict it, and otherwise noise.
const (
	unproven result.Verdict = "unproven"
	noise    result.Verdict = "noise"
)

// step leads from one side to another. Only one with both medians has a change and a verdict.
type step struct {
	from, to int
	change   *float64
	verdict  result.Verdict
}

func (w Waterfall) steps(m result.Metric) []step {
	all := []step{{}}
	for before, v := range m.Values[1:] {
		if w.FromFirst {
			all = append(all, newStep(m, 0, before+1, v.Verdict))
		} else {
			all = append(all, newStep(m, before, before+1, ptr.Deref(v.Step, result.Step{}).Verdict))
		}
	}
	if last := len(m.Values) - 1; !w.FromFirst {
		all = append(all, newStep(m, 0, last, m.Values[last].Verdict))
	}
	return all
}

func newStep(m result.Metric, from, to int, verdict result.Verdict) step {
	s := step{from: from, to: to}
	if m.Values[from].Median == nil || m.Values[to].Median == nil {
		return s
	}
	switch s.change = new(*m.Values[to].Median - *m.Values[from].Median); {
	case verdict == result.Better, verdict == result.Worse:
		s.verdict = verdict
	case verdict != result.Same && m.Apart(from, to):
		s.verdict = unproven
	default:
		s.verdict = noise
	}
	return s
}

func (w Waterfall) data(sides []Side) table {
	t := table{{"quantity", "phase", "side", "against", "median", "step", "unit", "standing"}}
	for _, m := range w.Metrics {
		for _, s := range w.steps(m) {
			against := ""
			if s.to > 0 {
				against = sides[s.from].Name
			}
			t.add(m.Name, m.Phase, sides[s.to].Name, against, m.Values[s.to].Median, s.change, m.Unit, s.verdict)
		}
	}
	return t
}

func (w Waterfall) draw(p page, top vg.Length) vg.Length {
	rows := p.sides
	if !w.FromFirst {
		rows = slices.Concat(rows, []Side{{Name: "All steps together"}})
	}
	bottom := p.grid(rows, true, top, 29, lists.Map(w.Metrics, func(m result.Metric) column {
		steps := w.steps(m)
		return column{
			title: m.Name, note: phaseNote(m.Phase), axis: "Median", unit: m.Unit, largest: lists.Max(m.Values, barEnd),
			cell: func(row int, x axis, area vg.Rectangle) { steps[row].draw(p, m, x, area, row == len(p.sides)) },
		}
	})...)
	return p.paragraph(noteType(), bottom-6, "In a cell, the left figure is the change from the black tick, and the bar is the median. Lower is better. "+
		"Blue is significantly better, and orange worse. These trials cannot settle a change with ?, and a grey one is too small to count, or its trials overlap.")
}

// draw sets the change on the left. Where there is room, the right has the median, or the percentage of all steps.
func (s step) draw(p page, m result.Metric, x axis, area vg.Rectangle, overall bool) {
	face, y := p.highlight(s.verdict, area), (area.Min.Y+area.Max.Y)/2+6.5
	from, to := m.Values[s.from].Median, m.Values[s.to]
	drawBar(p, x, y-12, p.ink(s.to), to)
	aside := quantity.Tabular.Optional(to.Median, m.Unit)
	if s.change == nil {
		p.cell(valueType(), x.to, y, alignRight, x.to-x.from, aside)
		return
	}
	p.StrokeLine2(pen(color.Black, 1), x.at(*from), y-5.5, x.at(*from), y-19)
	label := quantity.Tabular.Signed(*s.change, m.Unit)
	switch s.verdict {
	case unproven:
		label += "?"
	case noise:
		face = faintType()
	}
	if overall && *from > 0 {
		aside = quantity.Tabular.Percent(*s.change / *from)
	}
	p.cell(face, x.from, y, alignLeft, x.to-x.from, label)
	if p.measure(face, label)+4+p.measure(valueType(), aside) <= x.to-x.from {
		p.text(valueType(), x.to, y, alignRight, aside)
	}
}
