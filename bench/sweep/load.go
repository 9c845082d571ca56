package sweep

import (
	"maps"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// load gathers the evidence for a side at a point, or returns nil if no paced phase has a latency.
func (p point) load(side int, paced []string) *result.Load {
	folder, trials := p.folder, measure.Able(p.trials[side], measure.P99)
	var l *result.Load
	for _, phase := range paced {
		v := judge.Describe(trials, result.Row{Metric: measure.P99, Phase: phase})
		if 2*len(v.Samples) <= len(trials) && slices.ContainsFunc(measure.Samples(trials, measure.TimedOut, phase), isPositive) {
			v.Median, v.Interval = nil, nil
		} else if v.Median == nil {
			continue
		}
		if own := (result.Load{Phase: phase, P99: v}); l == nil || p99(own) > p99(*l) {
			l = &own
		}
	}
	if l == nil {
		return nil
	}
	processors := folder.Run.Environment.CPUs
	if own := folder.Run.Sides[side].GOMAXPROCS; own > 0 {
		processors = min(processors, own)
	}
	var offered, achieved, lag, machine, subject samples
	busy, waits := map[string]samples{}, map[string]samples{}
	for _, t := range trials {
		phase, reached := lists.Find(t.Record.Phases, func(p result.Phase) bool { return p.Name == l.Phase })
		if !reached {
			continue
		}
		took := phase.End - phase.Start - phase.Lingered
		sending, converging, gaps := spans(t.Record, l.Phase)
		offered, achieved = offered.with(gaps, sending), achieved.with(gaps, converging)
		lag = append(lag, phase.DriverLag)
		if phase.MachineBusy > 0 {
			machine = append(machine, phase.MachineBusy)
		}
		if cpu, ok := t.Value(measure.CPU, l.Phase); ok {
			subject = subject.with(cpu, took*float64(processors))
		}
		for part, worked := range t.Parts(measure.ReconcileTime, l.Phase) {
			busy[part.Name] = busy[part.Name].with(worked, took*t.Workers[l.Phase][part.Name])
		}
		for part, waited := range t.Parts(measure.QueueWait, l.Phase) {
			waits[part.Name] = waits[part.Name].with(waited, t.Parts(measure.Reconciles, l.Phase)[part])
		}
	}
	l.Offered, l.Achieved = stats.MedianOrNil(offered), stats.MedianOrNil(achieved)
	l.MachineCPU, l.SubjectCPU = stats.MedianOrNil(machine), stats.MedianOrNil(subject)
	l.Workers, l.QueueWait, l.Lag = worst(busy), worst(waits), ptr.Deref(stats.MedianOrNil(lag), 0)
	return l
}

func isPositive(n float64) bool { return n > 0 }

// p99 is infinite if the slowest operations never converged.
func p99(l result.Load) float64 { return ptr.Deref(l.P99.Median, math.Inf(1)) }

// spans returns the seconds from a phase's first operation until its last was due and until its last had
// converged, and the number of gaps between its operations.
func spans(t result.Trial, phase string) (sending, converging, gaps float64) {
	first, due, done := math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, op := range t.Operations {
		if op.Phase == phase {
			first, due, done = min(first, op.Planned), max(due, op.Planned), max(done, op.Planned+op.Latency)
			gaps++
		}
	}
	if gaps < 2 {
		return 0, 0, 0
	}
	return due - first, done - first, gaps - 1
}

// samples has a figure from each trial that measured it.
type samples []float64

// with adds a ratio, if it is defined.
func (s samples) with(amount, per float64) samples {
	if per <= 0 {
		return s
	}
	return append(s, amount/per)
}

func worst(byController map[string]samples) *result.Strain {
	var found *result.Strain
	for _, name := range slices.Sorted(maps.Keys(byController)) {
		if v := stats.MedianOrNil(byController[name]); v != nil && (found == nil || *v > found.Value) {
			found = &result.Strain{Controller: name, Value: *v}
		}
	}
	return found
}
