package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// quietWindow is how long a subject must stay the same to count as settled. It is above the short
	// delays that controllers put between two steps of one piece of work.
	quietWindow = 250 * time.Millisecond
	// startupTimeout is how long a ready subject may take to settle on an empty cluster.
	startupTimeout   = 10 * time.Second
	timelineInterval = time.Second
)

// Settle implements workloads.Host.
func (t *trial) Settle(ctx context.Context, timeout time.Duration) error {
	_, err := t.settle(ctx, timeout)
	return err
}

// settle waits until the observer is satisfied and the subject and simulator are quiet. On a time-out it
// returns what is outstanding.
func (t *trial) settle(ctx context.Context, timeout time.Duration) ([]string, error) {
	if err := t.awaitReady(ctx); err != nil {
		return nil, err
	}
	limit, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var before *activity
	for {
		// The observer comes first because it costs the subject nothing, and each look does.
		if !t.session.Satisfied() && limit.Err() == nil {
			before = nil
			if err := t.session.WaitSatisfied(limit); err != nil && limit.Err() == nil {
				return nil, fmt.Errorf("observing the cluster: %w", err)
			}
		}
		now, err := t.look(ctx)
		if err != nil {
			return nil, err
		}
		if before != nil {
			if outstanding := t.outstanding(now, *before); len(outstanding) == 0 || limit.Err() != nil {
				return outstanding, nil
			}
		}
		before = &now
		if err := sleep(ctx, quietWindow); err != nil {
			return nil, err
		}
	}
}

func (t *trial) outstanding(now, before activity) []string {
	reasons := now.outstanding(before)
	if !t.session.Satisfied() {
		reasons = append(reasons, "the workload's rules do not hold")
	}
	if t.cluster.Busy() {
		reasons = append(reasons, "the cluster is still rolling out or collecting objects")
	}
	return reasons
}

func (t *trial) awaitReady(ctx context.Context) error {
	t.mu.Lock()
	s := t.subject
	t.mu.Unlock()
	if s == nil {
		return nil
	}
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// look reads the subject's activity. Where its metrics count no work, its requests stand for that.
func (t *trial) look(ctx context.Context) (a activity, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subject.hasMetrics() {
		_, a, err = t.scrape(ctx)
	}
	if !a.counted {
		a.work = float64(t.api.requests())
	}
	return a, err
}

// scrape reads the subject's metrics and adds them to the timeline. It must be called with mu held.
func (t *trial) scrape(ctx context.Context) ([]byte, activity, error) {
	t.lastScrape = time.Now()
	text, err := t.subject.client.Scrape(ctx, t.subject.Metrics)
	if err != nil {
		return nil, activity{}, invalid("a scrape failed", err)
	}
	m, err := parsePolled(text)
	if err != nil {
		return nil, activity{}, invalid("a scrape failed", err)
	}
	a := readActivity(m)
	sample := result.Sample{
		At:         t.seconds(t.lastScrape),
		Goroutines: level(m, "go_goroutines"),
		Heap:       level(m, "go_memstats_heap_alloc_bytes"),
	}
	if level(m, "workqueue_depth") != nil || level(m, "controller_runtime_active_workers") != nil {
		sample.QueueDepth = &a.depth
	}
	t.record.Trial.Timeline = append(t.record.Trial.Timeline, sample)
	if t.phase != nil {
		t.phase.Scrapes++
	}
	return text, a, nil
}

func level(m scrape.Metrics, family string) *float64 {
	if sum, ok := m.Sum(family); ok {
		return &sum
	}
	return nil
}

// sampleTimeline fills the gaps between the scrapes that checkpoints make anyway.
func (t *trial) sampleTimeline() {
	for wait := timelineInterval; sleep(t.ctx, wait) == nil; {
		var err error
		if wait, err = t.sampleIfDue(); err != nil {
			t.abort(t.explain(err))
		}
	}
}

// sampleIfDue returns how long it is until the next sample.
func (t *trial) sampleIfDue() (time.Duration, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if left := timelineInterval - time.Since(t.lastScrape); left > 0 {
		return left, nil
	}
	switch {
	case t.phase == nil:
	case t.subject.hasMetrics():
		_, _, err := t.scrape(t.ctx)
		return timelineInterval, err
	default:
		// An empty sample breaks the line while the subject is down.
		t.record.Trial.Timeline = append(t.record.Trial.Timeline, result.Sample{At: t.seconds(time.Now())})
	}
	return timelineInterval, nil
}
