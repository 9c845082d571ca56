package judge

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// ViolationsPerTrial is the mean number of violations in trials, over all their phases.
func ViolationsPerTrial(trials []*measure.Trial) float64 {
	count := 0
	for _, t := range trials {
		count += lists.Sum(t.Record.Phases, func(p result.Phase) int { return len(p.Violations) })
	}
	return float64(count) / float64(max(1, len(trials)))
}

// ManyObjects is how many objects must show something in every trial for three trials to rule out a race.
const ManyObjects = 5

// violationCounts has, for one kind of violation at one phase, the number in each trial of two sides.
type violationCounts struct {
	phase, kind, learned string
	reference, side      []float64
}

// countViolations keeps the order in which they were first seen.
func countViolations(reference, side []*measure.Trial) []*violationCounts {
	var all []*violationCounts
	byKey := map[[3]string]*violationCounts{}
	for i, t := range slices.Concat(side, reference) {
		for _, p := range t.Record.Phases {
			for _, v := range p.Violations {
				key := [3]string{p.Name, v.Kind, v.Learned}
				if byKey[key] == nil {
					byKey[key] = &violationCounts{p.Name, v.Kind, v.Learned, make([]float64, len(reference)), make([]float64, len(side))}
					all = append(all, byKey[key])
				}
				if i < len(side) {
					byKey[key].side[i]++
				} else {
					byKey[key].reference[i-len(side)]++
				}
			}
		}
	}
	return all
}

func rateOf(counts []float64) stats.Rate {
	return stats.Rate{Shown: floats.Count(func(n float64) bool { return n > 0 }, counts), Of: len(counts)}
}

// steady is true if all trials are alike, or if one side alone has many in every trial.
func (n *violationCounts) steady() bool {
	switch {
	case rateOf(n.reference).Shown == 0:
		return slices.Min(n.side) >= ManyObjects
	case rateOf(n.side).Shown == 0:
		return slices.Min(n.reference) >= ManyObjects
	}
	both := slices.Concat(n.reference, n.side)
	return slices.Min(both) == slices.Max(both)
}

// compareViolations finds those that set one of the sides apart, and those that may yet do so.
func (c *Comparison) compareViolations() {
	for _, n := range countViolations(c.reference, c.side) {
		before, after := rateOf(n.reference), rateOf(n.side)
		if !n.steady() {
			c.Unsteady = append(c.Unsteady, n.kind)
		}
		if before.Of == 0 || after.Of == 0 {
			continue
		}
		v := result.NewViolation{
			Side: c.side[0].Record.Side, Phase: n.phase, Kind: n.kind, Learned: n.learned, Trials: after.Shown, ReferenceTrials: before.Shown,
			PerTrial: stats.Mean(n.side), ReferencePerTrial: stats.Mean(n.reference),
		}
		if before.Exceeds(after) || stats.Outnumbers(n.reference, n.side) {
			c.Fixed = append(c.Fixed, v)
		}
		switch {
		case after.Exceeds(before) || stats.Outnumbers(n.side, n.reference):
			c.NewViolations = append(c.NewViolations, v)
		case after.Recurs(before) || before.Shown == 0 && slices.Max(n.side) >= ManyObjects:
			c.Suspect = append(c.Suspect, v)
		}
	}
}
