package trial

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

var errRunaway = errors.New("it was ended, because a hot loop would have filled the memory")

// seen is what the trial itself needs to know of its history.
type seen struct {
	mu sync.Mutex
	// forbidden are the verbs and resources that the subject's roles have refused, and leases those that it has written.
	forbidden []result.Obstacle
	leases    []client.ObjectKey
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
	key := client.ObjectKey{Namespace: r.Namespace, Name: r.Name}
	if r.Group == coordinationv1.GroupName && r.Changed && r.Status < http.StatusBadRequest && r.Name != "" && !slices.Contains(s.leases, key) {
		s.leases = append(s.leases, key)
	}
}

// soFar returns copies of the lists.
func (s *seen) soFar() (forbidden []result.Obstacle, leases []client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.forbidden), slices.Clone(s.leases)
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
	t.tap.Listen(t)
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
func (t *trial) Writing(resource schema.GroupVersionResource) { t.session.Watch(resource) }

// Answered records a request, brings on the faults that waited for it, and may hold its reply.
func (t *trial) Answered(r history.Request) {
	t.history.Add(history.Event{Request: &r})
	if t.writer.Runaway() != nil {
		t.abort(invalidError{errRunaway})
	}
	t.seen.add(r)
	t.triggers.fire(r, t.injectTriggered)
	t.hold(r)
}

func (t *trial) recordExit(s *subject, stopped bool) {
	s.exit.Do(func() {
		t.history.Add(history.Event{Exit: &history.Exit{Process: s.number, Status: s.process.Status(), Stopped: stopped}})
		if !stopped {
			t.seen.mu.Lock()
			defer t.seen.mu.Unlock()
			t.seen.exits = append(t.seen.exits, result.Exit{At: t.history.Now().Sub(t.history.Started()).Seconds(), Status: s.process.Status()})
		}
	})
}
