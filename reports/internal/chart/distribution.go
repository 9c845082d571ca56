package chart

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
)

// Distribution holds each side's trials. It plots the share of their operations that had converged by each latency, and
// below that a histogram for each side. An operation that timed out is in a side's total, and never converges.
type Distribution [][]result.Trial

const (
	distributionRight = pageWidth - margin - 84
	// shortestLatency is where the axis starts at the earliest.
	shortestLatency = 1e-4
)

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
	x := axis{min: math.Floor(slices.Min(all)), max: math.Floor(slices.Max(all)) + 1, from: plotLeft, to: distributionRight}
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
	x, y := d.axis(), p.yAxis("Operations that had converged (%)", 100, "", top, 150)
	p.backdrop(rect(x.from, y.from, x.to, y.to))
	p.xGrid(x, y.to, y.from)
	p.yGrid(y, x.from, x.to)
	for side, trials := range d {
		drawConverged(p, x, y, side, trials)
	}
	bottom := d.drawHistograms(p, x, p.xAxis(x, pageWidth, y.from, "")-6)
	return p.xAxis(x, pageWidth, bottom, "Latency (logarithmic)")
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

// drawHistograms gives each side a row, all on one scale, with its count of time-outs at the end.
func (d Distribution) drawHistograms(p page, x axis, top vg.Length) vg.Length {
	const pitch, binsPerDecade = 24, 12
	bins := int(x.max-x.min) * binsPerDecade
	width := (x.to - x.from) / vg.Length(bins)
	shares, tallest := make([][]float64, len(d)), 0.0
	for side, trials := range d {
		shares[side] = make([]float64, bins)
		converged, timedOut := Latencies(trials)
		for _, latency := range converged {
			shares[side][min(bins-1, int((latency-x.min)*binsPerDecade))] += 1 / float64(len(converged)+len(timedOut))
		}
		tallest = max(tallest, slices.Max(shares[side]))
	}
	p.text(labelType(), pageWidth-margin, top-labelType().leading()/2, alignRight, "Timed out")
	top = p.paragraph(labelType(), top, fmt.Sprintf("Share of each side's operations (the tallest bar is %.0f%%)", 100*tallest)) - 4
	for side, trials := range d {
		base := top - pitch
		p.backdrop(rect(x.from, base, x.to, top))
		p.xGrid(x, top, base)
		for bin, share := range shares[side] {
			if left := x.from + width*vg.Length(bin); share > 0 {
				// A lone slow operation must stay visible.
				p.box(p.ink(side), rect(left+0.3, base, left+width-0.3, base+max(1, (pitch-3)*vg.Length(share/tallest))))
			}
		}
		p.StrokeLine2(axisLine(), x.from, base+0.3, x.to, base+0.3)
		p.tag(side, x.from-8, base+8)
		converged, timedOut := Latencies(trials)
		total := float64(len(converged) + len(timedOut))
		face, words := valueType(), quantity.Tabular.Format(float64(len(timedOut)), "")+" of "+quantity.Tabular.Format(total, "")
		if total == 0 {
			words = quantity.NotMeasured
		} else if len(timedOut) > 0 {
			face = findingType()
		}
		p.cell(face, pageWidth-margin, base+8, alignRight, pageWidth-margin-x.to-4, words)
		top = base
	}
	return top
}
