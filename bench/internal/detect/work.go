package detect

import (
	"maps"
	"net/http"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// loopRate is the reconciles an object a second from which steady work is no polling that anyone meant.
	loopRate = 5
	// failingShare is the share of failing reconciles from which the rest says little. Conflicts alone stay below it.
	failingShare = 0.75
)

// idleness finds a subject that neither reconciled nor wrote under the workload.
func idleness(t Trial) []Found {
	reconciles, _ := t.Value(measure.Reconciles, result.AllPhases)
	if len(t.Record.Operations) == 0 || reconciles > 0 {
		return nil
	}
	for _, p := range t.Record.Phases {
		if p.API == nil || slices.ContainsFunc(p.API.Requests, func(q result.Requests) bool { return q.Verb != "watch" && q.Resource != "leases" && q.Count > 0 }) {
			return nil
		}
	}
	return []Found{{SideFinding: result.SideFinding{Kind: result.FindingNotExercised, Watched: slices.Sorted(maps.Keys(t.Inventory.Watched))}}}
}

func failingReconciles(t Trial) []Found {
	f := result.SideFinding{Kind: result.FindingReconcileErrors}
	f.Of, _ = t.Value(measure.Reconciles, result.AllPhases)
	f.Count, _ = t.Value(measure.Errors, result.AllPhases)
	some := someFailures(t, f)
	if f.Count < 3 || f.Count < failingShare*f.Of || len(t.Record.Faults) > 0 && f.Count < f.Of {
		return some
	}
	for i := range some {
		some[i].Weak = true // The fault covers it.
	}
	f.Share = min(1, f.Count/f.Of)
	return append(some, Found{SideFinding: f})
}

// someFailures leaves out the errors that a conflict or an injected fault can account for.
func someFailures(t Trial, f result.SideFinding) []Found {
	f.Count, f.Advisory = 0, true
	most := 0.0
	for _, p := range t.Record.Phases {
		failed, _ := t.Value(measure.Errors, p.Name)
		for _, q := range requestsOf(p) {
			if q.Injected || q.Status == http.StatusConflict {
				failed -= float64(q.Count)
			}
		}
		if f.Count += max(0, failed); failed > most {
			f.Phase, most = p.Name, failed
		}
	}
	return threshold{count: 10, share: 0.1}.apply(f)
}

// steadyWork finds the worst phase in which the subject worked on although nothing was asked of it.
func steadyWork(t Trial) []Found {
	var worst []Found
	for i, p := range t.Record.Phases {
		f := result.SideFinding{Kind: result.FindingPolling, Advisory: true, Phase: p.Name, Objects: t.ownObjects(i)}
		reconciles, _ := t.Value(measure.Reconciles, p.Name)
		requeues, _ := t.Value(measure.Requeues, p.Name)
		operations, _ := t.Value(measure.Operations, p.Name)
		switch s := p.Steady; {
		case s != nil && s.Errors > 0 && 2*s.Errors >= s.Reconciles: // Those are retries.
			continue
		case s != nil:
			f.Reconciles, f.Requests = s.Reconciles/s.Seconds, s.Requests/s.Seconds
			rate, field := f.Reconciles, t.States.Loop(i).Field
			if rate == 0 {
				rate = f.Requests / 2
			}
			if rate >= loopRate*float64(max(1, f.Objects)) || field != "" && f.Reconciles > 0 && 4*requeues < reconciles {
				f.Kind, f.Field, f.Advisory = result.FindingHotLoop, field, false
			}
		case operations == 0 && f.Objects > 0 && requeues >= 3 && len(p.Spans) == 1 && p.Spans[0].First != "":
			requests, _ := t.Value(measure.Requests, p.Name)
			f.Reconciles, f.Requests = reconciles/(p.End-p.Start), requests/(p.End-p.Start)
		default:
			continue
		}
		if worst == nil || f.Kind == result.FindingHotLoop && worst[0].Kind != f.Kind {
			worst = []Found{{SideFinding: f}}
		}
	}
	return worst
}

// Loops reports whether a phase ended with the subject at work on nothing, faster than any polling. It suits a plan
// of few objects.
func Loops(p result.Phase) bool {
	return p.Steady != nil && max(p.Steady.Reconciles, p.Steady.Requests/2) >= loopRate*p.Steady.Seconds
}
