package analysis

import (
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// addGate judges each side by its faults and by the run's budgets. It passes only what it could have failed.
func (a *analyzer) addGate() {
	run := a.folder.Run
	if run.Gate == nil {
		return
	}
	outcome := &result.GateOutcome{Informational: run.Gate.Informational, Rows: []result.GateRow{}}
	a.summary.Gate = outcome
	outcome.Incomplete = slices.ContainsFunc(a.sides, func(side *side) bool { return len(side.trials) < run.Trials }) ||
		run.Adaptive != nil && run.Adaptive.Ended == ""
	a.applyBudgets(run.Gate)
	a.noteUnusedAccepts(run.Gate)
	a.noteIf(len(a.gated) == 0 && len(a.reference.trials) > 0 && (len(run.Gate.Budgets) > 0 || !run.Checked()), result.Caveat{Kind: result.CaveatNothingGated})
	for _, side := range a.sides {
		a.noteIf(a.neverStarted(side), result.Caveat{Kind: result.CaveatNeverStarted, Side: side.Name})
	}
	for _, side := range a.sides[1:] {
		rows := a.gateRows(side)
		outcome.Rows = append(outcome.Rows, rows...)
		a.noteDoubts(side, rows)
		a.noteNewWatches(side, rows)
		forbidden, fails := a.faults(side)
		side.failsGate = forbidden || fails || len(a.unaccepted(side)) > 0 || slices.ContainsFunc(rows, func(row result.GateRow) bool { return row.Status.Fails() })
		switch {
		case forbidden: // A side's roles are its own, whatever follows from them.
			outcome.Failed = true
		case !side.failsGate, a.neverStarted(side) != a.neverStarted(a.reference):
		case side.comparison.Limited:
			outcome.Limited = true
		default:
			outcome.Failed = true
		}
	}
	a.noteReach()
	a.noteIf(run.Quick, result.Caveat{Kind: result.CaveatQuick})
	outcome.Outcome, outcome.ToAccept = conclude(outcome), a.toAccept(outcome)
}

// noteIf adds a caveat to the gate's outcome, if it holds.
func (a *analyzer) noteIf(holds bool, c result.Caveat) {
	if holds {
		a.summary.Gate.Caveats = append(a.summary.Gate.Caveats, c)
	}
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
	confirmed := slices.ContainsFunc(s.CaseFindings(), func(f result.CaseFinding) bool { return !f.Acceptable() })
	// A quick run is often a smoke test, and keeps its exit code for what one trial cannot prove.
	return forbidden, fails && !run.Quick || ruled || confirmed
}

func (a *analyzer) gateRows(side *side) []result.GateRow {
	if len(side.trials) == 0 {
		return nil
	}
	rows := side.comparison.Budgets(a.gated, a.budgets)
	for i, row := range rows {
		rows[i].Side = side.Name
		if overBudget(row) && a.acceptsCost(side, a.gated[i]) {
			rows[i].Status = result.Accepted
		}
	}
	return rows
}

// noteDoubts says what keeps the gate from judging a side fully.
func (a *analyzer) noteDoubts(side *side, rows []result.GateRow) {
	run, n, m := a.folder.Run, len(a.reference.trials), len(side.trials)
	noteIf := func(holds bool, c result.Caveat) {
		c.Side = side.Name
		a.noteIf(holds, c)
	}
	if m == 0 {
		noteIf(len(side.runaways) == 0, result.Caveat{Kind: result.CaveatNotJudged})
		return
	}
	noteIf(a.reference.doesNotWork() && side.doesNotWork() && !a.neverStarted(side), result.Caveat{Kind: result.CaveatNothingWorks})
	noteIf(a.lacksHistory && run.Workload.Unchecked, result.Caveat{Kind: result.CaveatNoHistory})
	uncompared := learn.Uncompared(a.reference.histories, side.histories)
	noteIf(len(uncompared) > 0 && !run.Quick, result.Caveat{Kind: result.CaveatUncompared, Patterns: uncompared})
	for _, row := range lists.Filter(rows, func(row result.GateRow) bool { return row.Status != result.Disappeared }) {
		measured, able := len(measure.Samples(side.trials, row.Metric, row.Phase)), len(measure.Able(side.trials, row.Metric))
		noteIf(measured == 0, result.Caveat{Kind: result.CaveatUnmeasured, Patterns: []string{row.Metric}})
		noteIf(measured > 0 && measured < able, result.Caveat{Kind: result.CaveatPartlyMeasured, Metric: row.Metric, Phase: row.Phase, Count: measured, Trials: able})
	}
	noteIf(len(rows) > 0 && !a.design.CanDecide(len(rows), n, m) && !run.Quick && side.unconverged() == nil,
		result.Caveat{Kind: result.CaveatCannotFail, Count: len(rows), Trials: min(n, m), Needed: a.design.TrialsToDecide(len(rows))})
	unproven := func(row result.GateRow) bool { return row.Status == result.Unproven || row.Status == result.NotJudged }
	stopped := run.Adaptive != nil && (run.Adaptive.Ended == result.EndedRoundLimit || run.Adaptive.Ended == result.EndedTimeLimit)
	noteIf(stopped && m < judge.FullRounds && (side.mayLeak || slices.ContainsFunc(rows, unproven)), result.Caveat{Kind: result.CaveatCutShort})
	a.summary.Gate.Caveats = append(a.summary.Gate.Caveats, a.suspects(side)...)
}

// suspects are the faults that only a side shows, too seldom to rule out chance.
func (a *analyzer) suspects(side *side) []result.Caveat {
	var caveats []result.Caveat
	add := func(kind, phase string, count int) {
		caveats = append(caveats, result.Caveat{Kind: result.CaveatSuspect, Side: side.Name, Detail: kind, Phase: phase, Count: count, Trials: len(side.trials)})
	}
	for _, v := range side.comparison.Suspect {
		add(v.Kind, v.Phase, v.Trials)
	}
	for _, f := range a.summary.Findings {
		if f.Side == side.Name && f.Kind == result.FindingHotLoop && !f.New && (stats.Rate{Shown: f.Trials}).Recurs(stats.Rate{Shown: f.ReferenceTrials}) {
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

func (s *side) doesNotWork() bool { return s.fails() || s.unconverged() != nil }

// addBaseWorkload holds the gate's outcome to the run of the base's workload, if a pull request edited the workload.
func (a *analyzer) addBaseWorkload() error {
	if !a.folder.Run.Gate.NeedsBaseWorkload() {
		return nil
	}
	gate := a.summary.Gate
	gate.BaseWorkload = &result.BaseWorkload{Outcome: result.GateInconclusive}
	if dir := filepath.Join(a.folder.Dir, result.BaseWorkloadDir); result.RunManifest.In(dir) {
		folder, err := result.Open(dir)
		if err != nil {
			return err
		}
		other, err := Summarize(folder)
		if err != nil {
			return err
		}
		gate.BaseWorkload = &result.BaseWorkload{Outcome: other.Gate.Outcome, Opening: other.Opening}
		if len(other.Failures) > 0 {
			gate.BaseWorkload.Outcome = result.GateFailed
		}
		gate.ToAccept = acceptBoth(gate, other.Gate.ToAccept)
	}
	gate.Failed = gate.Failed || gate.BaseWorkload.Outcome == result.GateFailed
	gate.Outcome = conclude(gate)
	return nil
}

// acceptBoth adds what the base's workload needs accepted. Only replacing that workload accepts a broken rule of it.
func acceptBoth(gate *result.GateOutcome, other *result.ToAccept) *result.ToAccept {
	own := gate.ToAccept
	if other == nil && gate.BaseWorkload.Outcome == result.GateFailed {
		other = &result.ToAccept{Names: []string{result.AcceptWorkload}}
	}
	switch {
	case other == nil, own == nil && gate.Failed:
		return own
	case own == nil:
		return other
	}
	return &result.ToAccept{Names: slices.Compact(slices.Sorted(slices.Values(append(own.Names, other.Names...)))), Costs: append(own.Costs, other.Costs...)}
}
