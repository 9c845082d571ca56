package analysis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
)

// quotedErrors is how many kinds of error a finding quotes from the log.
const quotedErrors = 3

// detect runs the detectors on each of a side's trials.
func (a *analyzer) detect(side *side) error {
	if a.folder.Run.Imported {
		return nil
	}
	var err error
	if side.senders, err = measure.ReadSenders(a.folder, side.Side); err != nil {
		return err
	}
	side.examined, side.found = make([]detect.Trial, len(side.trials)), make([][]detect.Found, len(side.trials))
	errs := make([]error, len(side.trials))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, measured := range side.trials {
		group.Go(func() error {
			t := detect.Trial{Trial: measured}
			if side.histories != nil {
				t.States = side.histories[i]
			}
			if t.Record.Dir == side.senders.Dir {
				t.Releases = side.senders.Releases()
			}
			file, err := a.folder.ReadCapture(t.Record, result.HistoryFile)
			if err == nil {
				t.Traffic, err = detect.ReadTraffic(file)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				errs[i] = fmt.Errorf("reading %s: %w", path.Join(a.folder.Dir, t.Record.Dir, result.HistoryFile), err)
			}
			side.examined[i], side.found[i] = t, a.withStartup(slices.DeleteFunc(detect.Findings(t), side.followsFromLimit), measured, file)
			return nil
		})
	}
	_ = group.Wait() // The errors are kept in the order of the trials.
	return cmp.Or(append(errs, a.detectRunaways(side))...)
}

// detectRunaways adds a finding for each trial that was ended for a hot loop. Nothing else of such a trial counts.
func (a *analyzer) detectRunaways(side *side) error {
	for _, t := range a.folder.Trials {
		if t.Side != side.Name || t.Runaway == nil || t.Attribution {
			continue
		}
		f := result.SideFinding{Kind: result.FindingHotLoop, Phase: t.Runaway.Phase, Runaway: t.Runaway}
		if file, err := a.folder.ReadCapture(t, result.HistoryFile); err == nil && t.Runaway.Created == "" {
			loop, err := learn.LastRewrites(bytes.NewReader(file))
			if err != nil {
				return fmt.Errorf("reading %s: %w", path.Join(a.folder.Dir, t.Dir, result.HistoryFile), err)
			}
			f.Field = loop.Field
		}
		side.found = append(side.found, []detect.Found{{SideFinding: f}})
	}
	return nil
}

// runaways counts the trials that were ended for a hot loop.
func (s *side) runaways() int { return max(0, len(s.found)-len(s.trials)) }

// trialsFor counts the trials that were examined for a kind of finding.
func (s *side) trialsFor(kind result.FindingKind) int {
	if kind == result.FindingHotLoop {
		return len(s.trials) + s.runaways()
	}
	return len(s.trials)
}

// followsFromLimit is true of what a side does because it waits for what this cluster cannot give. A warning says so.
func (s *side) followsFromLimit(f detect.Found) bool {
	return len(s.limits) > 0 && (f.Kind == result.FindingPolling || f.Kind == result.FindingReconcileErrors)
}

func (a *analyzer) findings() []result.SideFinding {
	findings := []result.SideFinding{}
	for _, side := range a.sides {
		findings = append(findings, slices.Concat(a.forbidden(side), side.findingsAgainst(a.sides[0]))...)
	}
	return findings
}

// findingsAgainst marks the findings that set a side apart from a reference.
func (s *side) findingsAgainst(reference *side) []result.SideFinding {
	findings := slices.Clone(s.findings)
	for i, f := range findings {
		if s != reference {
			findings[i].ReferenceTrials, findings[i].New = len(reference.showing(f, false)), s.setsApart(f, reference)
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
		if f.Side, f.Trials = side.Name, len(shown); f.Advisory && 2*f.Trials < len(side.trials) {
			continue
		}
		if f.Kind == result.FindingReconcileErrors || f.Kind == result.FindingNotExercised {
			f.Errors = a.commonErrors(side.records[middle.trial], quotedErrors)
		}
		f.Line = detect.Line(f, side.senders.Trace)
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
	possible := len(other.showing(f, true))
	for _, t := range other.examined {
		if !t.CanShow(f) {
			possible++
		}
	}
	return other.trialsFor(f.Kind) > 0 && judge.SetsApart(f.Trials, s.trialsFor(f.Kind), possible, other.trialsFor(f.Kind))
}

// markMended names the sides that lack a finding of the reference's. One that is wrong may lack it by doing less.
func (a *analyzer) markMended() {
	reference := a.sides[0]
	for i, f := range a.summary.Findings {
		if f.Side != reference.Name || f.Request != nil {
			continue
		}
		milder := f
		milder.Advisory = true
		for _, other := range a.sides[1:] {
			c := other.comparison
			if !c.Wrong && !c.Forbidden && !c.Limited && !c.LacksMetrics && !other.fails() && reference.setsApart(f, other) && reference.setsApart(milder, other) {
				a.summary.Findings[i].MendedBy = append(a.summary.Findings[i].MendedBy, other.Name)
			}
		}
	}
}

// fails reports whether a side does no work, or fails at it, in most trials.
func (s *side) fails() bool {
	return 2*(s.trialsWith(result.FindingReconcileErrors, false)+s.trialsWith(result.FindingNotExercised, false)) > len(s.trials)
}

// laterFindings are those that rest on all of a side's trials: its leaks, and what the workload did not reach.
func (a *analyzer) laterFindings() []result.SideFinding {
	var findings []result.SideFinding
	for i, side := range a.sides {
		add := func(f result.SideFinding) {
			f.Side, f.Trials = side.Name, len(side.trials)
			findings = append(findings, f)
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
	return findings
}

func (a *analyzer) commonErrors(t result.Trial, most int) []string {
	log, _ := a.folder.ReadCapture(t, result.LogFile) // A trial without one shows none.
	return symptom.CommonErrors(log, most)
}
