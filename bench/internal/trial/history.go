package trial

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

// recorder is a trial's history, on its way to a file.
type recorder struct {
	*history.Log
	writer *history.Writer
	file   *os.File

	mu    sync.Mutex
	exits []result.Exit
}

// startRecording starts the workload's session, which passes each event of the log to its judge and to the file.
func (t *trial) startRecording() error {
	file, err := os.Create(t.HistoryFile)
	if err != nil {
		return fmt.Errorf("writing the history: %w", err)
	}
	h := &recorder{Log: history.NewLog(), file: file}
	h.writer, t.history = history.NewWriter(file, t.redactor.Secrets), h

	var scope workloads.Scope
	scope.Prefix, scope.Namespaces = t.cluster.Namespaces()
	if t.session, err = workloads.StartRecorded(t.ctx, t.cluster.Config(), t.Plan, scope, h.Log, h.writer); err != nil {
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
	for _, exit := range t.history.exits {
		exit.At += t.seconds(t.history.Started())
		t.record.Trial.Exits = append(t.record.Trial.Exits, exit)
	}
	if err := errors.Join(t.history.writer.Close(), t.history.file.Close()); err != nil {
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
	t.endIfRunaway()
	t.refusals.add(r)
	t.leases.add(r)
	t.triggers.fire(r, t.injectTriggered)
	t.hold(r)
}

func (h *recorder) addExit(exit history.Exit) {
	h.Add(history.Event{Exit: &exit})
	if !exit.Stopped {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.exits = append(h.exits, result.Exit{At: h.Now().Sub(h.Started()).Seconds(), Status: exit.Status})
	}
}
