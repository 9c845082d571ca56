package trial

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/internal/history"
)

// scrapeGoroutines is how far go_goroutines moves in a subject that does nothing: it counts the workers that
// are gathering the scrape.
const scrapeGoroutines = 2

// activity is what one poll of a subject says about the work it has in hand.
type activity struct {
	// busy names the workers that are active and the queues that hold work.
	busy []string
	// depth and active count those items and workers, and longest is the seconds that the slowest worker has taken so far.
	depth, active, longest float64
	// work grows whenever the subject does something, and done as it finishes a reconcile.
	work, done, errors, requests float64
	progress                     history.Progress
	// counted is false if the subject's metrics say nothing of its work.
	counted               bool
	goroutines, processes float64
}

// parsePolled reads the families that settling and the timeline use. Polls are many, and parsing whole scrapes
// would be a twelfth of the harness's CPU.
func parsePolled(text []byte) (scrape.Metrics, error) {
	return scrape.ParsePrefixed(text, "go_goroutines", "go_memstats_heap_alloc_bytes", "controller_runtime_active_workers", "workqueue_depth",
		"controller_runtime_reconcile_total", "workqueue_adds_total", "workqueue_work_duration_seconds_count",
		"workqueue_queue_duration_seconds_count", "workqueue_longest_running_processor_seconds", "controller_runtime_reconcile_errors_total")
}

func readActivity(m scrape.Metrics) activity {
	var a activity
	a.goroutines, _ = m.Sum("go_goroutines")
	for _, family := range []string{"controller_runtime_reconcile_total", "workqueue_adds_total", "workqueue_work_duration_seconds_count"} {
		sum, ok := m.Sum(family)
		a.work, a.counted = a.work+sum, a.counted || ok
	}

	active := m.By("controller_runtime_active_workers", "controller")
	depths := m.By("workqueue_depth", "name")
	if len(active) > 0 {
		// A queue that no controller drains may be a store, as a pool's queue of warm pods is, and never empties.
		maps.DeleteFunc(depths, func(queue string, _ float64) bool {
			_, drained := active[queue]
			return !drained
		})
		a.done, _ = m.Sum("controller_runtime_reconcile_total")
	} else {
		// client-go observes the one as an item is taken, and the other as it is done.
		active = m.By("workqueue_queue_duration_seconds_count", "name")
		for queue, done := range m.By("workqueue_work_duration_seconds_count", "name") {
			active[queue], a.done = active[queue]-done, a.done+done
		}
	}
	a.errors, _ = m.Sum("controller_runtime_reconcile_errors_total")
	for queue, seconds := range m.By("workqueue_longest_running_processor_seconds", "name") {
		if active[queue] > 0 {
			a.longest = max(a.longest, seconds)
		}
	}
	for _, controller := range slices.Sorted(maps.Keys(active)) {
		if n := active[controller]; n > 0 {
			a.active += n
			a.busy = append(a.busy, fmt.Sprintf("active workers of %s: %g", controller, n))
		}
	}
	reconciled := m.By("controller_runtime_reconcile_total", "controller")
	for _, queue := range slices.Sorted(maps.Keys(depths)) {
		a.depth += depths[queue]
		// A worker takes an item at once. If one has worked and none takes this one, the controller has been stopped.
		if n := depths[queue]; n > 0 && (active[queue] > 0 || reconciled[queue] == 0) {
			a.busy = append(a.busy, fmt.Sprintf("items queued for %s: %g", queue, n))
		}
	}
	return a
}

// add takes in another process's.
func (a *activity) add(b activity) {
	a.busy, a.counted, a.longest = append(a.busy, b.busy...), a.counted || b.counted, max(a.longest, b.longest)
	a.depth, a.active, a.goroutines, a.processes = a.depth+b.depth, a.active+b.active, a.goroutines+b.goroutines, a.processes+1
	a.work, a.done, a.errors, a.requests = a.work+b.work, a.done+b.done, a.errors+b.errors, a.requests+b.requests
}

// outstanding lists why a subject that looked like before, and now looks like a, has not settled. The
// totals must repeat because a queue's depth leaves out items in back-off.
func (a activity) outstanding(before activity) []string {
	reasons := slices.Clone(a.busy)
	if a.work != before.work {
		reasons = append(reasons, "the subject is still doing work")
	}
	if math.Abs(a.goroutines-before.goroutines) > scrapeGoroutines*max(1, a.processes) {
		reasons = append(reasons, fmt.Sprintf("goroutines went from %g to %g", before.goroutines, a.goroutines))
	}
	return reasons
}
