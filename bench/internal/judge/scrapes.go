package judge

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// scraping is what the harness's own scrapes did to a row.
type scraping struct {
	// shift is the side's cost of serving them, minus the reference's.
	shift float64
	// swamped is set if even the two scrapes that bound a phase outweigh the subject's work.
	swamped bool
}

func (c *Comparison) scraping(pair result.Row) scraping {
	cost := func(trials []*measure.Trial) float64 {
		return stats.Median(lists.Map(measure.Able(trials, pair.Metric), func(t *measure.Trial) float64 { return t.ScrapeCost(pair.Metric, pair.Phase) }))
	}
	return scraping{
		shift: cost(c.side) - cost(c.reference),
		swamped: slices.Contains([]string{measure.Allocated, measure.PeakRSS, measure.PeakMemory, measure.Duration}, pair.Metric) &&
			slices.ContainsFunc(slices.Concat(c.reference, c.side), ExpensiveToScrape),
	}
}

// ExpensiveToScrape reports whether a trial's page of metrics was ever that large.
func ExpensiveToScrape(t *measure.Trial) bool { return t.MostSeries >= scrape.ManySeries }

// restsOnScrapes reports whether a row's verdict may be the harness's doing: its scrapes are half of a difference, or
// hide one.
func (r *row) restsOnScrapes() bool {
	switch v := r.value; {
	case v.Change == nil:
		return false
	case r.scraping.swamped:
		return true
	case v.Verdict == result.Same:
		return r.scraping.shift != 0 && math.Abs(v.Change.Estimate-r.scraping.shift) > r.tolerance()
	default:
		return v.Verdict != result.Unsure && r.scraping.shift/v.Change.Estimate >= 0.5
	}
}
