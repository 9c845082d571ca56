package tap

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/internal/fault"
)

// scope is what a watch is of. The watch that resumes it, and the list that replaces it, have the same.
type scope struct{ group, resource, namespace, labels, fields string }

func (x *exchange) scope() scope {
	return scope{x.Group, x.Resource, x.info.Namespace, x.query.Get("labelSelector"), x.query.Get("fieldSelector")}
}

// watches are the open watches, and the state of the faults that keep their events back.
type watches struct {
	mu      sync.Mutex
	streams sets.Set[*stream]
	// held names resources. An empty name is all of them.
	held []string
	// expired counts the watches that may not resume, and closed those of them that have not been opened again.
	expired, closed map[scope]int
	// changed is closed and replaced when a hold ends or a closed watch is opened again.
	changed chan struct{}
}

func (w *watches) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.streams)
}

func (w *watches) isHeld(of scope) bool {
	return slices.ContainsFunc(w.held, func(name string) bool { return name == "" || fault.Names(name, of.group, of.resource) })
}

func (w *watches) notify() {
	close(w.changed)
	w.changed = make(chan struct{})
}

func decrement(counts map[scope]int, of scope) bool {
	n := counts[of]
	if delete(counts, of); n > 1 {
		counts[of] = n - 1
	}
	return n > 0
}

// await returns true once a condition holds, which it checks under the lock, and false if ctx ends first.
func (w *watches) await(ctx context.Context, condition func() bool) bool {
	for ctx.Err() == nil {
		w.mu.Lock()
		holds, changed := condition(), w.changed
		w.mu.Unlock()
		if holds {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// DropWatches ends every open watch, as a restart of a load balancer would.
func (w *watches) DropWatches() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range w.streams {
		s.end()
	}
}

// HoldWatches keeps back the events of a resource, such as deployments or deployments.apps, or of all if that is empty.
func (w *watches) HoldWatches(resource string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, resource)
}

// ReleaseWatches delivers the events that were kept back.
func (w *watches) ReleaseWatches() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = nil
	w.notify()
}

// ExpireWatches ends the watches that are held, or all if none is, and their events are lost. Resuming gets a 410, so
// the client must list again. It returns when the client has opened them again, or ctx ends.
func (w *watches) ExpireWatches(ctx context.Context) {
	w.mu.Lock()
	w.closed = map[scope]int{}
	for s := range w.streams {
		if len(w.held) == 0 || w.isHeld(s.scope) {
			s.end()
			w.expired[s.scope]++
			w.closed[s.scope]++
		}
	}
	w.held = nil
	w.notify()
	w.mu.Unlock()
	w.await(ctx, func() bool { return len(w.closed) == 0 })
}

// isExpired is true of a watch that resumes one which has expired. A client that lists again by itself is spared that.
func (x *exchange) isExpired() bool {
	if x.Verb != "watch" && x.Verb != "list" {
		return false
	}
	w, from := x.proxy.watches, x.query.Get("resourceVersion")
	w.mu.Lock()
	defer w.mu.Unlock()
	return decrement(w.expired, x.scope()) && x.Verb == "watch" && from != "" && from != "0" && x.query.Get("sendInitialEvents") != "true"
}

// answerExpired gives the 410 as the apiserver does, in the watch's only event.
func (x *exchange) answerExpired() {
	x.Injected = true
	x.count(http.StatusGone)
	x.Header().Set("Content-Type", "application/json")
	status := encodeStatus(apierrors.NewResourceExpired("too old resource version: " + x.query.Get("resourceVersion")))
	_, _ = fmt.Fprintf(x, `{"type":"ERROR","object":%s}`+"\n", status) // the client has left
}

// maxHeldChunks bounds a delayed watch's memory. Beyond it the apiserver is made to wait.
const maxHeldChunks = 4096

// chunk is a piece of a watch as it arrived, or its end.
type chunk struct {
	data []byte
	err  error
	due  time.Time
}

// stream passes on a watch's bytes in order, each after the delay that was in force when it arrived.
// So a delay shifts the events in time and does not slow their rate.
type stream struct {
	ctx     context.Context
	cancel  context.CancelFunc
	chunks  chan *chunk
	body    io.ReadCloser
	scope   scope
	watches *watches
}

func (w *watches) open(ctx context.Context, of scope, body io.ReadCloser, delay func() time.Duration) io.ReadCloser {
	s := &stream{chunks: make(chan *chunk, maxHeldChunks), body: body, scope: of, watches: w}
	s.ctx, s.cancel = context.WithCancel(ctx)
	go s.fill(delay)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams.Insert(s)
	if decrement(w.closed, of) {
		w.notify()
	}
	return s
}

func (s *stream) fill(delay func() time.Duration) {
	buffer := make([]byte, bufferSize)
	for {
		n, err := s.body.Read(buffer)
		select {
		case s.chunks <- &chunk{bytes.Clone(buffer[:n]), err, time.Now().Add(delay())}:
		case <-s.ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

// Read ends a dropped watch without what was still held; the client resumes from the last event it got.
// A chunk always fits, because the reverse proxy reads into buffers of bufferSize too.
func (s *stream) Read(p []byte) (int, error) {
	select {
	case next := <-s.chunks:
		if pause(s.ctx, time.Until(next.due)) && s.watches.await(s.ctx, func() bool { return !s.watches.isHeld(s.scope) }) {
			return copy(p, next.data), next.err
		}
	case <-s.ctx.Done():
	}
	return 0, io.EOF
}

// end needs the lock of the watches.
func (s *stream) end() {
	s.cancel()
	s.watches.streams.Delete(s)
}

func (s *stream) Close() error {
	s.watches.mu.Lock()
	s.end()
	s.watches.mu.Unlock()
	return s.body.Close()
}
