package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	"github.com/reconbench/reconbench/internal/unserved"
)

// scout tries the subject, adds what it lacks, and makes the workload of what it accepts, watches and keeps.
type scout struct {
	cmd     *cobra.Command
	project *scaffold.Project
	// dir holds the project's files. keepsSubject is set if the subject file there is the user's, and not to be changed.
	dir                   string
	offline, keepsSubject bool
}

// attempt is what one trial showed. It has no survey if the subject did not start.
type attempt struct {
	subject bench.Subject
	record  result.Trial
	seen    *survey.Survey
	needs   []unserved.Need
	failure error
}

func (s scout) subject() (bench.Subject, error) {
	path := filepath.Join(s.dir, subjectName)
	subject, err := bench.LoadSubject(path)
	if err != nil {
		return subject, errDoesNotLoad(path, err)
	}
	return subject, nil
}

func (s scout) workload() (scaffold.File, error) {
	draft, err := workload.New(s.project.Input())
	if err != nil {
		return scaffold.File{}, usageError{err}
	}
	out, err := s.choose(draft)
	out.Notes = append(out.Notes, s.project.SampleNotes(out.Data)...)
	return scaffold.File(out), err
}

// choose does without a trial that fails after the subject has started, and says so.
func (s scout) choose(draft *workload.Draft) (workload.Output, error) {
	if s.offline {
		return draft.Unscouted("init ran with --offline")
	}
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return workload.Output{}, err
	}
	scouting, err := draft.Scouting(dir)
	if err != nil {
		return workload.Output{}, usageError{err}
	}
	last, err := s.try(scouting)
	if err != nil {
		return workload.Output{}, err
	}
	out, err := draft.Scouted(last.seen)
	if !errors.Is(err, workload.ErrCutShort) {
		return out, err
	}
	err = errors.Join(last.failure, err)
	s.cmd.PrintErrf("The trial failed: %v\n", err)
	// What follows the first line is a log.
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return draft.Unscouted("the trial failed: " + strings.TrimSuffix(reason, ". The end of its log:"))
}

// try runs a workload until there is nothing left to amend. It returns an error unless the subject then starts.
func (s scout) try(workload []byte) (attempt, error) {
	s.cmd.PrintErrln("Trying the operator, to see that it starts and what it needs. --offline skips this.")
	for {
		last, err := s.trial(workload)
		if err = cmp.Or(context.Cause(s.cmd.Context()), err); err != nil {
			return last, err
		}
		amended, err := s.amend(last)
		switch {
		case err != nil:
			return last, err
		case amended:
			s.cmd.PrintErrln("Trying it again.")
		case last.seen == nil:
			return last, fmt.Errorf("%w\nThe operator did not start. Correct %s and run 'reconbench init' again, or add --offline to do without the trial",
				last.failure, filepath.Join(s.dir, subjectName))
		default:
			return last, nil
		}
	}
}

func (s scout) trial(workload []byte) (attempt, error) {
	scratch, err := tempdir.New(os.TempDir(), "scout")
	if err != nil {
		return attempt{}, err
	}
	defer func() { _ = scratch.Remove() }()
	subject, err := s.subject()
	if err != nil {
		return attempt{}, err
	}
	path := filepath.Join(scratch.Path, "scouting.yaml")
	if err := os.WriteFile(path, workload, 0o600); err != nil {
		return attempt{}, fmt.Errorf("writing the trial's workload: %w", err)
	}
	plan, err := loadPlan(path)
	if err != nil {
		return attempt{}, usageError{fmt.Errorf("the samples make no workload that loads: %w\nCorrect them, or choose others with --samples", err)}
	}
	folder, failure := runWithProgress(s.cmd, bench.Options{
		Sides: []bench.Subject{subject}, Plan: plan, Out: filepath.Join(scratch.Path, "result"), Quick: true,
		MaxLag: time.Hour, Log: s.cmd.ErrOrStderr(), // No timing is used, so lag cannot spoil it.
	})
	if folder == nil || len(folder.Trials) == 0 {
		return attempt{failure: failure}, nil
	}
	last, err := attemptIn(folder)
	last.subject, last.failure = subject, failure
	return last, err
}

func attemptIn(folder *result.Folder) (attempt, error) {
	a := attempt{record: folder.Trials[len(folder.Trials)-1]}
	dir, started := filepath.Join(folder.Dir, a.record.Dir), a.record.SetUp > 0
	log, err := os.ReadFile(filepath.Join(dir, result.LogFile))
	if err != nil {
		return a, err
	}
	events, err := os.ReadFile(filepath.Join(dir, result.HistoryFile))
	if errors.Is(err, fs.ErrNotExist) && !started {
		return a, nil // The subject was never launched.
	} else if err != nil {
		return a, err
	}
	if a.needs, err = unserved.Needs(log, history.Read(bytes.NewReader(events)), started); err != nil || !started {
		return a, err
	}
	a.seen, err = surveyOf(folder, a.record, events)
	return a, err
}

func surveyOf(folder *result.Folder, trial result.Trial, events []byte) (*survey.Survey, error) {
	seen, err := survey.Read(history.Read(bytes.NewReader(events)))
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
