package bench

import (
	"context"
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
			if t.Invalid == "" && !t.Untimed && len(p.Violations)+len(p.Outstanding) == 0 {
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

// endIfBroken plans only two rounds for a gated head that does not do its work. The second rules out a bad start.
func (r *runner) endIfBroken(ctx context.Context) error {
	const rounds = 2
	run := &r.folder.Run
	if run.Adaptive == nil || run.Gate == nil || len(r.Sides) != 2 || len(r.folder.Valid(r.Sides[1].Name)) > rounds {
		return nil
	}
	for round := 1; round <= rounds; round++ {
		if err := r.fill(ctx, schedule(len(r.Sides), round, false)); err != nil || r.broken(0) || !r.broken(1) {
			return err
		}
	}
	run.Trials = rounds
	return r.folder.SaveRun()
}
