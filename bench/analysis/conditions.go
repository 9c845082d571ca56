package analysis

import (
	"fmt"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/words"
	"github.com/reconbench/reconbench/bench/result"
)

// lengthWarnings tells of sides whose trials differ in length, since the longer pays for more background work.
func (s *study) lengthWarnings() []string {
	const notable = 1.2
	var reference float64
	var lengths []string
	for i, side := range s.sides {
		samples := measure.Samples(side.trials, measure.Duration, result.AllPhases)
		if len(samples) == 0 {
			if i == 0 {
				return nil
			}
			continue
		}
		own := stats.Median(samples)
		if i == 0 {
			reference = own
		}
		if i == 0 || max(reference, own) > notable*min(reference, own) {
			lengths = append(lengths, words.Amount(own, result.Seconds)+" on "+side.Name)
		}
	}
	if len(lengths) < 2 {
		return nil
	}
	return []string{"A trial lasts " + words.List(lengths) + ". A longer one pays for more background work and scrapes, in requests, CPU time and allocations."}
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
		100*most, count, side.Name, words.Plural(len(side.trials), "trial"))}
}
