package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/quantity"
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
	for _, series := range r.Series {
		for side, curve := range series.Curves {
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
	return doc.Blocks{t, note(r.slopeWords() + " Where a median is too far from the best line, by a bend or by noise, no line fits.")}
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

func (r sweepReport) seriesFigure(series result.Series) (chart.Figure, bool) {
	name := notInFileName.ReplaceAllString(strings.ToLower(series.Name+" "+series.Phase), "-")
	figure := chart.Figure{
		Name: name[:min(len(name), 100)], Title: seriesName(series).Words() + ", against " + r.Key,
		Body: chart.Curves{Key: r.Key, Axis: series.Name, Unit: series.Unit, Points: r.Points, Sides: series.Curves},
	}
	var shapes []result.Shape
	for side, curve := range series.Curves {
		words, interval := fitWords(curve.Fit, series.Unit)
		switch fit := curve.Fit; {
		case fit.Points == 0, fit.Shape == result.Curved:
		case fit.Shape == result.NotNumeric:
			words = count(fit.Points, "point")
		case fit.Line != nil && fit.Line.Interval == nil:
			words = "slope " + words + "; no interval from " + count(fit.Points, "point")
		case fit.Line != nil:
			words = "slope " + words + "; interval " + interval
		}
		figure.Sides = append(figure.Sides, r.legendEntry(side, words))
		if curve.Fit.Points > 0 {
			shapes = append(shapes, curve.Fit.Shape)
		}
	}
	figure.Caption = r.markWords()
	if slices.Contains(shapes, result.Linear) || slices.Contains(shapes, result.TooFewPoints) {
		figure.Caption += " " + r.slopeWords()
	}
	if slices.ContainsFunc(series.Curves, func(c result.Curve) bool {
		return c.Fit.Shape == result.Linear && c.Fit.Line.Interval.Low < c.Fit.Line.Interval.High
	}) {
		figure.Caption += " The wedge spans its 95% interval."
	}
	if slices.Contains(shapes, result.Curved) {
		figure.Caption += " A dotted line only joins medians that no straight line fits."
	}
	return figure, len(shapes) > 0
}

func (r sweepReport) legendEntry(side int, words string) chart.Side {
	if r.violates(side) {
		words = "has violations; " + words
	}
	return chart.Side{Name: r.Sides[side], Note: words, Color: side}
}

// markWords says how to read the marks of any of a sweep's charts.
func (r sweepReport) markWords() string {
	words := "Each dot is 1 trial."
	if r.first != nil && r.first.Run.Trials > 1 {
		words = fmt.Sprintf("Large dots are medians of %d trials, and small ones the trials.", r.first.Run.Trials)
	}
	for side := range r.Sides {
		if r.violates(side) {
			return words + " A cross marks a point with violations, where a lower cost is no win."
		}
	}
	return words
}

// unusedName numbers a name that a figure already has.
func unusedName(name string, figures []chart.Figure) string {
	free := name
	for n := 2; slices.ContainsFunc(figures, func(f chart.Figure) bool { return f.Name == free }); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}
