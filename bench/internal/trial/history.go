package trial

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

var errRunaway = errors.New("it was ended, because a hot loop would have filled the memory")

// seen is what the trial itself needs to know of its history.
type seen struct {
	mu sync.Mutex
	// forbidden are the verbs and resources that the subject's roles have refused.
	forbidden []result.Obstacle
	// exits are those that nobody asked for, on the history's clock.
	exits []result.Exit
}

func (s *seen) add(r history.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	obstacle := result.Obstacle{Verb: r.Forbidden, Group: r.Group, Resource: r.Resource, Subresource: r.Subresource}
	if r.Forbidden != "" && !slices.Contains(s.forbidden, obstacle) {
		s.forbidden = append(s.forbidden, obstacle)
	}
}

func (s *seen) refused() []result.Obstacle {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.forbidden)
}

// startRecording starts the workload's session, which passes each event of the history to its judge and to the file.
func (t *trial) startRecording() (err error) {
	if t.file, err = os.Create(t.HistoryFile); err != nil {
		return fmt.Errorf("writing the history: %w", err)
	}
	t.history, t.writer = history.NewLog(), history.NewWriter(t.file, t.redactor.Secrets)
	var scope workloads.Scope
	scope.Prefix, scope.Namespaces = t.cluster.Namespaces()
	if t.session, err = workloads.StartRecorded(t.ctx, t.cluster.Config(), t.Plan, scope, t.history, t.writer); err != nil {
		return fmt.Errorf("starting the workload: %w", err)
	}
	for _, in := range t.instances {
		in.tap.Listen(in)
	}
	return nil
}

func (t *trial) stopRecording() error {
	if t.history == nil {
		return nil
	}
	if t.session != nil {
		t.session.Stop()
	}
	for _, exit := range t.seen.exits {
		exit.At += t.seconds(t.history.Started())
		t.record.Trial.Exits = append(t.record.Trial.Exits, exit)
	}
	if err := errors.Join(t.writer.Close(), t.file.Close()); err != nil {
		return fmt.Errorf("writing the history: %w", err)
	}
	t.record.HasHistory = t.session != nil
	return nil
}

// Writing has the session watch a kind before the subject's first write to it, so that no change is missed.
func (in *instance) Writing(resource schema.GroupVersionResource) { in.session.Watch(resource) }

// Answered records a request, brings on the faults that waited for it, and may hold its reply.
func (in *instance) Answered(r history.Request) {
	r.Process = in.name
	kept := r
	kept.Body = nil
	in.history.Add(history.Event{Request: &kept})
	if in.writer.Runaway() != nil {
		in.abort(invalidError{errRunaway})
	}
	in.seen.add(r)
	in.noteLease(r)
	in.triggers.fire(r, in.injectTriggered)
	in.hold(r)
}

func (in *instance) recordExit(s *subject, stopped bool) {
	s.exit.Do(func() {
		in.history.Add(history.Event{Exit: &history.Exit{Process: s.number, Name: in.name, Status: s.process.Status(), Stopped: stopped}})
		if !stopped {
			in.seen.mu.Lock()
			defer in.seen.mu.Unlock()
			in.seen.exits = append(in.seen.exits, result.Exit{At: in.history.Now().Sub(in.history.Started()).Seconds(), Status: s.process.Status()})
		}
	})
}
