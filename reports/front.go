package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func (r report) frontRows() []result.Metric {
	return r.FirstHeadlines(lists.Map(r.Front.Rows, func(row result.Row) string { return row.Metric })...)
}

// shortKey is the end of a key, unless another key has that end too.
func (r report) shortKey(key string) string {
	end := func(key string) string { return key[strings.LastIndex(key, ".")+1:] }
	if slices.ContainsFunc(r.Front.Keys, func(other string) bool { return other != key && end(other) == end(key) }) {
		return key
	}
	return end(key)
}

// standing gives the verdict that shades a shape, too.
func (r report) standing(shape result.FrontShape) (string, result.Verdict) {
	switch shape.Standing {
	case result.OnFront:
		return "on the front", result.Better
	case result.Beaten:
		return "beaten by " + r.label(shape.BeatenBy[0]), ""
	}
	return string(shape.Standing), result.Worse
}

// frontVerdict says whether any shape beats the reference in every row, or at all.
func (r report) frontVerdict() string {
	winners := lists.Map(lists.Filter(r.Front.Shapes, func(s result.FrontShape) bool { return s.BetterInAll }), func(s result.FrontShape) string { return r.label(s.Side) })
	text := "Better than " + r.Sides[0] + " in all of " + wording.List(lists.Map(r.frontRows(), wording.Name)) + ": " + cmp.Or(wording.List(winners), "no shape") + "."
	if by := r.Front.Shapes[0].BeatenBy; len(by) > len(winners) {
		text += " Better in one or more, and worse in none: " + wording.List(lists.Map(by, r.label)) + "."
	}
	if !r.repeated() {
		text += " With one trial a shape, a difference may be noise."
	}
	return text
}

func (r report) front() doc.Block {
	t, rows := newTable(words("Shape")), r.frontRows()
	t.Columns = slices.Concat(t.Columns, lists.Map(r.Front.Keys, func(key string) doc.Column { return doc.Column{Title: doc.Name(r.shortKey(key))} }),
		lists.Map(rows, func(m result.Metric) doc.Column { return numbers(inWords(m).Name) }), []doc.Column{words("Standing")})
	for side, shape := range r.Front.Shapes {
		values := make([]doc.Text, len(r.Front.Keys))
		copy(values, lists.Map(shape.Values, doc.Name))
		standing, verdict := r.standing(shape)
		medians := lists.Map(rows, func(m result.Metric) doc.Text { return amountText(m.Values[side].Median, m.Unit) })
		t.Add(slices.Concat([]doc.Text{doc.Say(r.labels[side])}, values, medians, []doc.Text{doc.Styled(verdictStyles[verdict], standing)})...)
	}
	return doc.Blocks{
		doc.Styled(doc.Strong, r.frontVerdict()),
		r.runTitle().Say(", " + r.trialCount(0) + " a shape. A is ").Name(r.Sides[0]).Say(", and the others set ").Then(names(r.Front.Keys)).Say("."),
		t,
	}
}

func (r report) frontFigure() chart.Figure {
	if r.Front == nil {
		return chart.Figure{}
	}
	f := r.figure("front", "The shapes of "+r.Sides[0]+" that no other beats", r.frontVerdict()+" Each row is set against the first.",
		chart.Waterfall{Metrics: lists.Map(r.frontRows(), inWords), FromFirst: true})
	for side, shape := range r.Front.Shapes {
		var settings []string
		for i, value := range shape.Values {
			settings = append(settings, r.shortKey(r.Front.Keys[i])+"="+value)
		}
		f.Sides[side].Name = r.labels[side] + ": " + cmp.Or(strings.Join(settings, ", "), shape.Side)
		// So many sides' own colours would tell nothing. These are green, rose and sand, and any other is the first.
		f.Sides[side].Color = map[result.Standing]int{result.OnFront: 2, result.WrongShape: 1, result.Beaten: 3}[shape.Standing]
		f.Sides[side].Note, f.Sides[side].Verdict = r.standing(shape)
	}
	return f
}
