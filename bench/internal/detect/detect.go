// Package detect finds the waste and the faults that one trial shows by itself.
//
// Every detector is a pure function of the trial's record. docs/findings.md gives the thresholds.
package detect

import (
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// Trial is what the detectors read.
type Trial struct {
	*measure.Trial
	// Traffic and States come from the history. Either may be nil.
	Traffic *Traffic
	States  *learn.Trial
	// Releases are when the replies went on that this trial held back, to trace their requests.
	Releases []time.Duration
}

// Found is a finding with its evidence, but no side and no count of trials.
type Found struct {
	result.SideFinding
	// Weak is set if it reaches only half of its threshold. That is too little to report, and too much to call absent.
	Weak bool
}

// Findings runs every detector.
func Findings(t Trial) []Found {
	return slices.Concat(
		idleness(t), steadyWork(t), failingReconciles(t), throttling(t), conflicts(t), unchangedWrites(t), caches(t), watchLeak(t), seriesLeaks(t),
	)
}

// CanShow is false if the trial lacks what a finding is read from, so that its absence says nothing.
func (t Trial) CanShow(f result.SideFinding) bool {
	switch {
	case f.Kind == result.FindingUnfilteredCache, f.Kind == result.FindingThrottled:
		return t.Traffic != nil
	case f.Kind == result.FindingLeak && f.About == measure.Watches:
		return t.canLeakWatches()
	case f.Kind == result.FindingLeak:
		return t.Inventory.OrphanedSeries != nil
	}
	return true
}

// threshold is the least count, and the least share of a total, that is worth a finding.
type threshold struct{ count, share float64 }

// apply keeps a finding whose Count and Of reach the threshold, or half of it.
func (t threshold) apply(f result.SideFinding) []Found {
	f.Share = f.Count / max(1, f.Of, f.Count)
	strength := min(f.Count/t.count, f.Share/t.share)
	if strength < 0.5 {
		return nil
	}
	return []Found{{SideFinding: f, Weak: strength < 1}}
}
