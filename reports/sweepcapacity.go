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

func (r sweepReport) loadTable() doc.Block {
	if len(r.Capacities) == 0 {
		return nil
	}
	t := newTable(
		words("Side"), doc.Column{Title: doc.Name(r.Key)}, words("Held"), words("Phase"), numbers("p99"), numbers("Offered"), numbers("Achieved"),
		numbers("Driver lag"), numbers("Machine CPU"), numbers("Subject CPU"), words("Busiest workers"), words("Longest mean queue wait"),
	)
	for _, c := range r.Capacities {
		for i, load := range c.Loads {
			row := make([]doc.Text, len(t.Columns))
			row[0], row[1], row[2] = doc.Name(c.Side), doc.Name(r.Points[i].Value), doc.Say(quantity.NotMeasured)
			if load != nil {
				copy(row[2:], loadCells(*load))
			} else if r.Points[i].State == result.Lagged {
				row[2] = doc.Say("the harness lagged")
			}
			t.Add(row...)
		}
	}
	return doc.Blocks{t, note("Medians, from the paced phase with the highest p99. Offered and achieved are operations a second: as planned, and until the last had converged.")}
}

func loadCells(l result.Load) []doc.Text {
	optional := func(v *float64, format func(float64) string) doc.Text {
		if v == nil {
			return doc.Say(quantity.NotMeasured)
		}
		return doc.Say(format(*v))
	}
	strain := func(s *result.Strain, format func(float64) string) doc.Text {
		if s == nil {
			return optional(nil, format)
		}
		return doc.Say(format(s.Value) + " in ").Name(s.Controller)
	}
	span := func(v float64) string { return quantity.Tabular.Format(v, result.Seconds) }
	rate := func(v float64) string { return fmt.Sprintf("%.1f", v) }
	held := doc.Styled(doc.Bad, "no")
	if l.Held {
		held = doc.Say("yes")
	}
	return []doc.Text{
		held, doc.Name(l.Phase), optional(l.P99.Median, span), optional(l.Offered, rate), optional(l.Achieved, rate), optional(&l.Lag, span),
		optional(l.MachineCPU, quantity.Share), optional(l.SubjectCPU, quantity.Share), strain(l.Workers, quantity.Share), strain(l.QueueWait, span),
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
