package analysis

import (
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// gate judges each side by its faults and by the run's budgets. It passes only what it could have failed.
func (a *analyzer) gate() *result.GateOutcome {
	run := a.folder.Run
	if run.Gate == nil {
		return nil
	}
	outcome := &result.GateOutcome{Informational: run.Gate.Informational, Rows: []result.GateRow{}}
	outcome.Incomplete = slices.ContainsFunc(a.sides, func(side *side) bool { return len(side.trials) < run.Trials }) ||
		run.Adaptive != nil && run.Adaptive.Ended == ""
	set, budgets, unmatched := a.gatedRows(run.Gate)
	outcome.Caveats = append(a.unmatchedBudgets(unmatched), a.unusedAccepts(set)...)
	if len(set) == 0 && len(a.sides[0].trials) > 0 && (len(run.Gate.Budgets) > 0 || !run.Checked()) {
		outcome.Caveats = append(outcome.Caveats, result.Caveat{Kind: result.CaveatNothingGated})
	}
	for _, side := range a.sides {
		if a.neverStarted(side) {
			outcome.Caveats = append(outcome.Caveats, result.Caveat{Kind: result.CaveatNeverStarted, Side: side.Name})
		}
	}
	for _, side := range a.sides[1:] {
		rows := a.gateRows(side, set, budgets)
		outcome.Rows, outcome.Caveats = append(outcome.Rows, rows...), slices.Concat(outcome.Caveats, a.doubts(side, rows), a.newWatches(side, rows))
		switch forbidden, _ := a.faults(side); {
		case forbidden: // A side's roles are its own, whatever follows from them.
			outcome.Failed = true
		case !a.failsGate(side, rows), a.neverStarted(side) != a.neverStarted(a.sides[0]):
		case side.comparison.Limited:
			outcome.Limited = true
		default:
			outcome.Failed = true
		}
	}
	if run.Quick {
		outcome.Caveats = append(outcome.Caveats, result.Caveat{Kind: result.CaveatQuick})
	}
	outcome.Outcome, outcome.ToAccept = conclude(outcome), a.toAccept(outcome)
	return outcome
}

func conclude(outcome *result.GateOutcome) result.GateVerdict {
	harmless := []result.CaveatKind{result.CaveatNotGated, result.CaveatPartlyMeasured, result.CaveatUnusedAccept, result.CaveatNewWatch}
	switch {
	case outcome.Failed:
		return result.GateFailed
	case outcome.Incomplete, outcome.Limited, outcome.BaseWorkload != nil && outcome.BaseWorkload.Outcome != result.GatePassed,
		slices.ContainsFunc(outcome.Rows, func(row result.GateRow) bool { return row.Status == result.Undecided }),
		slices.ContainsFunc(outcome.Caveats, func(c result.Caveat) bool { return !slices.Contains(harmless, c.Kind) }):
		return result.GateInconclusive
	}
	return result.GatePassed
}

func (a *analyzer) neverStarted(side *side) bool {
	_, never := a.summary.NeverStarted(side.Name)
	return never
}

func (a *analyzer) failsGate(side *side, rows []result.GateRow) bool {
	forbidden, fails := a.faults(side)
	return forbidden || fails || len(a.unaccepted(side)) > 0 || slices.ContainsFunc(rows, func(row result.GateRow) bool { return row.Status.Fails() })
}

// faults reports whether a side has a new forbidden request, and whether it fails for anything else that a gate cannot accept.
func (a *analyzer) faults(side *side) (forbidden, fails bool) {
	s, run := a.summary, a.folder.Run
	for _, f := range s.Findings {
		if f.Side == side.Name && f.Fails() {
			forbidden, fails = forbidden || f.Kind == result.FindingRBAC, true
		}
	}
	fails = fails || slices.ContainsFunc(s.Crashes, func(c result.Crash) bool { return c.Side == side.Name && c.New })
	ruled := slices.ContainsFunc(side.comparison.NewViolations, func(v result.NewViolation) bool { return v.Learned == "" })
	// A quick run is often a smoke test, and keeps its exit code for what one trial cannot prove.
	return forbidden, fails && !run.Quick || ruled
}

func (a *analyzer) gateRows(side *side, set []judge.Pair, budgets []float64) []result.GateRow {
	if len(side.trials) == 0 {
		return nil
	}
	rows := side.comparison.Budgets(set, budgets)
	for i, row := range rows {
		rows[i].Side = side.Name
		if overBudget(row) && a.acceptsCost(side, row) {
			rows[i].Status = result.Accepted
		}
	}
	return rows
}

// doubts says what keeps the gate from judging a side fully.
func (a *analyzer) doubts(side *side, rows []result.GateRow) []result.Caveat {
	n, m := len(a.sides[0].trials), len(side.trials)
	var caveats []result.Caveat
	add := func(c result.Caveat) {
		c.Side = side.Name
		caveats = append(caveats, c)
	}
	if m == 0 {
		if side.runaways() == 0 {
			add(result.Caveat{Kind: result.CaveatNotJudged})
		}
		return caveats
	}
	if a.doesNotWork(a.sides[0]) && a.doesNotWork(side) && !a.neverStarted(side) {
		add(result.Caveat{Kind: result.CaveatNothingWorks})
	}
	if a.lacksHistory && a.folder.Run.Workload.Unchecked {
		add(result.Caveat{Kind: result.CaveatNoHistory})
	}
	if phases := learn.Uncompared(a.sides[0].histories, side.histories); len(phases) > 0 && !a.folder.Run.Quick {
		add(result.Caveat{Kind: result.CaveatUncompared, Patterns: phases})
	}
	for _, row := range rows {
		switch measured := len(measure.Samples(side.trials, row.Metric, row.Phase)); {
		case row.Status == result.Disappeared:
		case measured == 0:
			add(result.Caveat{Kind: result.CaveatUnmeasured, Patterns: []string{row.Metric}})
		case measured < m:
			add(result.Caveat{Kind: result.CaveatPartlyMeasured, Metric: row.Metric, Phase: row.Phase, Count: measured, Trials: m})
		}
	}
	if len(rows) > 0 && !a.design.CanFail(len(rows), n, m) && !a.folder.Run.Quick {
		add(result.Caveat{Kind: result.CaveatCannotFail, Count: len(rows), Trials: min(n, m), Needed: a.design.MinGateTrials(len(rows))})
	}
	unproven := func(row result.GateRow) bool { return row.Status == result.Unproven || row.Status == result.NotJudged }
	if a.stoppedAtLimit() && m < judge.FullRounds && (side.mayLeak || slices.ContainsFunc(rows, unproven)) {
		add(result.Caveat{Kind: result.CaveatCutShort})
	}
	for _, c := range a.suspects(side) {
		add(c)
	}
	return caveats
}

func (a *analyzer) stoppedAtLimit() bool {
	adaptive := a.folder.Run.Adaptive
	return adaptive != nil && (adaptive.Ended == result.EndedRoundLimit || adaptive.Ended == result.EndedTimeLimit)
}

// suspects are the faults that only a side shows, too seldom to rule out chance.
func (a *analyzer) suspects(side *side) []result.Caveat {
	var caveats []result.Caveat
	add := func(kind, phase string, count int) {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatSuspect, Detail: kind, Phase: phase, Count: count, Trials: len(side.trials)})
	}
	for _, v := range side.comparison.Suspect {
		add(v.Kind, v.Phase, v.Trials)
	}
	for _, f := range a.summary.Findings {
		if f.Side == side.Name && f.Kind == result.FindingHotLoop && !f.New && f.ReferenceTrials == 0 && f.Trials >= 2 {
			add(string(f.Kind), "", f.Trials)
		}
	}
	for _, c := range a.summary.Crashes {
		if c.Side == side.Name && !c.New && c.ReferenceTrials == 0 {
			add("panic", "", c.Trials)
		}
	}
	return caveats
}

func (a *analyzer) doesNotWork(side *side) bool {
	return side.fails() ||
		slices.ContainsFunc(a.summary.Caveats, func(c result.Caveat) bool { return c.Kind == result.CaveatNeverConverges && c.Side == side.Name })
}
