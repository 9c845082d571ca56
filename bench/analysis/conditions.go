package analysis

import (
	"fmt"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// lengthWarnings tells of sides whose trials differ in length, since the longer pays for more background work.
func (s *study) lengthWarnings(side *side) []string {
	const notable = 1.2
	a, b := measure.Samples(s.sides[0].trials, measure.Duration, result.AllPhases), measure.Samples(side.trials, measure.Duration, result.AllPhases)
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	reference, own := stats.Median(a), stats.Median(b)
	if max(reference, own) <= notable*min(reference, own) {
		return nil
	}
	return []string{fmt.Sprintf("A trial lasts %s on %s and %s on %s. The longer pays for more background work and scrapes, in requests, CPU time and allocations.",
		amount(reference, result.Seconds), s.sides[0].Name, amount(own, result.Seconds), side.Name)}
}

// stealWarnings tells of trials during which a virtual machine's host gave its CPUs to others.
func stealWarnings(side *side) []string {
	const notable = 0.05
	count, most := 0, 0.0
	for _, t := range side.trials {
		if t.Record.Stolen > notable {
			count, most = count+1, max(most, t.Record.Stolen)
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The machine's host took up to %.0f%% of its CPU time during %d of %s's %s, which makes timings noisy.",
		100*most, count, side.Name, plural(len(side.trials), "trial"))}
}
