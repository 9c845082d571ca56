package workloads

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Script is all that a plan does, as plain data that code can build or cut down. [Plan.With] makes a plan of it.
type Script []ScriptPhase

// The parts of a script. docs/workloads.md describes them as the keys of an entry.
type (
	// ScriptPhase is a Name, a Timeout and Entries in order of time. It ends at a checkpoint.
	ScriptPhase = spec.Phase
	// Entry is an Op, a Fault, an Expect, a Settle or, with none of them, the end of a wait.
	Entry = spec.Entry
	// Op creates, updates or deletes one object.
	Op = spec.Op
	// Fault is an action that the [Host] carries out, and its trigger.
	Fault = fault.Fault
)

// Script returns a copy of what the plan does.
func (p *Plan) Script() Script { return p.plan.Listed() }

// With returns a plan that has this one's sets, rules, CRDs and seed, and does what the script says. An error gives
// the phase and the entry's number, from 1.
func (p *Plan) With(script Script) (*Plan, error) {
	s, err := p.plan.Spec.WithPhases(script)
	if err != nil {
		return nil, err
	}
	return p.replan(s)
}

// replan keeps a parameter secret, though the Secret that it went into may be gone from the plan.
func (p *Plan) replan(s *spec.Spec) (*Plan, error) {
	changed, err := (&Spec{s}).Plan(p.plan.Seed)
	if err == nil {
		changed.SecretParams = slices.Clone(p.SecretParams)
	}
	return changed, err
}

// Heading holds a workload's name, question, linger and failOn.
type Heading struct {
	Name, Question string
	Linger         time.Duration
	FailOn         []string
	// MayBeRefused sets that key of every set.
	MayBeRefused bool
}

// Under returns the same plan under another heading.
func (p *Plan) Under(h Heading) (*Plan, error) {
	s := *p.plan.Spec
	s.Name, s.Question, s.Linger, s.FailOn = h.Name, h.Question, &h.Linger, slices.Clone(h.FailOn)
	if h.MayBeRefused {
		s.Sets = slices.Clone(s.Sets)
		for i, set := range s.Sets {
			s.Sets[i] = new(*set)
			s.Sets[i].MayBeRefused = true
		}
	}
	return p.replan(&s)
}

// Save writes the plan as a workload file that gives the same plan again. Its CRDs, and the entries of a very large
// plan, go in files beside it whose names start like its own. It overwrites nothing, and on an error leaves nothing.
func (p *Plan) Save(path string) error {
	s := *p.plan.Spec
	s.Seed, s.Phases = p.plan.Seed, p.plan.Listed()
	dir, name := filepath.Split(path)
	files, err := s.Files(name, strings.TrimSuffix(name, filepath.Ext(name)))
	var written []string
	for _, file := range files {
		if err != nil {
			break
		}
		if err = disk.Create(filepath.Join(dir, file.Name), file.Data); err == nil {
			written = append(written, filepath.Join(dir, file.Name))
		}
	}
	if err == nil {
		err = p.checkSaved(path)
	}
	if err == nil {
		return nil
	}
	for _, path := range written {
		err = errors.Join(err, os.Remove(path))
	}
	return fmt.Errorf("saving the plan: %w", err)
}

// checkSaved finds a plan that is past what a file may hold now, and not when someone needs the file.
func (p *Plan) checkSaved(path string) error {
	// A file in this folder may be named like a built-in workload.
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	s, err := Load(path, nil)
	if err != nil {
		return err
	}
	saved, err := s.Plan(s.Seed())
	if err == nil && saved.Hash() != p.Hash() {
		err = errors.New("the file does not give the same plan")
	}
	return err
}
