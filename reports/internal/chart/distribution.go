package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Distribution holds each side's operations. It plots the share that had converged by each latency, and below
// that a histogram for each side. An operation that timed out is in a side's total, and never converges.
type Distribution [][]Operation

// Operation is an operation that has a latency, and the trial that it is from.
type Operation struct {
	result.Operation
	Trial int
}

const (
	distributionLeft  = margin + 34
	distributionRight = pageWidth - margin - 84
	curveHeight       = 150
	// shortestLatency is where the axis starts at the earliest.
	shortestLatency = 1e-4
)

func (d Distribution) rows() [][]string {
	rows := [][]string{{sideColumn, "trial", "phase", "kind", "outcome", "latency", "unit"}}
	for side, operations := range d {
		for _, o := range operations {
			rows = append(rows, []string{
				strconv.Itoa(side), strconv.Itoa(o.Trial), o.Phase, o.Kind, string(o.Outcome), numberCell(o.Latency), string(result.Seconds),
			})
		}
	}
	return rows
}

// decades is a logarithmic axis, between two powers of ten.
type decades struct{ low, high float64 }

func (d Distribution) decades() decades {
	s := decades{math.Inf(1), math.Inf(-1)}
	for _, o := range slices.Concat(d...) {
		power := math.Floor(math.Log10(max(o.Latency, shortestLatency)))
		s = decades{min(s.low, power), max(s.high, power+1)}
	}
	return s
}

func (s decades) x(seconds float64) vg.Length {
	share := (math.Log10(max(seconds, shortestLatency)) - s.low) / (s.high - s.low)
	return distributionLeft + (distributionRight-distributionLeft)*vg.Length(share)
}

func (s decades) ticks() []plot.Tick {
	var ticks []plot.Tick
	for power := s.low; power <= s.high; power++ {
		for _, factor := range []float64{1, 2, 5} {
			if seconds := factor * math.Pow10(int(power)); factor == 1 || power < s.high && s.high-s.low <= 4 {
				scale := quantity.ScaleOf(seconds, result.Seconds)
				ticks = append(ticks, plot.Tick{Value: seconds, Label: tickLabel(seconds/scale.Size) + " " + scale.Symbol})
			}
		}
	}
	if ticks[0].Value <= shortestLatency {
		ticks[0].Label = "≤" + ticks[0].Label
	}
	return ticks
}

// latencies returns the sorted latencies of the operations that converged, and of those that did not.
func latencies(operations []Operation) (converged, timedOut []float64) {
	for _, o := range operations {
		if o.Outcome == result.TimedOut {
			timedOut = append(timedOut, o.Latency)
		} else {
			converged = append(converged, o.Latency)
		}
	}
	slices.Sort(converged)
	slices.Sort(timedOut)
	return converged, timedOut
}

func (d Distribution) draw(p page, top vg.Length) vg.Length {
	s := d.decades()
	top = p.lines(labelType(), margin, top, alignLeft, []string{"Operations that had converged (%)"}) - 6
	bottom := top - curveHeight
	s.drawFrame(p, top, bottom)
	y := func(share float64) vg.Length { return bottom + curveHeight*vg.Length(share) }
	for percent := 0.0; percent <= 100; percent += 25 {
		p.StrokeLine2(gridLine(), distributionLeft, y(percent/100), distributionRight, y(percent/100))
		p.text(noteType(), distributionLeft-5, y(percent/100), alignRight, tickLabel(percent))
	}
	for side, operations := range d {
		s.drawCurve(p, y, side, operations)
	}

	bottom = d.drawHistograms(p, s, bottom-24)
	return p.lines(labelType(), (distributionLeft+distributionRight)/2, bottom-18, alignCenter, []string{"Latency (logarithmic)"})
}

func (s decades) drawFrame(p page, top, bottom vg.Length) {
	p.box(color.Gray{Y: 0xf7}, rect(distributionLeft, bottom, distributionRight, top))
	for _, tick := range s.ticks() {
		p.StrokeLine2(gridLine(), s.x(tick.Value), bottom, s.x(tick.Value), top)
	}
	p.ticks(s.ticks(), s.x, pageWidth, bottom)
}

func (s decades) drawCurve(p page, y func(float64) vg.Length, side int, operations []Operation) {
	converged, timedOut := latencies(operations)
	if len(operations) == 0 {
		return
	}
	curve := []vg.Point{{X: distributionLeft, Y: y(0)}}
	for i, latency := range converged {
		at, last := vg.Point{X: s.x(latency), Y: y(float64(i+1) / float64(len(operations)))}, len(curve)-1
		// Steps that are too close to see are drawn as one, which keeps the file small.
		if last > 0 && at.X-curve[last].X < 1 {
			curve[last].Y = at.Y
		} else {
			curve = append(curve, vg.Point{X: at.X, Y: curve[last].Y}, at)
		}
	}
	line := draw.LineStyle{Color: p.colors.of(side), Width: 1.2}
	if side == 0 {
		line.Width = 2.2
	}
	if len(converged) > 0 {
		curve = curve[1:]
	}
	if len(timedOut) > 0 {
		end := vg.Point{X: max(s.x(timedOut[len(timedOut)-1]), curve[len(curve)-1].X), Y: curve[len(curve)-1].Y}
		curve = append(curve, end)
		p.StrokeLine2(line, end.X-3.5, end.Y-3.5, end.X+3.5, end.Y+3.5)
		p.StrokeLine2(line, end.X-3.5, end.Y+3.5, end.X+3.5, end.Y-3.5)
	}
	p.StrokeLines(line, curve)
}
