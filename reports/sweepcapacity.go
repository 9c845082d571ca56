package reports

import (
	"fmt"
	"strconv"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/quantity"
	"github.com/reconbench/reconbench/internal/wording"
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
