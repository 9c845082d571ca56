package bench

import (
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
)

const leastPatience = 500 * time.Millisecond

// patienceOf returns, for each phase that a trial got right, twice the longest that an operation took there.
func patienceOf(trials []result.Trial) map[string]time.Duration {
	patience := map[string]time.Duration{}
	for _, t := range trials {
		right := map[string]bool{}
		for _, p := range t.Phases {
			if t.Invalid == "" && len(p.Violations)+len(p.Outstanding) == 0 {
				right[p.Name], patience[p.Name] = true, max(patience[p.Name], leastPatience)
			}
		}
		for _, o := range t.Operations {
			if right[o.Phase] && o.Outcome == result.Converged {
				patience[o.Phase] = max(patience[o.Phase], time.Duration(2*o.Latency*float64(time.Second)))
			}
		}
	}
	return patience
}

// broken reports whether every trial of a side so far has left most operations unfinished.
func (r *runner) broken(side int) bool {
	trials := r.folder.Valid(r.Sides[side].Name)
	return len(trials) > 0 && !slices.ContainsFunc(trials, func(t result.Trial) bool { return !t.Unconverged() })
}
