package analysis

import (
	"path"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

// readCrashes looks at invalid trials too, since running one again does not undo its panic. It counts the panics that
// a side recovers from by themselves, so that one which both sides have cannot hide one that ends a side.
func (a *analyzer) readCrashes(side *side) {
	for _, t := range a.folder.Trials {
		if t.Side != side.Name {
			continue
		}
		log, _ := a.folder.ReadCapture(t, result.LogFile) // A trial without one shows no panic.
		crashes := slices.DeleteFunc(symptom.Crashes(t, log, side.Module), func(c result.Crash) bool { return c.Exited && !a.standsForRound(t) })
		if len(crashes) > 0 || !t.Attribution {
			side.begun++
		}
		for _, c := range crashes {
			c.Side, c.Trials, c.Log = side.Name, 1, path.Join(t.Dir, result.LogFile)
			i := slices.IndexFunc(side.crashes, c.Like)
			if i < 0 {
				side.crashes = append(side.crashes, c)
				continue
			}
			if known := side.crashes[i]; !known.Exited || c.Exited { // A panic says more than an exit status.
				c = known
			}
			c.Trials = side.crashes[i].Trials + 1
			side.crashes[i] = c
		}
	}
}

// standsForRound is false of a trial whose subject never started, or that was run again and then ran its course.
// The machine may be to blame for an exit in one of those.
func (a *analyzer) standsForRound(t result.Trial) bool {
	return started(t) && !slices.ContainsFunc(a.folder.Trials, func(next result.Trial) bool {
		return next.Side == t.Side && next.Round == t.Round && next.Attempt > t.Attempt && next.Conclusive()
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
		// The machine may have killed it once.
		c.New = c.Trials >= 2 && c.ReferenceTrials == 0 ||
			(c.Trials >= 2 || !c.Exited) && judge.SetsApart(c.Trials, s.begun, c.ReferenceTrials, reference.begun)
	}
	return crashes
}
