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
	// checkpoint is locked while a checkpoint counts goroutines, of which a hold would add some.
	checkpoint sync.RWMutex
	// holding counts the holds under way, and spent is the nanoseconds of all that have ended.
	holding, spent atomic.Int64
}

// hold returns when the reply may go on. A profile that fails costs only its sample.
func (in *instance) hold(r history.Request) {
	if in.Trace == nil {
		return
	}
	h, picked := in.tracer.Pick(r)
	s := in.latest.Load()
	if !picked || !s.hasPprof() || !in.tracer.checkpoint.TryRLock() {
		return
	}
	defer in.tracer.checkpoint.RUnlock()
	alone := in.tracer.holding.Add(1) == 1
	defer in.tracer.holding.Add(-1)
	began := in.history.Now()
	h.At = began.Sub(in.history.Started())
	// Only a first list or watch can show who started a cache.
	if !h.First && (!alone || time.Duration(in.tracer.spent.Load()) > holdAllowance+h.At/holdShare) {
		return
	}

	ctx, cancel := context.WithTimeout(in.ctx, longestHold)
	defer cancel()
	// The text form spares the subject the megabyte that compressing takes.
	text, err := s.client.Get(ctx, s.Pprof.Below("/goroutine?debug=1"))
	if err == nil {
		if goroutines, err := dumps.ParseGrouped(string(text)); err == nil && goroutines != nil {
			h.Took = in.history.Now().Sub(began)
			in.tracer.Add(h, goroutines)
		}
	}
	in.tracer.spent.Add(int64(in.history.Now().Sub(began)))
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
