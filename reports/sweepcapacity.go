package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/chart"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

func rateWords(rate *float64) string { return strconv.FormatFloat(*rate, 'f', -1, 64) }

func capacityWords(c result.Capacity) string {
	switch {
	case c.AtLeast:
		return "at least " + rateWords(c.Rate)
	case c.Rate != nil:
		return rateWords(c.Rate)
	case c.Limit == result.MachineLimit:
		return "not found"
	case c.BrokeAt != nil:
		return "below " + rateWords(c.BrokeAt)
	}
	return quantity.NotMeasured
}

func limitWords(c result.Capacity) string {
	switch c.Limit {
	case result.NoLimit:
		return "no limit was reached"
	case result.UnknownLimit:
		return "the limit at " + rateWords(c.BrokeAt) + " is unknown"
	}
	return fmt.Sprintf("the %s was the limit at %s", c.Limit, rateWords(c.BrokeAt))
}

func (r sweepReport) capacities() doc.Block {
	if len(r.Capacities) == 0 {
		return nil
	}
	items := lists.Map(r.Capacities, func(c result.Capacity) doc.Text {
		return doc.Name(c.Side).Say(": ").Styled(doc.Strong, capacityWords(c)).Say(". " + wording.Capitalized(limitWords(c)) + ": " + c.Reason + ".")
	})
	return doc.Blocks{
		doc.Say("The highest ").Name(r.Key).Say(" with no violation, and with p99 convergence within " +
			quantity.Tabular.Format(r.Capacities[0].Bound, result.Seconds) + " in ").Then(names(r.plan.Paced)).Say(":"),
		doc.List(items),
	}
}

func (r sweepReport) capacityFigure() (chart.Figure, bool) {
	if !slices.ContainsFunc(r.Capacities, func(c result.Capacity) bool {
		return slices.ContainsFunc(c.Loads, func(l *result.Load) bool { return l != nil })
	}) {
		return chart.Figure{}, false
	}
	body := chart.Curves{Key: r.Key, Axis: "p99 convergence", Unit: result.Seconds, Points: r.Points, Bound: &r.Capacities[0].Bound}
	figure := chart.Figure{
		Name: "capacity", Title: "Capacity: p99 convergence against " + r.Key,
		Caption: r.markWords() + " The dashed line is the bound of " + quantity.Tabular.Format(*body.Bound, result.Seconds) + ".",
	}
	if slices.ContainsFunc(r.Capacities, func(c result.Capacity) bool { return slices.Contains(c.Loads, nil) }) {
		figure.Caption += " A value with no mark was not measured."
	}
	for side, c := range r.Capacities {
		curve := result.Curve{Values: make([]result.Value, len(c.Loads))}
		for i, load := range c.Loads {
			if load != nil {
				curve.Values[i] = load.P99
			}
		}
		body.Sides = append(body.Sides, curve)
		figure.Sides = append(figure.Sides, r.legendEntry(side, "capacity "+capacityWords(c)+"; "+limitWords(c)))
	}
	figure.Body = body
	return figure, true
}
