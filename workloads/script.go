package workloads

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Script is all that a plan does, as plain data that code can build or cut down. [Plan.With] makes a plan of it.
type Script []ScriptPhase

// ScriptPhase is a list of entries, in order of time, that ends at a checkpoint.
type ScriptPhase struct {
	Name string
	// Timeout limits the wait at its checkpoint, and at each settle. Zero is a minute.
	Timeout time.Duration
	Entries []Entry
}

// Entry is an operation, a fault, an expectation, a settle or, with none of them, the end of a wait.
type Entry struct {
	// At counts from the phase's start. The clock stops for a settle and for a fault.
	At    time.Duration
	Op    *Op
	Fault *Fault
	// Meanwhile lets the fault come without waiting for earlier requests, and without stopping the clock.
	Meanwhile bool
	Settle    bool
	Expect    *Expectation
}

// Expectation says what must be true of the objects of a Kind, or of those with a Name, when the phase ends. Its Check is
// atLeast or atMost, with a Count; field, with a Field and its Value; or kept. See `expect` in docs/workloads.md.
type Expectation history.Expectation

// Op is one operation. Its Verb is create, update or delete, and it acts on the object of a workload's Set that has a
// Namespace and a Name. Its other fields, Mutation, Child, Kind, Body and Effect, are the keys of an entry in
// docs/workloads.md.
type Op spec.Op

// Script returns a copy of what the plan does.
func (p *Plan) Script() Script {
	var script Script
	for _, phase := range p.plan.Listed() {
		listed := ScriptPhase{Name: phase.Name, Timeout: phase.Timeout}
		for _, e := range phase.Entries {
			entry := Entry{At: e.At, Op: (*Op)(e.Op), Expect: (*Expectation)(e.Expect), Meanwhile: e.Meanwhile, Settle: e.Settle}
			if e.Fault != nil {
				entry.Fault = new(faultOf(*e.Fault))
			}
			listed.Entries = append(listed.Entries, entry)
		}
		script = append(script, listed)
	}
	return script
}

// With returns a plan that has this one's sets, rules, CRDs and seed, and does what the script says. An error gives
// the phase and the entry's number, from 1.
func (p *Plan) With(script Script) (*Plan, error) {
	var phases []spec.Phase
	for _, phase := range script {
		listed := spec.Phase{Name: phase.Name, Timeout: phase.Timeout}
		for _, e := range phase.Entries {
			entry := spec.Entry{At: e.At, Op: (*spec.Op)(e.Op), Expect: (*history.Expectation)(e.Expect), Meanwhile: e.Meanwhile, Settle: e.Settle}
			if e.Fault != nil {
				entry.Fault = new(e.Fault.shared())
			}
			listed.Entries = append(listed.Entries, entry)
		}
		phases = append(phases, listed)
	}
	s, err := p.plan.Spec.WithPhases(phases)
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
}

// Under returns the same plan under another heading.
func (p *Plan) Under(h Heading) (*Plan, error) {
	s := *p.plan.Spec
	s.Name, s.Question, s.Linger, s.FailOn = h.Name, h.Question, &h.Linger, slices.Clone(h.FailOn)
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
		if err == nil {
			err = createFile(filepath.Join(dir, file.Name), file.Data, &written)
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

func createFile(path string, data []byte, created *[]string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	*created = append(*created, path)
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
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
