package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/workload"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/workload/survey"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// scout makes init's workload, with one trial of the subject to see what it accepts, watches and keeps.
type scout struct {
	cmd     *cobra.Command
	offline bool
}

// workload needs the subject file in dir. It does without the trial if that fails, and says so.
func (s scout) workload(in workload.Input, dir string) (scaffold.File, error) {
	draft, err := workload.New(in)
	if err != nil {
		return scaffold.File{}, err
	}
	out, err := s.choose(draft, dir)
	return scaffold.File(out), err
}

func (s scout) choose(draft *workload.Draft, dir string) (workload.Output, error) {
	if s.offline {
		return draft.Unscouted("init ran with --offline")
	}
	s.cmd.PrintErrln("Trying the operator once, to see what it accepts and watches. --offline skips this.")
	seen, err := s.trial(draft, dir)
	if interrupt := context.Cause(s.cmd.Context()); interrupt != nil {
		return workload.Output{}, interrupt
	}
	if seen != nil {
		out, cutShort := draft.Scouted(seen)
		if !errors.Is(cutShort, workload.ErrCutShort) {
			return out, cutShort
		}
		err = errors.Join(err, cutShort)
	}
	s.cmd.PrintErrf("The trial failed: %v\n", err)
	// What follows the first line is a log, or a compiler's output.
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return draft.Unscouted("the trial failed: " + strings.TrimSuffix(reason, ". The end of its log:"))
}

// trial returns what was seen, also if the trial failed part of the way.
func (s scout) trial(draft *workload.Draft, dir string) (*survey.Survey, error) {
	scratch, err := tempdir.New(os.TempDir(), "scout")
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Remove() }()
	subject, err := bench.LoadSubject(filepath.Join(dir, subjectName))
	if err != nil {
		return nil, err
	}
	plan, err := scoutingPlan(draft, dir, scratch.Path)
	if err != nil {
		return nil, err
	}
	folder, failure := runWithProgress(s.cmd, bench.Options{
		Sides: []bench.Subject{subject}, Plan: plan, Out: filepath.Join(scratch.Path, "result"), Quick: true,
		MaxLag: time.Hour, Log: s.cmd.ErrOrStderr(), // No timing is used, so lag cannot spoil it.
	})
	if folder == nil || len(folder.Trials) == 0 {
		return nil, failure
	}
	seen, err := surveyOf(folder)
	return seen, errors.Join(failure, err)
}

func surveyOf(folder *result.Folder) (*survey.Survey, error) {
	trial := folder.Trials[len(folder.Trials)-1]
	file, err := os.Open(filepath.Join(folder.Dir, trial.Dir, result.HistoryFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	seen, err := survey.Read(history.Read(file))
	if err != nil {
		return nil, err
	}
	for _, phase := range trial.Phases {
		if len(phase.Outstanding) > 0 {
			seen.Unsettled = append(seen.Unsettled, phase.Name)
		}
	}
	summary, err := analysis.Summarize(folder)
	if err != nil {
		return nil, err
	}
	seen.NoApplication = slices.ContainsFunc(summary.Caveats, func(c result.Caveat) bool { return c.Kind == result.CaveatNoApplication })
	return seen, nil
}

func scoutingPlan(draft *workload.Draft, dir, scratch string) (*workloads.Plan, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	data, err := draft.Scouting(dir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(scratch, "scouting.yaml")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, fmt.Errorf("writing the trial's workload: %w", err)
	}
	spec, err := workloads.Load(path, nil)
	if err != nil {
		return nil, err
	}
	return spec.Plan(spec.Seed())
}
