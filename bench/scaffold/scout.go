package scaffold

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

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/unserved"
)

// scout tries the subject, adds what it lacks, and makes the workload of what it accepts, watches and keeps.
type scout struct {
	Host
	ctx     context.Context
	project *Project
	// dir holds the project's files. Those that were there before are the user's, and not to be changed.
	dir                     string
	keepsSubject, keepsCopy bool
}

// attempt is what one trial showed. It has no survey if the subject did not start.
type attempt struct {
	subject                        bench.Subject
	seen                           *workload.Survey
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
	return out, err
}

// choose does without a trial that fails after the subject has started, and says so.
func (s *scout) choose(draft *workload.Draft) (workload.Output, error) {
	if !s.project.options.Tried {
		return draft.FromSchemas("init ran with --offline")
	}
	dir, err := filepath.Abs(s.dir)
	if err != nil {
		return workload.Output{}, err
	}
	trial, err := draft.Trial(dir)
	if err != nil {
		return workload.Output{}, InputError{err}
	}
	last, err := s.try(trial)
	if err != nil {
		return workload.Output{}, err
	}
	if draft.DropVariants(last.seen) {
		fmt.Fprintln(s.Log, "The operator ended or did not come to rest, so the next trial has no variants of the samples.")
		return s.choose(draft)
	}
	out, err := draft.FromTrial(last.seen)
	if !errors.Is(err, workload.ErrCutShort) {
		return out, err
	}
	err = errors.Join(last.failure, err)
	fmt.Fprintf(s.Log, "The trial failed: %v\n", err)
	// What follows the first line is a log.
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return draft.FromSchemas("the trial failed: " + strings.TrimSuffix(reason, ". The end of its log:"))
}

func (s *scout) trial(workloadFile []byte) (attempt, error) {
	scratch, err := tempdir.New(os.TempDir(), "scout")
	if err != nil {
		return attempt{}, err
	}
	defer func() { _ = scratch.Remove() }()
	subject, err := s.subject()
	if err != nil {
		return attempt{}, err
	}
	path := filepath.Join(scratch.Path, "trial.yaml")
	if err := os.WriteFile(path, workloadFile, 0o600); err != nil {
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
	last, err := s.attemptIn(folder)
	last.subject, last.failure = subject, cmp.Or(last.failure, failure)
	return last, err
}

// attemptIn goes by the summary, as every command does. The log only gives what no summary has: the names of the kinds to
// add, and what a subject that did not start was missing.
func (s *scout) attemptIn(folder *result.Folder) (a attempt, err error) {
	trial := folder.Trials[len(folder.Trials)-1]
	started := trial.SetUp > 0 || trial.Conclusive()
	log, err := folder.ReadCapture(trial, result.LogFile)
	if err != nil {
		return a, err
	}
	// One that says it starts a webhook server has it on another port, and may depend on it.
	if strings.Contains(trial.Invalid, result.NoWebhookServer) && !bytes.Contains(bytes.ToLower(log), []byte("webhook server")) {
		a.lack = LacksWebhooks
	} else if !started {
		a.lack = LacksStart
	}
	events, err := folder.ReadCapture(trial, result.HistoryFile)
	if errors.Is(err, fs.ErrNotExist) && !started {
		return a, nil // The subject was never launched.
	} else if err != nil {
		return a, err
	}
	if a.needs, err = unserved.Needs(log, history.Read(bytes.NewReader(events)), started); err != nil || !started {
		return a, err
	}
	summary, err := summarizeFinished(*folder, trial)
	if err != nil {
		return a, err
	}
	for _, crash := range summary.Crashes {
		if !crash.Exited {
			fmt.Fprintf(s.Log, "Warning: the operator crashed during the trial, which 'reconbench check' counts as a fault: %s\n", crash.Message)
		}
	}
	// One that waits for nothing may only have ignored the samples. A kind that it waits for is among the needs.
	if f, never := summary.NeverStarted(trial.Side); never && f.Blocker != nil && f.Blocker.Cause != result.BlockedByKind {
		a.lack, a.failure = LacksStart, errors.New(f.Evidence+" "+f.Remedy)
		return a, nil
	}
	lacks := func(metric string) bool {
		return summary.Trials[0] > 0 && !slices.ContainsFunc(summary.Metrics, func(m result.Metric) bool { return m.Name == metric && m.Values[0].Median != nil })
	}
	if lacks(measure.PageBytes) {
		a.lack = max(a.lack, LacksMetrics)
	}
	a.lacksProfiles, a.lacksReconciles = lacks(measure.Goroutines), trial.Invalid == "" && lacks(measure.Reconciles)
	a.seen, err = workload.ReadSurvey(history.Read(bytes.NewReader(events)), summary.Caveats, log)
	return a, err
}

// summarizeFinished judges the phases that a trial finished, also if the subject died in a later one, such as its restart.
func summarizeFinished(folder result.Folder, trial result.Trial) (*result.Summary, error) {
	if finished := lists.Filter(trial.Phases, func(p result.Phase) bool { return p.End > 0 }); len(finished) > 0 {
		trial.Invalid, trial.Phases = "", finished
		folder.Run.Workload.Phases = lists.Map(finished, func(p result.Phase) string { return p.Name })
	}
	folder.Trials = []result.Trial{trial}
	return analysis.Summarize(&folder)
}
