package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// Timeline plots tracks against time. Sides reach a phase at different moments, so each phase has its own
// section, as long as its slowest trial, in which every trial starts again from zero.
type Timeline struct {
	Phases []string
	Tracks []Track
	// Trials are in the order in which they are drawn.
	Trials []Trial
}

// Track is one quantity over time.
type Track struct {
	Axis string
	Unit result.Unit
	Read func(result.Sample) *float64
}

// Trial is a trial on a timeline. A faint one shows the spread behind the side's main trial.
type Trial struct {
	result.Trial
	SideIndex int
	Faint     bool
}

// run is an unbroken run of samples within a phase, with their seconds from its start.
type run struct {
	*Trial
	phase           int
	seconds, values []float64
}

// runs cuts a track at the phases and wherever a value is missing. What lies between two phases is the harness's
// profiling, and is left out.
func (t Timeline) runs(track Track) []*run {
	var runs []*run
	for i, trial := range t.Trials {
		for _, phase := range trial.Phases {
			var current *run
			place := slices.Index(t.Phases, phase.Name)
			for _, sample := range trial.Timeline {
				value := track.Read(sample)
				if value == nil || place < 0 || sample.At < phase.Start || sample.At > phase.End {
					current = nil
					continue
				}
				if current == nil {
					current = &run{Trial: &t.Trials[i], phase: place}
					runs = append(runs, current)
				}
				current.seconds, current.values = append(current.seconds, sample.At-phase.Start), append(current.values, *value)
			}
		}
	}
	return runs
}

// Has says whether a track has anything to draw.
func (t Timeline) Has(track Track) bool { return len(t.runs(track)) > 0 }

// fault is a disturbance of a main trial, At seconds from the start of its phase.
type fault struct {
	result.Fault
	side, round, phase int
}

// faults places each fault in the first phase that had not ended by then, and puts them in order.
func (t Timeline) faults() []fault {
	var faults []fault
	for _, trial := range t.Trials {
		for _, f := range trial.Faults {
			i := slices.IndexFunc(trial.Phases, func(p result.Phase) bool { return f.At <= p.End && slices.Contains(t.Phases, p.Name) })
			if i >= 0 && !trial.Faint {
				f.At = max(0, f.At-trial.Phases[i].Start)
				faults = append(faults, fault{f, trial.SideIndex, trial.Round, slices.Index(t.Phases, trial.Phases[i].Name)})
			}
		}
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Or(a.phase-b.phase, cmp.Compare(a.At, b.At)) })
	return faults
}

func (t Timeline) data(sides []Side) table {
	rows := table{{"quantity", "side", "trial", "phase", "seconds", "value", "unit"}}
	// Microseconds are kept, and the noise of subtracting two times is not.
	round := func(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
	for _, track := range t.Tracks {
		for _, r := range t.runs(track) {
			for i, value := range r.values {
				rows.add(track.Axis, sides[r.SideIndex].Name, r.Round, t.Phases[r.phase], round(r.seconds[i]), value, track.Unit)
			}
		}
	}
	for _, f := range t.faults() {
		rows.add("Fault: "+f.What, sides[f.side].Name, f.round, t.Phases[f.phase], round(f.At), "", "")
	}
	return rows
}

// axes places the phases across the page, all at one scale. A short phase is padded so that its name fits.
func (t Timeline) axes() []axis {
	lengths := make([]float64, len(t.Phases))
	for _, trial := range t.Trials {
		for _, phase := range trial.Phases {
			if i := slices.Index(t.Phases, phase.Name); i >= 0 {
				lengths[i] = max(lengths[i], phase.End-phase.Start)
			}
		}
	}
	share := (plotRight - plotLeft) / vg.Length(len(t.Phases))
	gap, least := min(8, share/8), min(48, share*0.7)
	room := plotRight - plotLeft - gap*vg.Length(len(t.Phases)-1)
	// However many of the shortest phases are padded, the others must fit in the rest.
	perSecond, others := 100*room, vg.Length(0)
	for padded, seconds := range slices.Backward(slices.Sorted(slices.Values(lengths))) {
		others += vg.Length(seconds)
		perSecond = min(perSecond, (room-least*vg.Length(padded))/others)
	}
	var axes []axis
	from, step := plotLeft, roundStep(float64(30/perSecond))
	for _, seconds := range lengths {
		width := max(least, perSecond*vg.Length(seconds))
		x := axis{max: float64(width / perSecond), from: from, to: from + width}
		for at := 0.0; at <= x.max; at += step {
			x.ticks = append(x.ticks, plot.Tick{Value: at, Label: tickLabel(at)})
		}
		axes, from = append(axes, x), x.to+gap
	}
	return axes
}

func (t Timeline) draw(p page, top vg.Length) vg.Length {
	axes, bottom := t.axes(), top
	for i, x := range axes {
		bottom = min(bottom, p.wrapped(headingType(), (x.from+x.to)/2, top, alignCenter, x.to-x.from, 3, t.Phases[i]))
	}
	marks := t.drawMarks(p, axes, bottom-2)
	if len(marks) > 0 {
		bottom -= 15
	}
	for _, track := range t.Tracks {
		bottom = t.drawTrack(p, axes, track, bottom-7)
	}
	for _, x := range axes {
		p.xAxis(x, x.to, bottom, "")
	}
	bottom = p.lines(labelType(), (plotLeft+plotRight)/2, bottom-18, alignCenter, []string{"Time since the start of the phase (s)"})
	if len(marks) > 0 {
		bottom = p.paragraph(headingType(), bottom-6, "Faults (dashed, in the colour of their side)")
	}
	for i, faults := range marks {
		bottom = p.paragraph(noteType(), bottom, fmt.Sprintf("%d: %s", i+1, wording.Few(faults, "other fault")))
	}
	return bottom
}

// drawMarks numbers the faults, and returns those of each number. Faults that are close together share one.
func (t Timeline) drawMarks(p page, axes []axis, top vg.Length) (marks [][]string) {
	const spacing = 14
	var taken vg.Length
	for _, f := range t.faults() {
		if x := axes[f.phase].at(f.At); x >= taken {
			marks, taken = append(marks, nil), x+spacing
			p.text(valueType(), x, top-6, alignCenter, strconv.Itoa(len(marks)))
			p.FillPolygon(valueType().ink, []vg.Point{{X: x - 3, Y: top - 12}, {X: x + 3, Y: top - 12}, {X: x, Y: top - 17}})
		}
		marks[len(marks)-1] = lists.AppendNew(marks[len(marks)-1], f.What)
	}
	return marks
}

func (t Timeline) drawTrack(p page, axes []axis, track Track, top vg.Length) vg.Length {
	runs := t.runs(track)
	largest := lists.Max(runs, func(r *run) float64 { return slices.Max(r.values) })
	y := p.yAxis(track.Axis, largest*1.03, track.Unit, top, 104)
	for _, x := range axes {
		p.backdrop(rect(x.from, y.from, x.to, y.to))
		p.yGrid(y, x.from, x.to)
		p.StrokeLine2(axisLine(), x.from, y.from, x.to, y.from)
	}
	for _, f := range t.faults() {
		x := axes[f.phase].at(f.At)
		p.StrokeLine2(pen(p.ink(f.side), 0.6, 2, 2), x, y.from, x, y.to)
	}
	for _, r := range runs {
		points := make([]vg.Point, len(r.values))
		for i, value := range r.values {
			points[i] = vg.Point{X: axes[r.phase].at(r.seconds[i]), Y: y.at(value)}
		}
		switch {
		case r.Faint:
			p.StrokeLines(pen(translucent(p.ink(r.SideIndex), 0x50), 0.5), points)
		case len(points) == 1:
			p.dot(p.ink(r.SideIndex), points[0], 1.5)
		default:
			p.StrokeLines(p.sideLine(r.SideIndex), points)
		}
	}
	return y.from
}
