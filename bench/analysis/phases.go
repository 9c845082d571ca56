package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// mostOfIt is the share of a difference that its phases must hold.
const mostOfIt = 2.0 / 3

// phasesOf returns the phases in which a row's difference between two sides arose.
func (a *analyzer) phasesOf(before, after *side, pair judge.Pair, difference float64) []string {
	kind := measure.FamilyOf(pair.Metric).Kind
	switch {
	case difference == 0:
		return nil
	case kind == measure.Level:
		return []string{a.firstShown(before, after, pair, difference)}
	case pair.Phase != result.AllPhases:
		return []string{pair.Phase}
	}
	gains := map[string]float64{}
	for _, phase := range a.summary.Phases {
		var gain float64
		if kind == measure.Latency {
			// A percentile moves because operations cross it, however slow the others are.
			limit := stats.Median(measure.Samples(before.trials, pair.Metric, pair.Phase)) + difference/2
			gain = after.slowerThan(limit, pair.Metric, phase) - before.slowerThan(limit, pair.Metric, phase)
		} else {
			gain, _ = shift(before, after, pair.Metric, phase)
		}
		gains[phase] = max(0, gain/difference)
	}
	return fewestWithMost(a.summary.Phases, gains)
}

func shift(before, after *side, metric, phase string) (difference float64, measured bool) {
	x, y := measure.Samples(before.trials, metric, phase), measure.Samples(after.trials, metric, phase)
	if len(x) == 0 || len(y) == 0 {
		return 0, false
	}
	return stats.Median(y) - stats.Median(x), true
}

// atEveryCheckpoint stands all goroutines in for the steady ones, which show only from their second checkpoint.
func atEveryCheckpoint(metric string) string {
	if metric == measure.Steady {
		return measure.Goroutines
	}
	return metric
}

// firstShown returns the phase from which a level has kept over half of the difference that it has at a row.
func (a *analyzer) firstShown(before, after *side, pair judge.Pair, difference float64) string {
	metric, first := atEveryCheckpoint(pair.Metric), pair.Phase
	for _, phase := range slices.Backward(a.summary.Phases[:slices.Index(a.summary.Phases, pair.Phase)]) {
		earlier, measured := shift(before, after, metric, phase)
		if !measured {
			continue
		}
		if earlier/difference <= 0.5 {
			break
		}
		first = phase
	}
	return first
}

// slowerThan is how many of a latency's operations in a phase took longer than a limit, in the mean trial.
func (s *side) slowerThan(limit float64, metric, phase string) float64 {
	var kind string
	if parts := strings.Split(metric, "/"); len(parts) > 2 {
		kind = strings.Join(parts[1:len(parts)-1], "/")
	}
	var count float64
	for _, t := range s.records {
		for _, o := range t.Operations {
			slower := o.Latency > limit || o.Outcome == result.TimedOut
			if metric == measure.OutlivedMax {
				slower = o.Outlived > limit && o.Outcome != result.TimedOut
			}
			if slower && o.Phase == phase && o.Outcome != result.NoEffect && (kind == "" || o.Kind == kind) {
				count++
			}
		}
	}
	return count / float64(len(s.records))
}

// fewestWithMost keeps the order of the phases. It returns none if none gained.
func fewestWithMost(phases []string, gains map[string]float64) []string {
	var total, held float64
	for _, phase := range phases {
		total += gains[phase]
	}
	chosen := map[string]bool{}
	for _, phase := range slices.SortedStableFunc(slices.Values(phases), func(x, y string) int { return cmp.Compare(gains[y], gains[x]) }) {
		if held < mostOfIt*total {
			chosen[phase], held = true, held+gains[phase]
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(phases), func(phase string) bool { return !chosen[phase] })
}

// addGatedPhases covers the rows that are over budget by the gate's own test, which is one-sided.
func (a *analyzer) addGatedPhases() {
	if a.summary.Gate == nil {
		return
	}
	for _, row := range a.summary.Gate.Rows {
		if row.Status != result.OverBudget && row.Status != result.Undecided && row.Status != result.Accepted {
			continue
		}
		m, _ := a.summary.Metric(row.Metric, row.Phase)
		i := slices.Index(a.summary.Sides, row.Side)
		if change := m.Values[i].Change; change != nil {
			m.Values[i].Phases = a.phasesOf(a.sides[0], a.sides[i], judge.Pair{Metric: row.Metric, Phase: row.Phase}, change.Estimate)
		}
	}
}
