package analysis

import (
	"cmp"
	"net/http"
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// log is empty for a trial without one, which then shows nothing.
func (a *analyzer) log(t result.Trial) []byte {
	log, _ := a.folder.ReadCapture(t, result.LogFile)
	return log
}

// readCrashes looks at invalid trials too, since running one again does not undo its panic. It counts the panics that
// a side recovers from by themselves, so that one which both sides have cannot hide one that ends a side.
func (a *analyzer) readCrashes(side *side) {
	for _, t := range side.attempts {
		crashes := lists.Filter(symptom.Crashes(t, a.log(t), side.Module), func(c result.Crash) bool { return !c.Exited || side.standsForRound(t) })
		if len(crashes) > 0 || !t.Attribution {
			side.begun++
		}
		for _, c := range crashes {
			c.Side, c.Trials, c.Log = side.Name, 1, path.Join(t.Dir, result.LogFile)
			switch i := slices.IndexFunc(side.crashes, c.Like); {
			case i < 0:
				side.crashes = append(side.crashes, c)
			case side.crashes[i].Exited && !c.Exited: // A panic says more than an exit status.
				c.Trials += side.crashes[i].Trials
				side.crashes[i] = c
			default:
				side.crashes[i].Trials++
			}
		}
	}
}

// standsForRound is false of a trial whose subject never started, or that was run again and then ran its course.
// The machine may be to blame for an exit in one of those.
func (s *side) standsForRound(t result.Trial) bool {
	return started(t) && !slices.ContainsFunc(s.attempts, func(next result.Trial) bool {
		return next.Round == t.Round && next.Attempt > t.Attempt && next.Conclusive()
	})
}

func started(t result.Trial) bool { return t.SetUp > 0 || t.Conclusive() }

// crashesAgainst marks the crashes that set a side apart from a reference.
func (s *side) crashesAgainst(reference *side) []result.Crash {
	crashes := slices.Clone(s.crashes)
	if s == reference || reference.begun == 0 {
		return crashes
	}
	for i := range crashes {
		c := &crashes[i]
		if known := slices.IndexFunc(reference.crashes, c.Like); known >= 0 {
			c.ReferenceTrials = reference.crashes[known].Trials
		}
		own, other := stats.Rate{Shown: c.Trials, Of: s.begun}, stats.Rate{Shown: c.ReferenceTrials, Of: reference.begun}
		// The machine may have killed it once.
		c.New = own.Recurs(other) || (c.Trials >= 2 || !c.Exited) && own.Exceeds(other)
	}
	return crashes
}

// forbiddenAgainst returns a finding for each permission that a side's roles lack, and marks those that are new.
func (s *side) forbiddenAgainst(reference *side) []result.SideFinding {
	trials := s.records
	if len(trials) == 0 { // Its roles may be why.
		trials = lists.Filter(s.attempts, func(t result.Trial) bool { return !t.Attribution })
	}
	var findings []result.SideFinding
	for _, t := range trials {
		for _, o := range lists.Filter(t.Obstacles, func(o result.Obstacle) bool { return o.Cause == result.Forbidden }) {
			f := result.SideFinding{Side: s.Name, Kind: result.FindingRBAC, Trials: 1, Request: &o}
			if i := slices.IndexFunc(findings, f.Like); i >= 0 {
				findings[i].Trials++
				findings[i].Request.Count += o.Count
			} else {
				findings = append(findings, f)
			}
		}
	}
	slices.SortFunc(findings, func(x, y result.SideFinding) int {
		a, b := x.Request, y.Request
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.Verb, b.Verb))
	})
	if s == reference {
		return findings
	}
	for i, f := range findings {
		refused := reference.rate(func(t result.Trial) bool { return slices.ContainsFunc(t.Obstacles, f.Request.Like) })
		findings[i].ReferenceTrials = refused.Shown
		// Roles do not vary by chance, so one refusal of what the reference is always allowed is enough.
		findings[i].New = refused.Shown == 0 && reference.wasAllowed(f.Request) || stats.Rate{Shown: f.Trials, Of: len(trials)}.Exceeds(refused)
	}
	return findings
}

// rate counts the valid trials that show something.
func (s *side) rate(shows func(result.Trial) bool) stats.Rate {
	return stats.Rate{Shown: len(lists.Filter(s.records, shows)), Of: len(s.records)}
}

func (s *side) wasAllowed(o *result.Obstacle) bool {
	same := func(r result.Requests) bool {
		return r.Verb == o.Verb && r.Group == cmp.Or(o.Group, result.CoreGroup) && r.Resource == o.Resource &&
			r.Subresource == o.Subresource && r.Status < http.StatusBadRequest
	}
	return slices.ContainsFunc(s.records, func(t result.Trial) bool { return slices.ContainsFunc(measure.Counted(t.Phases...), same) })
}

// failures lists what the run's workload fails on, as far as a side shows it in any trial. A reference is left out if
// there are other sides, so that the change which fixes it passes.
func (a *analyzer) failures() []result.Failed {
	var failures []result.Failed
	for _, side := range a.sides[min(1, len(a.sides)-1):] {
		for _, on := range a.folder.Run.Workload.FailOn {
			if trials := side.trialsThatShow(on); trials > 0 {
				failures = append(failures, result.Failed{Side: side.Name, On: on, Trials: trials})
			}
		}
	}
	return failures
}

func (s *side) trialsThatShow(failure result.Failure) (trials int) {
	switch {
	case failure == result.FailLoop:
		return s.trialsWith(result.FindingHotLoop, false)
	case failure == result.FailViolation:
		return s.rate(func(t result.Trial) bool {
			return slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return len(p.Violations) > 0 })
		}).Shown
	case failure == result.FailPanic && slices.ContainsFunc(s.attempts, started): // A subject that never started has not met the workload.
		for _, c := range s.crashes {
			trials = max(trials, c.Trials)
		}
	}
	return trials
}
