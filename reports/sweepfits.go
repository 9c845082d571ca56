package reports

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// slopeWords says what a slope is counted for.
func (r sweepReport) slopeWords() string {
	step := "1"
	if r.Unit == result.Seconds {
		step = "1 s"
	}
	return "A slope is the change when " + r.Key + " rises by " + step + "."
}

func (r sweepReport) slopes() doc.Block {
	switch {
	case len(r.Series) == 0:
		return nil
	case !r.numeric():
		return doc.Say("None: the values are not all numbers.")
	}
	t := newTable(
		doc.Column{Title: doc.Say("Metric"), Ditto: true}, words("Phase"), words("Side"), numbers("Slope"), words("95% interval"), words("Note"),
	)
	var curved string
	for _, series := range r.Series {
		for side, curve := range series.Curves {
			if curve.Fit.Shape == result.Curved {
				curved = " Where a median is too far from the best line, by a bend or by noise, no line fits."
			}
			row := make([]doc.Text, len(t.Columns))
			if side == 0 {
				row[0], row[1] = doc.Name(series.Name), doc.Name(series.Phase)
			}
			if len(r.Sides) > 1 {
				row[2] = doc.Name(curve.Side)
			}
			slope, interval := fitWords(curve.Fit, series.Unit)
			row[3], row[4] = doc.Say(slope), doc.Say(interval)
			if r.violates(side) {
				row[5] = doc.Styled(doc.Bad, "violations")
			}
			t.Add(row...)
		}
	}
	return doc.Blocks{t, note(r.slopeWords() + curved)}
}

// fitWords gives a slope and its interval, or says why there is none.
func fitWords(f result.Fit, unit result.Unit) (slope, interval string) {
	signed := func(v float64) string { return quantity.Tabular.Signed(v, unit) }
	switch {
	case f.Shape == result.Curved:
		return "no line fits", "none: steps from " + signed(slices.Min(f.Steps)) + " to " + signed(slices.Max(f.Steps))
	case f.Points == 0:
		return quantity.NotMeasured, ""
	case f.Line == nil:
		return "no slope", "none: only " + count(f.Points, "point")
	case f.Line.Interval == nil:
		return signed(f.Line.Slope), "none: only " + count(f.Points, "point")
	}
	return signed(f.Line.Slope), quantity.Bounds(f.Line.Interval, signed)
}

func (r sweepReport) valueTable(series result.Series) doc.Table {
	t := newTable(doc.Column{Title: doc.Name(r.Key)})
	for _, side := range r.Sides {
		t.Columns = append(t.Columns, doc.Column{Title: doc.Name(side), Numeric: true})
	}
	for i, point := range r.Points {
		row := []doc.Text{doc.Name(point.Value)}
		for side, curve := range series.Curves {
			cell := amountText(curve.Values[i].Median, series.Unit)
			if point.Violations[side] > 0 {
				cell = cell.Say(", with ").Styled(doc.Bad, "violations")
			}
			row = append(row, cell)
		}
		t.Add(row...)
	}
	return t
}

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// figure has no body if nothing was measured.
func (r sweepReport) figure(series result.Series) chart.Figure {
	if !slices.ContainsFunc(series.Curves, func(c result.Curve) bool { return c.Fit.Points > 0 }) {
		return chart.Figure{}
	}
	name := notInFileName.ReplaceAllString(strings.ToLower(series.Name+" "+series.Phase), "-")
	f := chart.Figure{
		Name: name[:min(len(name), 100)], Title: seriesName(series).Words() + ", against " + r.Key,
		Caption: "A large dot is a median, and a small one a trial. A cross marks violations, where a lower cost is no win.",
		Body:    chart.Curves{Key: r.Key, Axis: series.Name, Unit: series.Unit, Points: r.Points, Sides: series.Curves},
	}
	if r.numeric() {
		f.Caption += " " + r.slopeWords() + " A dotted line only joins medians that no straight line fits."
	}
	if r.first != nil {
		begun := lists.Filter(r.Points, func(p result.SweepPoint) bool { return p.Objects > 0 })
		f.Source = wording.Source(r.first.Run, lists.Map(begun, func(p result.SweepPoint) int { return p.Objects })...)
	}
	for side, curve := range series.Curves {
		note, interval := fitWords(curve.Fit, series.Unit)
		switch line := curve.Fit.Line; {
		case !r.numeric():
			note = count(curve.Fit.Points, "point")
		case line != nil && line.Interval == nil:
			note = "slope " + note + "; no interval from " + count(curve.Fit.Points, "point")
		case line != nil:
			note = "slope " + note + "; 95% interval " + interval
		}
		if r.violates(side) {
			note = "has violations; " + note
		}
		f.Sides = append(f.Sides, chart.Side{Name: r.Sides[side], Note: note, Color: side})
	}
	return f
}
