package result

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reconbench/reconbench/workloads"
)

// HistoryFile is a trial's history, in its folder. Trials of older releases have none.
const HistoryFile = "history.jsonl.gz"

// AddPhase appends a phase, with the violations, operations and faults of its report. Started must be set.
func (t *Trial) AddPhase(p Phase, report workloads.Report) {
	seconds := func(at time.Time) float64 { return at.Sub(t.Started).Seconds() }
	p.DriverLag, p.ObserverLag, p.Violations = report.DriverLag.Seconds(), report.ObserverLag.Seconds(), nil
	for _, v := range report.Violations {
		p.Violations = append(p.Violations, Violation{
			Kind: v.Kind, Object: v.Object, Expected: v.Expected, Resource: v.Resource, Field: v.Field, Rule: v.Rule, Found: v.Found,
		})
	}
	for _, op := range report.Operations {
		t.Operations = append(t.Operations, Operation{
			Phase: p.Name, Kind: op.Kind, Object: op.Object, Planned: seconds(op.Planned),
			Lag: op.Lag.Seconds(), Latency: op.Latency.Seconds(), Outlived: op.Outlived.Seconds(), Outcome: Outcome(op.Outcome), Verb: op.Verb,
		})
	}
	for _, mark := range report.Marks {
		t.Faults = append(t.Faults, Fault{At: seconds(mark.At), What: mark.What})
	}
	t.Phases = append(t.Phases, p)
}

// judge derives a trial's violations, operations, faults and obstacles from its history. Only a trial with no history goes by
// those that were stored when it ran.
func (f *Folder) judge(t *Trial) error {
	dir := filepath.Join(f.Dir, t.Dir)
	file := filepath.Join(dir, HistoryFile)
	history, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		for _, p := range t.Phases {
			for i, v := range p.Violations {
				p.Violations[i].Resource, _, _ = strings.Cut(v.Object, " ") // Older releases did not store it.
			}
		}
		return readJSON(filepath.Join(dir, operationsFile), &t.Operations)
	}
	if err != nil {
		return fmt.Errorf("reading the result folder: %w", err)
	}
	reports, err := workloads.Replay(bytes.NewReader(history))
	if err == nil && len(reports) < len(t.Phases) {
		err = fmt.Errorf("it has %d checkpoints, and the trial has %d phases", len(reports), len(t.Phases))
	}
	if err == nil {
		t.Obstacles, err = readObstacles(history)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be judged (%w); without that file, the trial would count with the violations and latencies that it stored", file, err)
	}
	phases := t.Phases
	t.Phases, t.Faults = nil, nil
	for i, phase := range phases {
		t.AddPhase(phase, reports[i])
	}
	return nil
}

// SaveOperations writes the operations.json of each trial that has a history, as that was judged.
func (f *Folder) SaveOperations() error {
	for _, t := range f.Trials {
		dir := filepath.Join(f.Dir, t.Dir)
		if _, err := os.Stat(filepath.Join(dir, HistoryFile)); err != nil {
			continue
		}
		if err := WriteJSON(dir, operationsFile, t.Operations); err != nil {
			return err
		}
	}
	return nil
}
