package analysis

import (
	"cmp"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// quotedErrors is how many kinds of error a finding quotes from the log.
const quotedErrors = 3

// detect runs the detectors on each of a side's trials.
func (a *analyzer) detect(side *side) (err error) {
	if a.folder.Run.Imported {
		return nil
	}
	if side.senders, err = measure.ReadSenders(a.folder, side.Side); err != nil {
		return err
	}
	for i, measured := range side.trials {
		t := detect.Trial{Trial: measured, Traffic: a.readings[measured.Record.Dir].traffic}
		if side.histories != nil {
			t.States = side.histories[i]
		}
		if t.Record.Dir == side.senders.Dir {
			t.Releases = side.senders.Releases
		}
		found := slices.DeleteFunc(detect.Findings(t), side.followsFromLimit)
		side.examined, side.found = append(side.examined, t), append(side.found, append(t.Startup(a.log(t.Record)), found...))
	}
	// Nothing but the loop counts of a trial that was ended for one.
	for _, t := range side.runaways {
		f := result.SideFinding{Kind: result.FindingHotLoop, Phase: t.Runaway.Phase, Runaway: t.Runaway}
		if states := a.readings[t.Dir].states; states != nil && t.Runaway.Created == "" {
			f.Field = states.LastRewritten
		}
		side.found = append(side.found, []detect.Found{{SideFinding: f}})
	}
	side.findings = a.findingsOf(side)
	return nil
}

// trialsFor counts the trials that were examined for a kind of finding.
func (s *side) trialsFor(kind result.FindingKind) int {
	switch kind {
	case result.FindingHotLoop:
		return len(s.found)
	case result.FindingThrottled:
		return len(measure.Able(s.trials, measure.Duration))
	}
	return len(s.trials)
}

// followsFromLimit is true of what a side does because it waits for what this cluster cannot give. A warning says so.
func (s *side) followsFromLimit(f detect.Found) bool {
	return len(s.clusterLimits()) > 0 && (f.Kind == result.FindingPolling || f.Kind == result.FindingReconcileErrors)
}

// findingsAgainst marks the findings that set a side apart from a reference.
func (s *side) findingsAgainst(reference *side) []result.SideFinding {
	findings := slices.Clone(s.findings)
	for i, f := range findings {
		// One trial shows these by its timing. A child that is newly broken is a violation.
		byChance := f.Trials == 1 && (f.Kind == result.FindingThrottled || f.Kind == result.FindingConflicts)
		if s != reference {
			findings[i].ReferenceTrials, findings[i].New = len(reference.showing(f, false)), s.setsApart(f, reference) && !byChance && !s.learned[f.About]
		}
	}
	return findings
}

// findingsOf gives each finding with the figures of its middle trial. Advice needs half of the trials.
func (a *analyzer) findingsOf(side *side) []result.SideFinding {
	var findings []result.SideFinding
	for _, found := range slices.Concat(side.found...) {
		if found.Weak || slices.ContainsFunc(findings, found.Like) {
			continue
		}
		shown := side.showing(found.SideFinding, false)
		slices.SortStableFunc(shown, func(x, y sighting) int { return cmp.Compare(x.Count, y.Count) })
		middle := shown[(len(shown)-1)/2]
		f := middle.SideFinding
		if f.Side, f.Trials = side.Name, len(shown); f.Advisory && 2*f.Trials < side.trialsFor(f.Kind) {
			continue
		}
		if f.Kind == result.FindingReconcileErrors || f.Kind == result.FindingNotExercised {
			f.Errors = symptom.CommonErrors(a.log(side.records[middle.trial]), quotedErrors)
		}
		f.Line = detect.Line(f, &side.senders.Trace)
		findings = append(findings, f)
	}
	return findings
}

// sighting is a finding in one of a side's trials.
type sighting struct {
	result.SideFinding
	trial int
}

func (s *side) showing(f result.SideFinding, evenWeakly bool) []sighting {
	var shown []sighting
	for trial, found := range s.found {
		if i := slices.IndexFunc(found, func(o detect.Found) bool { return o.Like(f) && (evenWeakly || !o.Weak) }); i >= 0 {
			shown = append(shown, sighting{found[i].SideFinding, trial})
		}
	}
	return shown
}

// trialsWith counts the trials that have a kind of finding, as a fault or else as advice.
func (s *side) trialsWith(kind result.FindingKind, advisory bool) int {
	return len(s.showing(result.SideFinding{Kind: kind, Advisory: advisory}, false))
}

// setsApart reports whether another side lacks a side's finding. It must be well clear of the threshold, or one that
// hovers around it would set equal sides apart.
func (s *side) setsApart(f result.SideFinding, other *side) bool {
	possible := len(other.showing(f, true)) + len(lists.Filter(other.examined, func(t detect.Trial) bool { return !t.CanShow(f) }))
	return stats.Rate{Shown: f.Trials, Of: s.trialsFor(f.Kind)}.Exceeds(stats.Rate{Shown: possible, Of: other.trialsFor(f.Kind)})
}

// markFixed names the sides that lack a finding of the reference's. One that is wrong may lack it by doing less, and a
// single trial by chance.
func (a *analyzer) markFixed() {
	for i, f := range a.summary.Findings {
		if f.Side != a.reference.Name || f.Request != nil || f.Trials < 2 {
			continue
		}
		milder := f
		milder.Advisory = true
		for _, other := range a.sides[1:] {
			c := other.comparison
			if !c.Wrong && !c.Forbidden && !c.Limited && !c.LacksMetrics && !other.fails() && a.reference.setsApart(f, other) && a.reference.setsApart(milder, other) {
				a.summary.Findings[i].MendedBy = append(a.summary.Findings[i].MendedBy, other.Name)
			}
		}
	}
}

// fails reports whether a side does no work, or fails at it, in most trials.
func (s *side) fails() bool {
	return 2*(s.trialsWith(result.FindingReconcileErrors, false)+s.trialsWith(result.FindingNotExercised, false)) > len(s.trials)
}

// addLaterFindings adds those that rest on all of a side's trials: its leaks, and what the workload did not reach.
func (a *analyzer) addLaterFindings() {
	for i, side := range a.sides {
		add := func(f result.SideFinding) {
			f.Side, f.Trials = side.Name, len(side.trials)
			a.summary.Findings = append(a.summary.Findings, f)
		}
		for _, leak := range a.summary.Leaks {
			if leak.Side == side.Name {
				add(result.SideFinding{Kind: result.FindingLeak, About: leak.Metric, Count: leak.Growth, New: leak.New})
			}
		}
		if idle := detect.IdleControllers(side.examined); len(idle) > 0 {
			add(result.SideFinding{Kind: result.FindingNotExercised, Advisory: true, Unused: idle})
		}
		if grants := a.folder.Run.Grants; i < len(grants) {
			if unused := detect.UnusedGrants(grants[i], side.examined); len(unused) > 0 {
				add(result.SideFinding{Kind: result.FindingRBAC, Advisory: true, Unused: unused})
			}
		}
	}
}
