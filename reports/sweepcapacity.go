package reports

import (
	"fmt"
	"strconv"

	"k8s.io/utils/ptr"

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

func (r sweepReport) capacityFigure() chart.Figure {
	body := chart.Curves{Axis: "p99 convergence", Unit: result.Seconds}
	for _, c := range r.Capacities {
		values := lists.Map(c.Loads, func(load *result.Load) result.Value { return ptr.Deref(load, result.Load{}).P99 })
		measured := lists.Filter(c.Loads, func(load *result.Load) bool { return load != nil })
		body.Sides, body.Bound = append(body.Sides, result.Curve{Values: values, Fit: result.Fit{Points: len(measured)}}), &c.Bound
	}
	caption := "The dashed line is the bound of " + quantity.Tabular.Optional(body.Bound, result.Seconds) + ". A value with no mark was not measured."
	notes := lists.Map(r.Capacities, func(c result.Capacity) string { return "capacity " + capacityWords(c) + "; " + limitWords(c) })
	return r.figure("capacity", "Capacity: p99 convergence against "+r.Key, caption, body, notes)
}
