package detect

import (
	"cmp"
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
		for _, q := range measure.Counted(p) {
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

// steadyWork finds the first loop, or else the first phase in which the subject worked on although nothing was asked of it.
func steadyWork(t Trial) []Found {
	var polling []Found
	for i, p := range t.Record.Phases {
		if f, loops := t.Loop(i); loops {
			return []Found{{SideFinding: f}}
		}
		f := result.SideFinding{Kind: result.FindingPolling, Advisory: true, Phase: p.Name, Objects: t.ownObjects(i)}
		reconciles, _ := t.Value(measure.Reconciles, p.Name)
		requeues, _ := t.Value(measure.Requeues, p.Name)
		operations, _ := t.Value(measure.Operations, p.Name)
		switch s := p.Steady; {
		case polling != nil || s != nil && Retries(s):
			continue
		case s != nil:
			f.Reconciles, f.Requests = s.Reconciles/s.Seconds, s.Requests/s.Seconds
		case operations == 0 && f.Objects > 0 && requeues >= 3 && !slices.ContainsFunc(p.ByProcess(), func(own result.Phase) bool { return len(own.Spans) != 1 || own.Spans[0].First == "" }):
			requests, _ := t.Value(measure.Requests, p.Name)
			f.Reconciles, f.Requests = reconciles/(p.End-p.Start), requests/(p.End-p.Start)
		default:
			continue
		}
		polling = []Found{{SideFinding: f}}
	}
	return polling
}

// Retries reports whether a subject that does not go quiet is mostly trying failed reconciles again.
func Retries(s *result.Steady) bool { return s.Errors > 0 && 2*s.Errors >= s.Reconciles }

// Loop is the one definition of a loop. In a phase, with nothing asked of it, the subject rolled out an object again and
// again, worked on faster than any polling, or kept waking itself with its own writes.
func (t Trial) Loop(phase int) (f result.SideFinding, loops bool) {
	p, rewrites := t.Record.Phases[phase], t.States.Rewrites(phase)
	f = result.SideFinding{Kind: result.FindingHotLoop, Phase: p.Name, Objects: t.ownObjects(phase), Field: rewrites.Field, Rollouts: rewrites.Rollouts}
	if f.Rollouts > 0 || p.Steady == nil || Retries(p.Steady) {
		return f, f.Rollouts > 0
	}
	f.Reconciles, f.Requests = p.Steady.Reconciles/p.Steady.Seconds, p.Steady.Requests/p.Steady.Seconds
	reconciles, _ := t.Value(measure.Reconciles, p.Name)
	requeues, _ := t.Value(measure.Requeues, p.Name)
	wakesItself := f.Field != "" && f.Reconciles > 0 && 4*requeues < reconciles
	return f, wakesItself || cmp.Or(f.Reconciles, f.Requests/2) >= loopRate*float64(max(1, f.Objects))
}
