package chart

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Timeline plots tracks against time. Sides reach a phase at different moments, so each phase has its own
// section, as long as its slowest trial, in which every trial starts again from zero.
type Timeline struct {
	Phases []string
	Tracks []Track
	// Trials has one for each side. That of a side with none is empty.
	Trials []result.Trial
}

// Track is one quantity over time.
type Track struct {
	Axis string
	Unit result.Unit
	Read func(result.Sample) *float64
}

// sample has the seconds from the start of its phase.
type sample struct{ seconds, value float64 }

// run is an unbroken run of samples within a phase.
type run struct {
	side, phase int
	samples     []sample
}

// runs cuts a track at the phases and wherever a value is missing. What lies between two phases is the harness's
// profiling, and is left out.
func (t Timeline) runs(track Track) (runs []*run) {
	for side, trial := range t.Trials {
		for _, phase := range trial.Phases {
			var current *run
			place := slices.Index(t.Phases, phase.Name)
			for _, s := range trial.Timeline {
				value := track.Read(s)
				if value == nil || place < 0 || s.At < phase.Start || s.At > phase.End {
					current = nil
					continue
				}
				if current == nil {
					current = &run{side: side, phase: place}
					runs = append(runs, current)
				}
				current.samples = append(current.samples, sample{s.At - phase.Start, *value})
			}
		}
	}
	return runs
}

// Has says whether a track has anything to draw.
func (t Timeline) Has(track Track) bool { return len(t.runs(track)) > 0 }

// fault is a disturbance of a side, At seconds from the start of its phase.
type fault struct {
	result.Fault
	side, phase int
}

// faults places each fault in the first phase that had not ended by then.
func (t Timeline) faults() (faults []fault) {
	for side, trial := range t.Trials {
		for _, f := range trial.Faults {
			if phase, found := lists.Find(trial.Phases, func(p result.Phase) bool { return f.At <= p.End && slices.Contains(t.Phases, p.Name) }); found {
				f.At = max(0, f.At-phase.Start)
				faults = append(faults, fault{f, side, slices.Index(t.Phases, phase.Name)})
			}
		}
	}
	return faults
}

func (t Timeline) data(sides []Side) table {
	rows := table{{"quantity", "side", "trial", "phase", "seconds", "value", "unit"}}
	// Microseconds are kept, and the noise of subtracting two times is not.
	round := func(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
	for _, track := range t.Tracks {
		for _, r := range t.runs(track) {
			for _, s := range r.samples {
				rows.add(track.Axis, sides[r.side].Name, t.Trials[r.side].Round, t.Phases[r.phase], round(s.seconds), s.value, track.Unit)
			}
		}
	}
	for _, f := range t.faults() {
		rows.add("Fault: "+f.What, sides[f.side].Name, t.Trials[f.side].Round, t.Phases[f.phase], round(f.At))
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
	for _, track := range t.Tracks {
		bottom = t.drawTrack(p, axes, track, bottom-7)
	}
	for _, x := range axes {
		p.xAxis(x, x.to, bottom, "")
	}
	bottom = p.lines(labelType(), (plotLeft+plotRight)/2, bottom-18, alignCenter, []string{"Time since the start of the phase (s)"})
	for _, faults := range lists.GroupBy(t.faults(), func(f fault) int { return f.phase }) {
		var names []string
		for _, f := range faults {
			names = lists.AppendNew(names, f.What)
		}
		bottom = p.paragraph(noteType(), bottom-3, "The dashed lines in "+t.Phases[faults[0].phase]+" are these faults: "+strings.Join(names, "; ")+".")
	}
	return bottom
}

func (t Timeline) drawTrack(p page, axes []axis, track Track, top vg.Length) vg.Length {
	runs := t.runs(track)
	largest := lists.Max(runs, func(r *run) float64 { return lists.Max(r.samples, func(s sample) float64 { return s.value }) })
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
		points := lists.Map(r.samples, func(s sample) vg.Point { return vg.Point{X: axes[r.phase].at(s.seconds), Y: y.at(s.value)} })
		if len(points) == 1 {
			p.dot(p.ink(r.side), points[0], 1.5)
		}
		p.StrokeLines(p.sideLine(r.side), points)
	}
	return y.from
}
