package analysis

import (
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

// addBaseWorkload holds the gate's outcome to the run of the base's workload, if a pull request edited the workload.
func (a *analyzer) addBaseWorkload() error {
	if !a.folder.Run.Gate.NeedsBaseWorkload() {
		return nil
	}
	gate := a.summary.Gate
	gate.BaseWorkload = &result.BaseWorkload{Outcome: result.GateInconclusive}
	if dir := filepath.Join(a.folder.Dir, result.BaseWorkloadDir); result.Begun(dir) {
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
