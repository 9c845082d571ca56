package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/disk"
)

// holdToBase keeps a change from being judged only by the gate and the workload that it brings along. It returns the
// run of the base's workload, if one is needed.
func (f *runFlags) holdToBase(side string, o *bench.Options) *bench.Options {
	base := o.Sides[0].Revision
	if !isSubjectFile(side) || inRevision(base, side) == "" {
		return nil // The base is older than the project's files.
	}
	other := *o
	edited, problem := f.useBaseWorkload(side, &other)

	baseGate := bench.DefaultGate()
	if path := companionAt(base, side, f.gate, scaffold.GateName); path != "" {
		// One that does not load leaves the default, so that the change which corrects it can pass.
		if loaded, err := bench.LoadGate(path, other.Plan); err == nil {
			baseGate = loaded
		}
	} else if f.gate != "" { // It was chosen for this run, and is no part of the change.
		baseGate = new(*o.Gate)
		baseGate.Accept, baseGate.AcceptCosts = nil, nil
	}
	gate := bench.PullRequestGate(baseGate, o.Gate)
	o.Gate, gate.WorkloadEdited, gate.BaseWorkloadError = gate, edited, problem
	if !gate.NeedsBaseWorkload() {
		return nil
	}
	// The head's budgets may name phases that the base's workload lacks.
	other.Gate = &result.Gate{
		FailOnBehaviour: gate.FailOnBehaviour, FailOnRestarts: gate.FailOnRestarts, Accept: gate.Accept, AcceptCosts: gate.AcceptCosts, Budgets: []result.Budget{}, BaseBudgets: baseGate.Budgets,
	}
	other.Out, other.Explores = filepath.Join(o.Out, result.BaseWorkloadDir), false
	return &other
}

// useBaseWorkload gives a run the base's plan if that differs. problem says why an edited one does not load.
func (f *runFlags) useBaseWorkload(side string, o *bench.Options) (edited bool, problem string) {
	path := companionAt(o.Sides[0].Revision, side, f.workload, scaffold.WorkloadName)
	if path == "" {
		return false, ""
	}
	before, _ := os.ReadFile(path)             // Loading it tells of an error.
	now, _ := os.ReadFile(f.workloadFor(side)) // A built-in workload has no file.
	edited = !bytes.Equal(before, now)
	spec, plan, err := f.plan(path, o.Sides...)
	switch {
	case err != nil && edited:
		return true, strings.ReplaceAll(err.Error(), path, filepath.Base(path))
	case err != nil, !edited && plan.Hash() == o.Plan.Hash(): // The hash covers the files that a workload draws on.
		return false, ""
	}
	if o.Plan = plan; f.varySeed {
		o.PlanWithSeed = spec.Plan
	}
	return true, ""
}

// companionAt is a revision's copy of the file that a flag names, or else its [companion] of a side. It does not go by
// the working tree, where a change may have deleted the file.
func companionAt(r *bench.Revision, side, flag, name string) string {
	if flag != "" {
		return inRevision(r, flag)
	}
	project, _ := findUp(scaffold.Dir)
	return cmp.Or(inRevision(r, filepath.Join(filepath.Dir(side), name)), inRevision(r, filepath.Join(project, scaffold.Dir, name)))
}

// inRevision returns a revision's copy of a file, or nothing if it has none.
func inRevision(r *bench.Revision, path string) string {
	dir, err := r.Path(filepath.Dir(path))
	if own := filepath.Join(dir, filepath.Base(path)); err == nil && disk.Exists(own) {
		return own
	}
	return ""
}
