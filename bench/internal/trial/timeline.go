package trial

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const timelineInterval = time.Second

// scrape reads the subject's metrics and with the last process's adds them to the timeline. It must be called with mu held.
func (in *instance) scrape(ctx context.Context) ([]byte, activity, error) {
	in.lastScrape = time.Now()
	served := in.subject.beginServing()
	text, err := in.subject.client.Scrape(ctx, in.subject.Metrics)
	served()
	m, unreadable := parsePolled(text)
	if err := cmp.Or(err, unreadable); err != nil {
		return nil, activity{}, invalid("a scrape failed", err)
	}
	in.largePage = scrape.CountSeries(text) >= scrape.ManySeries
	a := readActivity(m)
	in.sample = result.Sample{
		At:         in.seconds(in.lastScrape),
		Goroutines: gauge(m, "go_goroutines"),
		Heap:       gauge(m, "go_memstats_heap_alloc_bytes"),
	}
	if gauge(m, "workqueue_depth") != nil || gauge(m, "controller_runtime_active_workers") != nil {
		in.sample.QueueDepth = &a.depth
	}
	if scraped := lists.Filter(in.instances, func(other *instance) bool { return other.subject.hasMetrics() }); in == scraped[len(scraped)-1] {
		in.record.Trial.Timeline = append(in.record.Trial.Timeline, sumOf(scraped))
	}
	if in.phase != nil {
		in.own.Scrapes++
	}
	return text, a, nil
}

func sumOf(instances []*instance) (sum result.Sample) {
	add := func(total **float64, value *float64) {
		if value != nil {
			*total = new(ptr.Deref(*total, 0) + *value)
		}
	}
	for _, in := range instances {
		sum.At = in.sample.At
		add(&sum.Goroutines, in.sample.Goroutines)
		add(&sum.Heap, in.sample.Heap)
		add(&sum.QueueDepth, in.sample.QueueDepth)
	}
	return sum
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
	switch scraped := lists.Filter(t.instances, func(in *instance) bool { return in.subject.hasMetrics() }); {
	case t.phase == nil, slices.ContainsFunc(scraped, func(in *instance) bool { return in.largePage }):
	case len(scraped) > 0:
		return timelineInterval, each(scraped, func(in *instance) error {
			_, _, err := in.scrape(t.ctx)
			return err
		})
	default:
		// An empty sample breaks the line while the subject is down.
		t.record.Trial.Timeline = append(t.record.Trial.Timeline, result.Sample{At: t.seconds(time.Now())})
	}
	return timelineInterval, nil
}
