package chart

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/reconbench/reconbench/internal/quantity"
)

const (
	histogramPitch = 24
	binsPerDecade  = 12
)

// drawHistograms gives each side a row, all on one scale, with its count of time-outs at the end.
func (d Distribution) drawHistograms(p page, s decades, top vg.Length) vg.Length {
	bins := int(s.high-s.low) * binsPerDecade
	width := (distributionRight - distributionLeft) / vg.Length(bins)
	shares, tallest := make([][]float64, len(d)), 0.0
	for side, operations := range d {
		shares[side] = make([]float64, bins)
		converged, _ := latencies(operations)
		for _, latency := range converged {
			shares[side][min(bins-1, int((s.x(latency)-distributionLeft)/width))] += 1 / float64(len(operations))
		}
		tallest = max(tallest, slices.Max(shares[side]))
	}
	p.text(labelType(), pageWidth-margin, top-labelType().leading()/2, alignRight, "Timed out")
	title := fmt.Sprintf("Share of each side's operations (the tallest bar is %.0f%%)", 100*tallest)
	top = p.lines(labelType(), margin, top, alignLeft, []string{title}) - 4
	bottom := top - histogramPitch*vg.Length(len(d))
	s.drawFrame(p, top, bottom)
	for side, operations := range d {
		base := top - histogramPitch*vg.Length(side+1)
		var bars vg.Path
		for bin, share := range shares[side] {
			if left := distributionLeft + width*vg.Length(bin); share > 0 {
				// A lone slow operation must stay visible.
				bars = append(bars, rect(left+0.3, base, left+width-0.3, base+max(1, (histogramPitch-3)*vg.Length(share/tallest))).Path()...)
			}
		}
		if len(bars) > 0 {
			p.SetColor(p.colors.of(side))
			p.Fill(bars)
		}
		p.StrokeLine2(axisLine(), distributionLeft, base, distributionRight, base)
		if tagged(len(d)) {
			p.text(noteType(), distributionLeft-5, base+8, alignRight, Tag(side))
		}
		_, timedOut := latencies(operations)
		face, words := valueType(), quantity.Tabular.Format(float64(len(timedOut)), "")+" of "+quantity.Tabular.Format(float64(len(operations)), "")
		if len(operations) == 0 {
			words = quantity.NotMeasured
		} else if len(timedOut) > 0 {
			face = findingType()
		}
		p.cell(face, pageWidth-margin, base+8, alignRight, pageWidth-margin-distributionRight-4, words)
	}
	return bottom
}
