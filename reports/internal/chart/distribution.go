package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Distribution holds each side's trials. It plots the share of their operations that had converged by each latency.
// An operation that timed out is in a side's total, and never converges.
type Distribution [][]result.Trial

// shortestLatency is where the axis starts at the earliest.
const shortestLatency = 1e-4

func (d Distribution) data(sides []Side) table {
	t := table{{"side", "trial", "phase", "kind", "outcome", "latency", "unit"}}
	for side, trials := range d {
		for _, trial := range trials {
			for _, o := range trial.Operations {
				if o.Outcome != result.NoEffect {
					t.add(sides[side].Name, trial.Round, o.Phase, o.Kind, o.Outcome, o.Latency, result.Seconds)
				}
			}
		}
	}
	return t
}

// Latencies returns, in order, the logarithms of the latencies of the operations that converged, and of those that did not.
func Latencies(trials []result.Trial) (converged, timedOut []float64) {
	for _, t := range trials {
		for _, o := range t.Operations {
			if power := math.Log10(max(o.Latency, shortestLatency)); o.Outcome == result.TimedOut {
				timedOut = append(timedOut, power)
			} else if o.Outcome != result.NoEffect {
				converged = append(converged, power)
			}
		}
	}
	slices.Sort(converged)
	slices.Sort(timedOut)
	return converged, timedOut
}

// axis is logarithmic, between two powers of ten.
func (d Distribution) axis() axis {
	all := slices.Concat(Latencies(slices.Concat(d...)))
	x := axis{min: math.Floor(slices.Min(all)), max: math.Floor(slices.Max(all)) + 1, from: plotLeft, to: plotRight - margin}
	for power := x.min; power <= x.max; power++ {
		for _, factor := range []float64{1, 2, 5} {
			if seconds := factor * math.Pow10(int(power)); factor == 1 || power < x.max && x.max-x.min <= 4 {
				scale := quantity.ScaleOf(seconds, result.Seconds)
				x.ticks = append(x.ticks, plot.Tick{Value: math.Log10(seconds), Label: tickLabel(seconds/scale.Size) + " " + scale.Symbol})
			}
		}
	}
	if x.min <= math.Log10(shortestLatency) {
		x.ticks[0].Label = "≤" + x.ticks[0].Label
	}
	return x
}

func (d Distribution) draw(p page, top vg.Length) vg.Length {
	x, y := d.axis(), p.yAxis("Operations that had converged (%)", 100, "", top, 220)
	p.backdrop(rect(x.from, y.from, x.to, y.to))
	p.xGrid(x, y.to, y.from)
	p.yGrid(y, x.from, x.to)
	for side, trials := range d {
		drawConverged(p, x, y, side, trials)
	}
	return p.xAxis(x, pageWidth, y.from, "Latency (logarithmic)")
}

func drawConverged(p page, x, y axis, side int, trials []result.Trial) {
	converged, timedOut := Latencies(trials)
	curve := []vg.Point{{X: x.from, Y: y.from}}
	for i, latency := range converged {
		at, last := vg.Point{X: x.at(latency), Y: y.at(100 * float64(i+1) / float64(len(converged)+len(timedOut)))}, len(curve)-1
		// Steps that are too close to see are drawn as one, which keeps the file small.
		if last > 0 && at.X-curve[last].X < 1 {
			curve[last].Y = at.Y
		} else {
			curve = append(curve, vg.Point{X: at.X, Y: curve[last].Y}, at)
		}
	}
	if len(converged) > 0 {
		curve = curve[1:]
	}
	if len(timedOut) > 0 {
		end := curve[len(curve)-1]
		end.X = max(end.X, x.at(slices.Max(timedOut)))
		curve = append(curve, end)
		p.cross(p.sideLine(side), end)
	}
	p.StrokeLines(p.sideLine(side), curve)
}
