package trial

import (
	"cmp"
	"context"
	"time"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
)

const timelineInterval = time.Second

// scrape reads the subject's metrics and adds them to the timeline. It must be called with mu held.
func (t *trial) scrape(ctx context.Context) ([]byte, activity, error) {
	t.lastScrape = time.Now()
	served := t.subject.beginServing()
	text, err := t.subject.client.Scrape(ctx, t.subject.Metrics)
	served()
	m, unreadable := parsePolled(text)
	if err := cmp.Or(err, unreadable); err != nil {
		return nil, activity{}, invalid("a scrape failed", err)
	}
	t.largePage = scrape.CountSeries(text) >= scrape.ManySeries
	a := readActivity(m)
	sample := result.Sample{
		At:         t.seconds(t.lastScrape),
		Goroutines: gauge(m, "go_goroutines"),
		Heap:       gauge(m, "go_memstats_heap_alloc_bytes"),
	}
	if gauge(m, "workqueue_depth") != nil || gauge(m, "controller_runtime_active_workers") != nil {
		sample.QueueDepth = &a.depth
	}
	t.record.Trial.Timeline = append(t.record.Trial.Timeline, sample)
	if t.phase != nil {
		t.phase.Scrapes++
	}
	return text, a, nil
}

// beginServing counts the CPU time that the subject uses until the returned function is called as the harness's doing.
func (s *subject) beginServing() (end func()) {
	before, err := s.process.Usage()
	return func() {
		if after, errAfter := s.process.Usage(); err == nil && errAfter == nil {
			s.serving.Add(int64(after.CPU - before.CPU))
		}
	}
}

func gauge(m scrape.Metrics, family string) *float64 {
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
	case t.phase == nil, t.largePage && t.subject.hasMetrics():
	case t.subject.hasMetrics():
		_, _, err := t.scrape(t.ctx)
		return timelineInterval, err
	default:
		// An empty sample breaks the line while the subject is down.
		t.record.Trial.Timeline = append(t.record.Trial.Timeline, result.Sample{At: t.seconds(time.Now())})
	}
	return timelineInterval, nil
}
