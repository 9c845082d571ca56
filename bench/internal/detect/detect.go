// Package detect finds the waste and the faults that one trial shows by itself.
//
// Every detector is a pure function of the trial's record. docs/check-and-hunt.md gives the thresholds.
package detect

import (
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/lists"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/senders"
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

// Findings runs every detector but [Trial.Startup].
func Findings(t Trial) []Found {
	return slices.Concat(
		steadyWork(t), failingReconciles(t), throttling(t), conflicts(t), unchangedWrites(t), caches(t), watchLeak(t), seriesLeaks(t),
		lists.Map(t.States.Defects(), func(f result.SideFinding) Found { return Found{SideFinding: f} }),
	)
}

// CanShow is false if the trial lacks what a finding is read from, so that its absence says nothing.
func (t Trial) CanShow(f result.SideFinding) bool {
	switch {
	case f.Kind == result.FindingUnfilteredCache, f.Kind == result.FindingThrottled:
		return t.Traffic != nil
	case f.Kind == result.FindingBroken:
		return t.States != nil
	case f.Kind == result.FindingLeak && f.About == measure.Watches:
		return t.canLeakWatches()
	case f.Kind == result.FindingLeak:
		return t.Inventory.OrphanedSeries != nil
	}
	return true
}

// rated keeps a finding that reaches half of its threshold. strength is 1 at the threshold.
func rated(f result.SideFinding, strength float64) []Found {
	if strength < 0.5 {
		return nil
	}
	return []Found{{SideFinding: f, Weak: strength < 1}}
}

// threshold is the least count, and the least share of a total, that is worth a finding.
type threshold struct{ count, share float64 }

func (t threshold) apply(f result.SideFinding) []Found {
	f.Share = f.Count / max(1, f.Of, f.Count)
	return rated(f, min(f.Count/t.count, f.Share/t.share))
}

// Line returns the subject's own line that sends the requests behind a finding, or "".
func Line(f result.SideFinding, trace *senders.Trace) string {
	wasted := senders.Query{Phase: result.AllPhases, Kind: func(k senders.Kind) bool { return writeName(k.Requests()) == f.About }}
	switch f.Kind {
	case result.FindingUnchangedWrites:
		wasted.Only = senders.Hold.Unchanged
		return trace.Line(wasted)
	case result.FindingConflicts:
		wasted.Only = senders.Hold.Conflict
		return trace.Line(wasted)
	case result.FindingHotLoop, result.FindingPolling:
		// A loop with a field wakes itself by the writes that change something.
		return trace.IdleLine(f.Phase, func(h senders.Hold) bool { return f.Field == "" || h.Changed })
	case result.FindingUnfilteredCache:
		if f.Phase != "" {
			return trace.Starter(func(k senders.Kind) bool { return resourceName(k.Group, k.Resource) == f.About })
		}
	}
	return ""
}
