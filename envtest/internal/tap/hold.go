package tap

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reconbench/reconbench/internal/fault"
)

// scope is what a watch is of. The watch that resumes it, and the list that replaces it, have the same.
type scope struct{ group, resource, namespace, labels, fields string }

func (x *exchange) scope() scope {
	return scope{x.Group, x.Resource, x.info.Namespace, x.query.Get("labelSelector"), x.query.Get("fieldSelector")}
}

// holds is the state of the faults that keep events back. It is guarded by the lock of its [watches].
type holds struct {
	// held names resources. An empty name is all of them.
	held []string
	// expired counts the watches that may not resume, and closed those of them that have not been opened again.
	expired, closed map[scope]int
	// changed is closed when any of this changes. It is nil while nobody waits.
	changed chan struct{}
}

func (h *holds) isHeld(of scope) bool {
	return slices.ContainsFunc(h.held, func(name string) bool { return name == "" || fault.Names(name, of.group, of.resource) })
}

func (h *holds) notify() {
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

func (h *holds) reopened(of scope) {
	if decrement(h.closed, of) {
		h.notify()
	}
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
	for {
		w.mu.Lock()
		if ctx.Err() != nil || condition() {
			w.mu.Unlock()
			return ctx.Err() == nil
		}
		if w.changed == nil {
			w.changed = make(chan struct{})
		}
		changed := w.changed
		w.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (w *watches) hold(resource string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, resource)
}

func (w *watches) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = nil
	w.notify()
}

func (w *watches) expire(ctx context.Context) {
	w.mu.Lock()
	if w.expired == nil {
		w.expired = map[scope]int{}
	}
	w.closed = map[scope]int{}
	for s := range w.streams {
		if len(w.held) == 0 || w.isHeld(s.scope) {
			s.cancel()
			delete(w.streams, s)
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
	w, from := &x.proxy.watches, x.query.Get("resourceVersion")
	w.mu.Lock()
	defer w.mu.Unlock()
	return decrement(w.expired, x.scope()) && x.Verb == "watch" && from != "" && from != "0" && x.query.Get("sendInitialEvents") != "true"
}

// answerExpired gives the 410 as the apiserver does, in the watch's only event.
func (x *exchange) answerExpired() {
	x.Injected = true
	x.count(http.StatusGone, effect{})
	x.Header().Set("Content-Type", "application/json")
	status := encodeStatus(apierrors.NewResourceExpired("too old resource version: " + x.query.Get("resourceVersion")))
	_, _ = fmt.Fprintf(x, `{"type":"ERROR","object":%s}`+"\n", status) // the client has left
}
