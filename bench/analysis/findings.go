package analysis

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// loopRate is the reconciles an object a second from which steady work is no polling that anyone meant.
	loopRate = 5
	// failingShare is the share of failing reconciles from which the rest says little. Conflicts alone stay below it.
	failingShare = 0.75
)

func (a *analyzer) findings() []result.SideFinding {
	findings := []result.SideFinding{}
	for _, side := range a.sides {
		findings = append(findings, a.forbidden(side)...)
		side.found = a.findingsOf(side)
		for _, f := range side.found {
			if side.comparison != nil && len(a.sides[0].trials) > 0 {
				f.ReferenceTrials = a.sides[0].finding(f.Kind).Trials
				f.New = judge.SetsApart(f.Trials, len(side.trials), f.ReferenceTrials, len(a.sides[0].trials))
				side.comparison.Wrong = side.comparison.Wrong || f.Fails()
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// finding has no trials if the side does not show it.
func (s *side) finding(kind result.FindingKind) result.SideFinding {
	if i := slices.IndexFunc(s.found, func(f result.SideFinding) bool { return f.Kind == kind }); i >= 0 {
		return s.found[i]
	}
	return result.SideFinding{}
}

// findingsOf gives each kind with the figures of the first trial that shows it.
func (a *analyzer) findingsOf(side *side) []result.SideFinding {
	if a.folder.Run.Imported {
		return nil
	}
	var found []result.SideFinding
	for i, t := range side.trials {
		var history *learn.Trial
		if side.histories != nil {
			history = side.histories[i]
		}
		for _, f := range []result.SideFinding{idleness(t), failingReconciles(t), steadyWork(t, history)} {
			switch known := slices.IndexFunc(found, func(o result.SideFinding) bool { return o.Kind == f.Kind }); {
			case f.Kind == "":
			case len(side.limits) > 0 && (f.Kind == result.FindingPolling || f.Kind == result.FindingReconcileErrors):
				// It waits for what this cluster cannot give, and a warning says so.
			case known >= 0:
				found[known].Trials++
			default:
				if f.Kind == result.FindingReconcileErrors || f.Kind == result.FindingNotExercised {
					f.Error = a.commonestError(t.Record)
				}
				f.Side, f.Trials = side.Name, 1
				found = append(found, f)
			}
		}
	}
	return found
}

func (a *analyzer) commonestError(t result.Trial) string {
	log, _ := a.folder.ReadCapture(t, result.LogFile) // A trial without one shows none.
	return symptom.CommonestError(log)
}

// idleness finds a subject that neither reconciled nor wrote under the workload.
func idleness(t *measure.Trial) result.SideFinding {
	reconciles, _ := t.Value(measure.Reconciles, result.AllPhases)
	if len(t.Record.Operations) == 0 || reconciles > 0 {
		return result.SideFinding{}
	}
	for _, p := range t.Record.Phases {
		if p.API == nil || slices.ContainsFunc(p.API.Requests, func(q result.Requests) bool { return q.Verb != "watch" && q.Resource != "leases" && q.Count > 0 }) {
			return result.SideFinding{}
		}
	}
	return result.SideFinding{Kind: result.FindingNotExercised, Watched: slices.Sorted(maps.Keys(t.Inventory.Watched))}
}

func failingReconciles(t *measure.Trial) result.SideFinding {
	reconciles, _ := t.Value(measure.Reconciles, result.AllPhases)
	failed, _ := t.Value(measure.Errors, result.AllPhases)
	if failed < 3 || failed < failingShare*reconciles || len(t.Record.Faults) > 0 && failed < reconciles {
		return result.SideFinding{}
	}
	return result.SideFinding{Kind: result.FindingReconcileErrors, Share: min(1, failed/reconciles)}
}

// steadyWork finds the worst phase in which the subject worked on although nothing was asked of it.
func steadyWork(t *measure.Trial, history *learn.Trial) result.SideFinding {
	var worst result.SideFinding
	for i, p := range t.Record.Phases {
		f := result.SideFinding{Kind: result.FindingPolling, Phase: p.Name, Objects: len(existing(t.Record, i))}
		reconciles, _ := t.Value(measure.Reconciles, p.Name)
		requeues, _ := t.Value(measure.Requeues, p.Name)
		operations, _ := t.Value(measure.Operations, p.Name)
		switch s := p.Steady; {
		case s != nil && s.Errors > 0 && 2*s.Errors >= s.Reconciles: // Those are retries.
			continue
		case s != nil:
			f.Reconciles, f.Requests = s.Reconciles/s.Seconds, s.Requests/s.Seconds
			rate, field := f.Reconciles, history.Loop(i).Field
			if rate == 0 {
				rate = f.Requests / 2
			}
			if rate >= loopRate*float64(max(1, f.Objects)) || field != "" && f.Reconciles > 0 && 4*requeues < reconciles {
				f.Kind, f.Field = result.FindingHotLoop, field
			}
		case operations == 0 && f.Objects > 0 && requeues >= 3 && len(p.Spans) == 1 && p.Spans[0].First != "":
			requests, _ := t.Value(measure.Requests, p.Name)
			f.Reconciles, f.Requests = reconciles/(p.End-p.Start), requests/(p.End-p.Start)
		default:
			continue
		}
		if worst.Kind == "" || f.Kind == result.FindingHotLoop && worst.Kind != f.Kind {
			worst = f
		}
	}
	return worst
}

// existing has an entry for each of the plan's objects that exists at the end of a phase: the phase that created it.
func existing(t result.Trial, phase int) []string {
	created := map[string][]string{} // Objects of two kinds may share a name.
	for _, p := range t.Phases[:phase+1] {
		for _, o := range t.Operations {
			switch own := created[o.Object]; {
			case o.Phase != p.Name:
			case o.Verb == "create":
				created[o.Object] = append(own, p.Name)
			case o.Verb == "delete" && len(own) > 0:
				created[o.Object] = own[:len(own)-1]
			}
		}
	}
	return slices.Concat(slices.Collect(maps.Values(created))...)
}
