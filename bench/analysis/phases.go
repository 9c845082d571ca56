package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// mostOfIt is the share of a difference that its phases must hold.
const mostOfIt = 2.0 / 3

// phasesOf returns the phases in which a row's difference from the reference arose.
func (a *analyzer) phasesOf(side *side, pair result.Row, difference float64) []string {
	kind := measure.FamilyOf(pair.Metric).Kind
	switch {
	case difference == 0:
		return nil
	case kind == measure.Level:
		return []string{a.firstShown(side, pair, difference)}
	case pair.Phase != result.AllPhases:
		return []string{pair.Phase}
	}
	gains := map[string]float64{}
	for _, phase := range a.summary.Phases {
		gain, _ := side.shift(a.reference, pair.Metric, phase)
		if kind == measure.Latency {
			// A percentile moves because operations cross it, however slow the others are.
			before, _ := a.reference.median(pair.Metric, pair.Phase)
			limit := before + difference/2
			gain = side.slowerThan(limit, pair.Metric, phase) - a.reference.slowerThan(limit, pair.Metric, phase)
		}
		gains[phase] = max(0, gain/difference)
	}
	return fewestWithMost(a.summary.Phases, gains)
}

// atEveryCheckpoint stands all goroutines in for the steady ones, which show only from their second checkpoint.
func atEveryCheckpoint(metric string) string {
	if metric == measure.Steady {
		return measure.Goroutines
	}
	return metric
}

// firstShown returns the phase from which a level has kept over half of the difference that it has at a row.
// It passes over a phase with more than twice the difference, since most of that has gone again.
func (a *analyzer) firstShown(side *side, pair result.Row, difference float64) string {
	metric, first := atEveryCheckpoint(pair.Metric), pair.Phase
	for _, phase := range slices.Backward(a.summary.Phases[:slices.Index(a.summary.Phases, pair.Phase)]) {
		earlier, measured := side.shift(a.reference, metric, phase)
		if !measured || earlier/difference > 2 {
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
	trials := measure.Able(s.trials, metric)
	for _, t := range trials {
		for _, o := range measure.OperationsIn(t.Record, phase) {
			slower := o.Latency > limit || o.Outcome == result.TimedOut
			if metric == measure.OutlivedMax {
				slower = o.Outlived > limit && o.Outcome != result.TimedOut
			}
			if slower && o.Outcome != result.NoEffect && (kind == "" || o.Kind == kind) {
				count++
			}
		}
	}
	return count / float64(len(trials))
}

// fewestWithMost keeps the order of the phases. It returns none if none gained.
func fewestWithMost(phases []string, gains map[string]float64) []string {
	total := lists.Sum(phases, func(phase string) float64 { return gains[phase] })
	var held float64
	var chosen []string
	for _, phase := range slices.SortedStableFunc(slices.Values(phases), func(x, y string) int { return cmp.Compare(gains[y], gains[x]) }) {
		if held < mostOfIt*total {
			chosen, held = append(chosen, phase), held+gains[phase]
		}
	}
	slices.SortFunc(chosen, func(x, y string) int { return slices.Index(phases, x) - slices.Index(phases, y) })
	return chosen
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
			m.Values[i].Phases = a.phasesOf(a.sides[i], result.Row{Metric: row.Metric, Phase: row.Phase}, change.Estimate)
		}
	}
}
