package analysis

import (
	"path"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

// crashes looks at invalid trials too, since running one again does not undo its panic.
func (a *analyzer) crashes() []result.Crash {
	// A panic that both sides recover from must not hide one that ends a side.
	return append(a.crashesThat(false), a.crashesThat(true)...)
}

func (a *analyzer) crashesThat(recovered bool) []result.Crash {
	var crashes []result.Crash
	reference, referenceTrials := a.crashOf(a.sides[0], recovered)
	for _, side := range a.sides {
		crash, trials := a.crashOf(side, recovered)
		if crash.Trials == 0 {
			continue
		}
		if side.comparison != nil && referenceTrials > 0 {
			crash.ReferenceTrials = reference.Trials
			crash.New = crash.Trials >= 2 && reference.Trials == 0 || judge.SetsApart(crash.Trials, trials, reference.Trials, referenceTrials)
			side.comparison.Wrong = side.comparison.Wrong || crash.New
		}
		crashes = append(crashes, crash)
	}
	return crashes
}

// crashOf also returns how many trials the side began.
func (a *analyzer) crashOf(side *side, recovered bool) (crash result.Crash, trials int) {
	panicked := false
	for _, t := range a.folder.Trials {
		if t.Side != side.Name {
			continue
		}
		log, _ := a.folder.ReadCapture(t, result.LogFile) // A trial without one shows no panic.
		found := symptom.FindPanic(log, side.Module)
		// One that ended a valid trial's process with no exit came as the harness stopped it.
		if found.Recovered != recovered || !recovered && len(t.Exits) == 0 && (t.Conclusive() || t.Disturbed) {
			found = symptom.Panic{}
		}
		crashed := found.Message != "" || !recovered && len(t.Exits) > 0
		if crashed || !t.Attribution {
			trials++
		}
		switch file := path.Join(t.Dir, result.LogFile); {
		case !crashed:
			continue
		case found.Message != "" && !panicked:
			crash.Message, crash.Frame, crash.Recovered, crash.Log, panicked = found.Message, found.Frame, found.Recovered, file, true
		case crash.Trials == 0:
			crash.Message, crash.Log = t.Exits[0].Status, file
		}
		crash.Side, crash.Trials = side.Name, crash.Trials+1
	}
	if !panicked && crash.Trials < 2 {
		return result.Crash{}, trials // The machine may have killed it.
	}
	return crash, trials
}
