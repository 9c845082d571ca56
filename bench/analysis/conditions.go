package analysis

import (
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// unequalLengths finds sides whose trials differ in length, since the longer pays for more background work.
func (a *analyzer) unequalLengths() []result.Caveat {
	const threshold = 1.2
	var reference float64
	var lengths []result.TrialLength
	for i, side := range a.sides {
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
		if i == 0 || max(reference, own) > threshold*min(reference, own) {
			lengths = append(lengths, result.TrialLength{Side: side.Name, Seconds: own})
		}
	}
	if len(lengths) < 2 {
		return nil
	}
	return []result.Caveat{{Kind: result.CaveatUnequalLengths, Lengths: lengths}}
}

// stolenCPU finds trials during which a virtual machine's host gave its CPUs to others.
func stolenCPU(side *side) []result.Caveat {
	const threshold = 0.05
	count, most := 0, 0.0
	for _, t := range side.trials {
		if t.Record.Stolen > threshold {
			count, most = count+1, max(most, t.Record.Stolen)
		}
	}
	if count == 0 {
		return nil
	}
	return []result.Caveat{{Kind: result.CaveatStolenCPU, Count: count, Amount: most}}
}
