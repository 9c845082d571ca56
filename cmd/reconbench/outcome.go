package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// faultError marks a side that was judged and found wrong, which is exit 1. Any other error here is exit 3.
type faultError struct{ error }

func fault(message string) error { return faultError{errors.New(message)} }

// runOutcome ends a run or a comparison by its workload's failOn, and then by its gate.
func runOutcome(run result.Run, s *result.Summary) error {
	gate := s.Gate
	switch {
	case len(s.Failures) > 0:
		return workloadFailed(s)
	case gate == nil && len(run.Workload.FailOn) > 0:
		return neverStarted("the workload", s)
	case gate == nil || gate.Informational:
		return nil
	case gate.Failed:
		return fault("the gate failed")
	}
	if err := neverStarted("the gate", s); err != nil {
		return err
	}
	switch {
	case gate.Limited:
		return errors.New("the gate cannot judge, because a side met a limit of this cluster that the reference did not: see the report's warnings")
	case gate.Incomplete:
		return errors.New("the gate cannot judge, because some of the planned trials are missing: merge every shard, and run again any that failed")
	case gate.Outcome == result.GateInconclusive && !run.Quick:
		return errors.New("the gate is inconclusive: the report says why")
	}
	return nil
}

func workloadFailed(s *result.Summary) error {
	return fault("the workload failed: " + wording.Failures(s.Failures))
}

func neverStarted(judge string, s *result.Summary) error {
	for _, side := range slices.Backward(s.Sides) {
		if f, never := s.NeverStarted(side); never {
			return fmt.Errorf("%s cannot judge %s. %s %s", judge, side, f.Evidence, f.Remedy)
		}
	}
	return nil
}

// checkOutcome does not blame a side for the violations that may follow from a limit of the cluster.
func checkOutcome(s *result.Summary) error {
	if err := neverStarted("the check", s); err != nil {
		return err
	}
	switch {
	case len(s.Crashes) > 0:
		return fault("the check found a panic")
	case len(s.Violations) > 0 && s.Limited(s.Sides[0]):
		return errors.New("the check cannot judge the violations, because the side met a limit of this cluster")
	case len(s.Violations) > 0:
		return fault("the check found a violation")
	case len(s.CaseFindings()) > 0:
		return fault("the check found an input that the side gets wrong")
	case len(s.Failures) > 0:
		return workloadFailed(s)
	}
	return nil
}

func huntOutcome(h *result.Hunt) error {
	switch tally := h.Tally(result.FaultKinds()...); {
	case len(h.Findings) > 0:
		return fault("the hunt found a fault that breaks the side")
	case !h.Finished:
		return errors.New("the hunt cannot judge, because a shard is missing or unfinished")
	case tally.Tried == 0 && (h.Shard.Count == 0 || tally.Points > 0): // A shard of a small hunt may have no point.
		return errors.New("the hunt cannot judge, because it injected no fault: the report says why")
	case h.MostlyUnrunnable():
		return errors.New("the hunt cannot judge, because most of its plans could not run: the report says why")
	}
	return nil
}
