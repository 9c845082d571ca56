package analysis

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/internal/words"
	"github.com/reconbench/reconbench/bench/result"
)

func (s *study) warnings() []string {
	warnings := []string{}
	for _, c := range s.confounded() {
		warnings = append(warnings, fmt.Sprintf("Confounder: %s differs from %s in %s (%s and %s), which may cause differences of its own.",
			s.sides[0].Name, s.named(c.sides), c.what, c.reference, c.side))
	}
	checks := []func(*side) []string{s.trialWarnings, s.unsettledWarnings, timeoutWarnings, s.absenceWarnings, stealWarnings}
	if s.folder.Run.Imported {
		checks = []func(*side) []string{importWarnings, s.absenceWarnings}
	}
	for _, check := range checks {
		for _, side := range s.sides {
			warnings = append(warnings, check(side)...)
		}
	}
	warnings = append(warnings, s.lengthWarnings()...)
	return append(warnings, s.runWarnings()...)
}

type confounder struct{ what, reference, side string }

func (s *study) confounders(side *side) []confounder {
	reference := s.sides[0]
	setting := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	return slices.DeleteFunc([]confounder{
		{"Go version", reference.Versions.Go, side.Versions.Go},
		{"controller-runtime version", reference.Versions.ControllerRuntime, side.Versions.ControllerRuntime},
		{"client-go version", reference.Versions.ClientGo, side.Versions.ClientGo},
		{"apiserver version", reference.Versions.APIServer, side.Versions.APIServer},
		{"etcd version", reference.Versions.Etcd, side.Versions.Etcd},
		{"queue implementation", reference.queue(), side.queue()},
		{"GOMAXPROCS", setting(reference.GOMAXPROCS), setting(side.GOMAXPROCS)},
		{"GOGC", setting(reference.GOGC), setting(side.GOGC)},
	}, func(c confounder) bool { return c.reference == "" || c.side == "" || c.reference == c.side })
}

func (s *side) queue() string {
	for _, t := range s.trials {
		if t.Queue != "" {
			return t.Queue
		}
	}
	return ""
}

func (s *study) trialWarnings(side *side) []string {
	var warnings []string
	for _, t := range s.folder.Trials {
		if t.Side != side.Name || t.Invalid == "" || t.Attribution {
			continue
		}
		sequel := "It is left out, and no valid trial replaced it."
		if slices.ContainsFunc(side.trials, func(valid *measure.Trial) bool { return valid.Record.Round == t.Round }) {
			sequel = "It was run again."
		}
		warnings = append(warnings, fmt.Sprintf("Round %d of %s was invalid at attempt %d: %s. %s", t.Round, side.Name, max(1, t.Attempt), t.Invalid, sequel))
	}
	if run := s.folder.Run; len(side.trials) < run.Trials {
		why := "the run was interrupted, a shard is missing, or trials were invalid"
		if run.Shard.Count > 1 {
			why = fmt.Sprintf("this is shard %d of %d, for `reconbench merge` to join", run.Shard.Index, run.Shard.Count)
		}
		warnings = append(warnings, fmt.Sprintf("%s has %s of the %d planned: %s.", side.Name, words.Plural(len(side.trials), "valid trial"), run.Trials, why))
	}
	return warnings
}

func (s *study) unsettledWarnings(side *side) []string {
	var warnings []string
	for _, phase := range s.summary.Phases {
		var outstanding []string
		for _, t := range side.trials {
			for _, p := range t.Record.Phases {
				if p.Name == phase && len(p.Outstanding) > 0 {
					outstanding = append(outstanding, p.Outstanding[0])
				}
			}
		}
		if len(outstanding) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s did not settle at %s in %d of %s (%s), so its figures there show work in progress.",
				side.Name, phase, len(outstanding), words.Plural(len(side.trials), "trial"), outstanding[0]))
		}
	}
	return warnings
}

func timeoutWarnings(side *side) []string {
	var total float64
	for _, n := range measure.Samples(side.trials, measure.TimedOut, result.AllPhases) {
		total += n
	}
	if total == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s of %s timed out over %s. Each counts at its time-out, so its convergence figures are lower bounds.",
		words.Plural(int(total), "operation"), side.Name, words.Plural(len(side.trials), "trial"))}
}

// absenceWarnings names what a side's trials lack, at any phase where the subject was up.
func (s *study) absenceWarnings(side *side) []string {
	var warnings []string
	for _, source := range []struct {
		metric, what string
		importable   bool
	}{
		{measure.Goroutines, "goroutine profile", true},
		{measure.LiveHeap, "heap profile", true},
		{measure.Reconciles, "working reconcile or work queue metrics", false},
		{measure.Allocated, "Go runtime metrics", false},
		{measure.Requests, "record of API requests", false},
	} {
		if s.folder.Run.Imported && (!source.importable || len(measure.Samples(s.trials(), source.metric, importedPhase)) == 0) {
			continue
		}
		lacking := 0
		for _, t := range side.trials {
			if slices.ContainsFunc(t.Record.Phases, func(p result.Phase) bool { _, ok := t.Value(source.metric, p.Name); return !ok && !p.Down }) {
				lacking++
			}
		}
		if lacking > 0 {
			warnings = append(warnings, fmt.Sprintf("%s has no %s in %d of %s, so %s is not measured there.",
				side.Name, source.what, lacking, words.Plural(len(side.trials), s.trialNoun()), source.metric))
		}
	}
	return warnings
}

// heapError is the typical sampling error of one of a side's imported heap profiles.
func heapError(side *side) float64 {
	var margins []float64
	for _, t := range side.trials {
		if t.HeapError > 0 {
			margins = append(margins, t.HeapError)
		}
	}
	if len(margins) == 0 {
		return 0
	}
	return stats.Median(margins)
}

func importWarnings(side *side) []string {
	var warnings []string
	for _, t := range side.trials {
		warnings = append(warnings, t.Notes...)
	}
	if margin := heapError(side); margin > 0 {
		live := stats.Median(measure.Samples(side.trials, measure.LiveHeap, importedPhase))
		warnings = append(warnings, fmt.Sprintf("The live heap of %s, %s, is an estimate: a heap profile of it has a sampling error of ±%s at 95%% confidence.",
			side.Name, words.Amount(live, result.Bytes), words.Amount(margin, result.Bytes)))
	}
	return warnings
}

func (s *study) runWarnings() []string {
	var warnings []string
	run := s.folder.Run
	hasHeap := slices.ContainsFunc(s.summary.Breakdowns, func(b result.Breakdown) bool { return b.Metric == measure.LiveHeap })
	switch {
	case run.Imported && hasHeap:
		warnings = append(warnings, "heap/allocated counts from each process's start, so it compares only captures taken after the same work.")
	case hasHeap && !s.fineHeap:
		warnings = append(warnings, "Heap attribution is coarse: without an attribution trial for every side it rests on about one sample in 512 kB. The totals do not.")
	}
	if run.Workload.Unchecked && !run.Imported {
		warnings = append(warnings, "The workload has no rule, so correctness was not checked: a side may be cheaper because it does less.")
	}
	if n := len(run.Resumed); n > 0 {
		warnings = append(warnings, fmt.Sprintf("The run was resumed %s, so the machine may not have been in one state for all its trials.", words.Plural(n, "time")))
	}
	fewest := judge.FewestTrials(len(s.headlines))
	for _, side := range s.sides[1:] {
		if n := min(len(s.sides[0].trials), len(side.trials)); n > 1 && n < fewest {
			return append(warnings, fmt.Sprintf("With fewer than %d %ss a side, even a clear change in one headline figure may not reach significance.", fewest, s.trialNoun()))
		}
	}
	return warnings
}
