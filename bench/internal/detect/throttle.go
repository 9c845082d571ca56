package detect

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// A client's rate limit is a token bucket: it lets a burst through, and then spaces requests by exactly 1/QPS,
// however long each takes. Sleeps and timers space them too, but with no burst just before.
const (
	leastBurst  = 5
	leastSpaced = 8
	// As shares of 1/QPS, jitter is how far any gap may stray, precision how far most may, and drift how far their mean may.
	jitter, precision, drift = 0.3, 0.05, 0.01
	// leastLost is the time that is worth a finding.
	leastLost = time.Second
)

// throttling tries each way in which clients share a limit: all of them, those of an API group, or those of a resource.
func throttling(t Trial) []Found {
	if t.Traffic == nil || t.Record.Untimed {
		return nil
	}
	limited := lists.Filter(t.Traffic.requests, func(r request) bool {
		return r.Verb != "watch" && r.Resource != "discovery" && !housekeeping(r.Resource)
	})
	var best result.SideFinding
	for _, bucketOf := range []func(request) string{
		func(request) string { return "" },
		func(r request) string { return r.Group },
		func(r request) string { return r.Group + "/" + r.Resource },
	} {
		for _, bucket := range lists.GroupBy(limited, bucketOf) {
			if f := t.Traffic.throttled(bucket); f.Seconds > best.Seconds {
				best = f
			}
		}
	}
	return rated(best, best.Seconds/leastLost.Seconds())
}

// throttled adds up the time in which the requests of one bucket came at its rate. The longest run gives that rate.
func (t *Traffic) throttled(requests []request) result.SideFinding {
	slices.SortStableFunc(requests, func(a, b request) int { return cmp.Compare(a.sent, b.sent) })
	f, longest := result.SideFinding{Kind: result.FindingThrottled, Advisory: true}, 0.0
	spent := map[float64][]float64{} // by rate
	for start := 0; start < len(requests)-leastSpaced; start++ {
		run := evenRun(requests[start:])
		if len(run) <= leastSpaced {
			continue
		}
		seconds := (run[len(run)-1].sent - run[0].sent).Seconds()
		rate := float64(len(run)-1) / seconds
		qps := math.Round(rate)
		if math.Abs(rate-qps) > drift*qps || !punctual(run, qps) || !namesSeveral(run) || t.followsWorkload(run) {
			continue
		}
		if spent[qps] == nil {
			spent[qps] = tokensSpent(requests, qps)
		}
		if spent[qps][start] < leastBurst {
			continue
		}
		if f.Seconds, f.Count = f.Seconds+seconds, f.Count+float64(len(run)-1); seconds > longest {
			f.Requests, f.Phase, longest = qps, run[0].phase, seconds
		}
		start += len(run) - 2
	}
	return f
}

// evenRun returns the first requests, as far as their gaps are like the first gap, and are spent waiting.
func evenRun(requests []request) []request {
	first := requests[1].sent - requests[0].sent
	for i := 1; i < len(requests); i++ {
		if gap := requests[i].sent - requests[i-1].sent; math.Abs(float64(gap-first)) >= jitter*float64(first) || 2*requests[i-1].Took > gap {
			return requests[:i]
		}
	}
	return requests
}

// tokensSpent is how far a bucket of that rate has been drained by each request.
func tokensSpent(requests []request, qps float64) []float64 {
	spent := []float64{1}
	for i := 1; i < len(requests); i++ {
		spent = append(spent, max(0, spent[i-1]-qps*(requests[i].sent-requests[i-1].sent).Seconds())+1)
	}
	return spent
}

// punctual reports whether most of a run's gaps are all but exact, as a timer makes them and steady work does not.
func punctual(run []request, qps float64) bool {
	exact := 0
	for i := 1; i < len(run); i++ {
		if math.Abs(qps*(run[i].sent-run[i-1].sent).Seconds()-1) <= precision {
			exact++
		}
	}
	return 3*exact >= 2*(len(run)-1)
}

// namesSeveral tells a backlog from a ticker that asks for the same thing each time, and from a few that take turns.
func namesSeveral(run []request) bool {
	const mostTickers = 3
	different := lists.GroupBy(run, func(r request) [3]string { return [3]string{r.Verb, r.Resource, r.Name} })
	return len(different) > mostTickers && slices.ContainsFunc(run, func(r request) bool { return r.Name != run[0].Name })
}

// followsWorkload is true if the workload's operations came at the same rate.
func (t *Traffic) followsWorkload(run []request) bool {
	before := func(at time.Duration) int {
		return sort.Search(len(t.operations), func(i int) bool { return t.operations[i] >= at })
	}
	operations := before(run[len(run)-1].sent) - before(run[0].sent)
	return math.Abs(float64(operations-(len(run)-1))) <= max(1, 0.1*float64(len(run)))
}
