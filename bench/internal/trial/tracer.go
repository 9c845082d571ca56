package trial

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench/internal/dumps"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

const (
	// longestHold bounds the wait for one profile.
	longestHold = 250 * time.Millisecond
	// All holds together may take holdAllowance, and one part in holdShare of the trial so far.
	holdAllowance, holdShare = 2 * time.Second, 10
)

// tracer holds back a sample of replies, each while it takes a goroutine profile that shows who waits for it.
// It holds the reply and not the request, which leaves the time between a read and its write as it was.
type tracer struct {
	*senders.Sampler
	// subject is the latest process. The trial's own field is behind a lock that a request must not wait for.
	subject atomic.Pointer[subject]
	// checkpoint is locked while a checkpoint counts goroutines, of which a hold would add some.
	checkpoint sync.RWMutex
	// holding counts the holds under way, and spent is the nanoseconds of all that have ended.
	holding, spent atomic.Int64
}

// hold returns when the reply may go on. A profile that fails costs only its sample.
func (t *trial) hold(r history.Request) {
	if t.Trace == nil {
		return
	}
	h, picked := t.tracer.Pick(r)
	s := t.tracer.subject.Load()
	if !picked || !s.hasPprof() || !t.tracer.checkpoint.TryRLock() {
		return
	}
	defer t.tracer.checkpoint.RUnlock()
	alone := t.tracer.holding.Add(1) == 1
	defer t.tracer.holding.Add(-1)
	began := t.history.Now()
	h.At = began.Sub(t.history.Started())
	// Only a first list or watch can show who started a cache.
	if !h.First && (!alone || time.Duration(t.tracer.spent.Load()) > holdAllowance+h.At/holdShare) {
		return
	}

	ctx, cancel := context.WithTimeout(t.ctx, longestHold)
	defer cancel()
	// The text form spares the subject the megabyte that compressing takes.
	text, err := s.client.Get(ctx, s.Pprof.Below("/goroutine?debug=1"))
	if err == nil {
		if goroutines, err := dumps.ParseGrouped(string(text)); err == nil && goroutines != nil {
			h.Took = t.history.Now().Sub(began)
			t.tracer.Add(h, goroutines)
		}
	}
	t.tracer.spent.Add(int64(t.history.Now().Sub(began)))
}

func (t *trial) saveSenders() error {
	if t.Trace == nil {
		return nil
	}
	record := t.tracer.Record(*t.Trace)
	if len(record.Holds) == 0 {
		return nil
	}
	record.Origin = t.record.Trial.Started.Sub(t.history.Started())
	data, err := record.Encode()
	if err != nil {
		return fmt.Errorf("recording who sent the requests: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record.Captures[result.SendersFile] = data
	return nil
}
