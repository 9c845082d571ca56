package scaffold

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload/survey"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/unserved"
)

// scout tries the subject, adds what it lacks, and makes the workload of what it accepts, watches and keeps.
type scout struct {
	Host
	ctx     context.Context
	project *Project
	// dir holds the project's files. Those that were there before are the user's, and not to be changed.
	dir                              string
	offline, keepsSubject, keepsCopy bool
}

// attempt is what one trial showed. It has no survey if the subject did not start.
type attempt struct {
	subject                        bench.Subject
	seen                           *survey.Survey
	needs                          []unserved.Need
	lack                           Lack
	lacksProfiles, lacksReconciles bool
	failure                        error
}

func (s *scout) subject() (bench.Subject, error) {
	path := filepath.Join(s.dir, SubjectName)
	subject, err := bench.LoadSubject(path)
	if err != nil {
		return subject, errDoesNotLoad(path, err)
	}
	return subject, nil
}

func (s *scout) workload() (File, error) {
	draft, err := workload.New(s.project.Input())
	if err != nil {
		return File{}, InputError{err}
	}
	out, err := s.choose(draft)
	out.Notes = append(out.Notes, s.project.SampleNotes(out.Data)...)
	return File(out), err
}

// choose does without a trial that fails after the subject has started, and says so.
func (s *scout) choose(draft *workload.Draft) (workload.Output, error) {
	if s.offline {
		return draft.Unscouted("init ran with --offline")
	}
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return workload.Output{}, err
	}
	scouting, err := draft.Scouting(dir)
	if err != nil {
		return workload.Output{}, InputError{err}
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
	fmt.Fprintf(s.Log, "The trial failed: %v\n", err)
	// What follows the first line is a log.
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return draft.Unscouted("the trial failed: " + strings.TrimSuffix(reason, ". The end of its log:"))
}

func (s *scout) trial(workload []byte) (attempt, error) {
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
		_, why, _ := strings.Cut(strings.TrimPrefix(err.Error(), path), ": ") // The file is about to go.
		return attempt{}, InputError{fmt.Errorf("the samples make no workload that loads: %s. Correct them, or choose others with --samples", why)}
	}
	folder, failure := s.Run(bench.Options{
		Sides: []bench.Subject{subject}, Plan: plan, Out: filepath.Join(scratch.Path, "result"), Quick: true,
		MaxLag: time.Hour, Log: s.Log, // No timing is used, so lag cannot spoil it.
	})
	if folder == nil || len(folder.Trials) == 0 {
		return attempt{lack: LacksStart, failure: failure}, nil
	}
	last, err := attemptIn(folder)
	last.subject, last.failure = subject, failure
	return last, err
}

func attemptIn(folder *result.Folder) (attempt, error) {
	trial := folder.Trials[len(folder.Trials)-1]
	dir, started := filepath.Join(folder.Dir, trial.Dir), trial.SetUp > 0
	log, err := os.ReadFile(filepath.Join(dir, result.LogFile))
	if err != nil {
		return attempt{}, err
	}
	a := attempt{lack: lackOf(trial, log), lacksReconciles: lacksReconciles(folder, trial)}
	a.lacksProfiles = len(trial.Phases) > 0 && trial.Phases[0].End > 0 && trial.Phases[0].Goroutines == ""
	events, err := os.ReadFile(filepath.Join(dir, result.HistoryFile))
	if errors.Is(err, fs.ErrNotExist) && !started {
		return a, nil // The subject was never launched.
	} else if err != nil {
		return a, err
	}
	if a.needs, err = unserved.Needs(log, history.Read(bytes.NewReader(events)), started); err != nil || !started {
		return a, err
	}
	a.seen, err = surveyOf(folder, trial, events)
	return a, err
}

func lackOf(trial result.Trial, log []byte) Lack {
	switch {
	// One that says it starts a webhook server has it on another port, and may depend on it.
	case strings.Contains(trial.Invalid, result.NoWebhookServer) && !bytes.Contains(bytes.ToLower(log), []byte("webhook server")):
		return LacksWebhooks
	case trial.SetUp == 0:
		return LacksStart
	case len(trial.Phases) > 0 && len(trial.Phases[0].Spans) > 0 && trial.Phases[0].Spans[0].Last == "":
		return LacksMetrics
	}
	return LacksNothing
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
