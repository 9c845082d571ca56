package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
)

// Timeline plots tracks against time. Sides reach a phase at different moments, so each phase has its own
// section, as long as its slowest trial, in which every trial starts again from zero.
type Timeline struct {
	Phases []Phase
	Tracks []Track
	Faults []Fault
}

// Phase is a section of a [Timeline].
type Phase struct {
	Name    string
	Seconds float64
}

// Track is one quantity over time.
type Track struct {
	Axis  string
	Unit  result.Unit
	Lines []Line
}

// Line is an unbroken run of samples within a phase. X is seconds from the start of the phase.
type Line struct {
	Side, Trial, Phase int
	// Faint lines show the spread of trials behind a side's main line.
	Faint  bool
	Points plotter.XYs
}

// Fault is a disturbance, At seconds from the start of its phase.
type Fault struct {
	Side, Trial, Phase int
	At                 float64
	What               string
}

const (
	timelineLeft  = margin + 40
	timelineRight = pageWidth - margin
	trackHeight   = 104
)

func (t Timeline) rows() [][]string {
	rows := [][]string{{"quantity", sideColumn, "trial", "phase", "seconds", "value", "unit"}}
	// Microseconds are kept, and the noise of subtracting two times is not.
	seconds := func(at float64) string { return numberCell(math.Round(at*1e6) / 1e6) }
	for _, track := range t.Tracks {
		for _, line := range track.Lines {
			for _, point := range line.Points {
				rows = append(rows, []string{
					track.Axis, strconv.Itoa(line.Side), strconv.Itoa(line.Trial), t.Phases[line.Phase].Name, seconds(point.X), numberCell(point.Y), string(track.Unit),
				})
			}
		}
	}
	for _, f := range t.Faults {
		rows = append(rows, []string{"Fault: " + f.What, strconv.Itoa(f.Side), strconv.Itoa(f.Trial), t.Phases[f.Phase].Name, seconds(f.At), "", ""})
	}
	return rows
}

// phaseLayout places the phases across the page, all at one scale.
type phaseLayout struct {
	left, right []vg.Length
	perSecond   vg.Length
}

func (s phaseLayout) x(phase int, seconds float64) vg.Length {
	return s.left[phase] + s.perSecond*vg.Length(seconds)
}

func (t Timeline) phaseLayout() phaseLayout {
	share := (timelineRight - timelineLeft) / vg.Length(len(t.Phases))
	gap := min(8, share/8)
	// A short phase is padded so that its name fits.
	least := min(48, share*0.7)
	room := timelineRight - timelineLeft - gap*vg.Length(len(t.Phases)-1)
	width := func(phase Phase, perSecond vg.Length) vg.Length {
		return max(least, perSecond*vg.Length(phase.Seconds))
	}
	var low, high vg.Length = 0, room * 100
	for range 50 {
		middle, total := (low+high)/2, vg.Length(0)
		for _, phase := range t.Phases {
			total += width(phase, middle)
		}
		if total > room {
			high = middle
		} else {
			low = middle
		}
	}
	s := phaseLayout{perSecond: low}
	x := timelineLeft
	for _, phase := range t.Phases {
		s.left, s.right = append(s.left, x), append(s.right, x+width(phase, low))
		x += width(phase, low) + gap
	}
	return s
}

func (t Timeline) draw(p page, top vg.Length) vg.Length {
	s := t.phaseLayout()
	y := top
	for i, phase := range t.Phases {
		lines := p.wrap(headingType(), phase.Name, s.right[i]-s.left[i], 3)
		y = min(y, p.lines(headingType(), (s.left[i]+s.right[i])/2, top, alignCenter, lines))
	}
	marks := t.marks(s)
	y = drawMarks(p, marks, y-2)
	for _, track := range t.Tracks {
		y = t.drawTrack(p, s, track, y) - 8
	}
	y = t.drawSeconds(p, s, y+8)
	return drawFaultKey(p, marks, y)
}

func (t Timeline) drawTrack(p page, s phaseLayout, track Track, top vg.Length) vg.Length {
	largest := 0.0
	for _, line := range track.Lines {
		for _, point := range line.Points {
			largest = max(largest, point.Y)
		}
	}
	scale := newAxis(largest*1.03, track.Unit, 5)
	top = p.lines(labelType(), margin, top, alignLeft, []string{scale.title(track.Axis)}) - 6
	bottom := top - trackHeight
	y := func(v float64) vg.Length { return bottom + trackHeight*vg.Length(v/scale.max) }
	for _, tick := range scale.ticks {
		p.text(noteType(), timelineLeft-5, y(tick.Value), alignRight, tick.Label)
	}
	for phase := range t.Phases {
		area := rect(s.left[phase], bottom, s.right[phase], top)
		p.box(color.Gray{Y: 0xf7}, area)
		for _, tick := range scale.ticks {
			p.StrokeLine2(gridLine(), area.Min.X, y(tick.Value), area.Max.X, y(tick.Value))
		}
		p.StrokeLine2(axisLine(), area.Min.X, bottom, area.Max.X, bottom)
		for _, fault := range t.Faults {
			if x := s.x(fault.Phase, fault.At); fault.Phase == phase {
				p.StrokeLine2(draw.LineStyle{Color: p.colors.of(fault.Side), Width: 0.6, Dashes: []vg.Length{2, 2}}, x, bottom, x, top)
			}
		}
		p.plot(area, float64(area.Size().X/s.perSecond), scale.max, track.plotters(phase, p.colors)...)
	}
	return bottom
}

// plotters returns a phase's lines, the faint ones first.
func (t Track) plotters(phase int, colors Colors) []plot.Plotter {
	var faint, main []plot.Plotter
	for _, line := range t.Lines {
		switch ink := colors.of(line.Side); {
		case line.Phase != phase:
		case line.Faint:
			ink.A = 0x50
			faint = append(faint, &plotter.Line{XYs: line.Points, LineStyle: draw.LineStyle{Color: ink, Width: 0.5}})
		case len(line.Points) == 1:
			main = append(main, &plotter.Scatter{XYs: line.Points, GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 1.5, Shape: draw.CircleGlyph{}}})
		case line.Side == 0:
			// The reference is wider, so it still shows where another side runs over it.
			main = append(main, &plotter.Line{XYs: line.Points, LineStyle: draw.LineStyle{Color: ink, Width: 2.2}})
		default:
			main = append(main, &plotter.Line{XYs: line.Points, LineStyle: draw.LineStyle{Color: ink, Width: 1.2}})
		}
	}
	return append(faint, main...)
}

func (t Timeline) drawSeconds(p page, s phaseLayout, top vg.Length) vg.Length {
	step := roundStep(float64(30 / s.perSecond))
	taken := vg.Length(math.Inf(-1))
	for phase := range t.Phases {
		for at := 0.0; s.x(phase, at) <= s.right[phase]; at += step {
			x, half := s.x(phase, at), p.measure(noteType(), tickLabel(at))/2
			// The next phase's zero matters more than this one's last tick.
			if x-half < taken || at > 0 && x+half > s.right[phase]+2 {
				continue
			}
			p.StrokeLine2(axisLine(), x, top, x, top-3)
			p.text(noteType(), x, top-10, alignCenter, tickLabel(at))
			taken = x + half + 1
		}
	}
	return p.lines(labelType(), (timelineLeft+timelineRight)/2, top-18, alignCenter, []string{"Time since the start of the phase (s)"})
}
