package measure

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

// The metrics that other packages ask for by name.
const (
	Controllers = "controllers/count"
	Goroutines  = "goroutines/total"
	Steady      = "steady/goroutines"
	LiveHeap    = "heap/live"
	Allocated   = "heap/allocated"
	PeakRSS     = "rss/peak"
	PeakMemory  = "memory/peak"
	CPU         = "cpu/seconds"
	PageBytes   = "metrics/bytes"
	Reconciles  = "reconciles/total"
	Errors      = "errors/total"
	Requeues    = "requeues/total"
	Requests    = "api/requests"
	Writes      = "api/writes"
	Watches     = "api/watches"
	P50         = "converge/p50"
	P99         = "converge/p99"
	OutlivedMax = "outlived/max"
	Operations  = "operations/total"
	TimedOut    = "operations/timed-out"
	Violations  = "violations/count"
	Duration    = "phase/seconds"
	// ReconcileTime and QueueWait are the time that controllers worked, and that their queues held items.
	ReconcileTime = "reconcile-time/total"
	QueueWait     = "queue-wait/total"
)

const series, unchangedWrites, conflicts = "metrics/series", "api/unchanged-writes", "api/conflicts"

// Kind says how a metric relates to time.
type Kind int

// The kinds of metric.
const (
	// Level is read at a checkpoint.
	Level Kind = iota
	// Counter is what the subject spent in a phase, and grows even while it is idle.
	Counter
	// Tally is what the harness counted in a phase.
	Tally
	// Latency is a percentile of a phase's operations.
	Latency
)

// Bound is a size of change: the larger of a share of the reference's median and an amount in the metric's unit.
type Bound struct{ Relative, Absolute float64 }

// At returns the bound for a reference median.
func (b Bound) At(reference float64) float64 { return max(b.Relative*reference, b.Absolute) }

// Sizes are the changes that matter. MinSize is the smallest that is called better or worse, and Tolerance bounds one
// that is called the same.
type Sizes struct{ MinSize, Tolerance Bound }

// Family is what metrics of one sort share.
type Family struct {
	Unit result.Unit
	Kind Kind
	Sizes

	// names are the metrics that every run reports.
	names []string
	// prefix starts the names that depend on the subject. Where total is measured, an absent one of those is zero.
	prefix, total string
	// sources say where to read it in the subject's metrics, best first. A program that does not use controller-runtime
	// has client-go's work queues alone, where an item handled is a reconcile.
	sources []source
}

// catalog is in the order of a summary's rows.
var catalog = newCatalog()

func newCatalog() []Family {
	exact := Sizes{Bound{0, 1}, Bound{}}
	count := Sizes{Bound{0.02, 1}, Bound{0.05, 1}}
	bytes := Sizes{Bound{0.05, 1024}, Bound{0.10, 1024}}
	busy := Sizes{Bound{0.10, 0.02}, Bound{0.20, 0.02}}
	elapsed := Sizes{Bound{0.05, 0.1}, Bound{0.10, 0.1}}
	byController := func(total string, unit result.Unit, sizes Sizes, sources ...source) Family {
		return Family{unit, Counter, sizes, []string{total}, strings.TrimSuffix(total, "total"), total, sources}
	}
	goroutines := slices.Concat([]string{Goroutines}, profiles.Classes("goroutines/"), []string{Steady}, profiles.Rows("rfc/"))
	return []Family{
		{Unit: "controllers", Kind: Level, Sizes: exact, names: []string{Controllers}},
		{Unit: "goroutines", Kind: Level, Sizes: Sizes{Bound{0, 1}, Bound{0, 2}}, names: goroutines},
		{Unit: result.Bytes, Kind: Level, Sizes: Sizes{Bound{0.01, 1024}, Bound{0.015, 1024}}, names: []string{LiveHeap}},
		{Unit: result.Bytes, Kind: Counter, Sizes: bytes, names: []string{Allocated}, sources: []source{{family: "go_memstats_alloc_bytes_total"}}},
		{Unit: result.Bytes, Kind: Level, Sizes: bytes, names: []string{PeakRSS, PeakMemory}},
		{Unit: result.Seconds, Kind: Counter, Sizes: busy, names: []string{CPU}},
		byController(Reconciles, "reconciles", count, source{reconcileTotal, "controller", nil}, source{itemsHandled, "name", nil}),
		byController(Errors, "errors", count, source{"controller_runtime_reconcile_errors_total", "controller", nil}),
		byController(Requeues, "requeues", count,
			source{reconcileTotal, "controller", []string{"requeue", "requeue_after"}}, source{"workqueue_retries_total", "name", nil}),
		byController(ReconcileTime, result.Seconds, busy,
			source{"controller_runtime_reconcile_time_seconds_sum", "controller", nil}, source{"workqueue_work_duration_seconds_sum", "name", nil}),
		byController(QueueWait, result.Seconds, busy, source{"workqueue_queue_duration_seconds_sum", "name", nil}),
		{Unit: "requests", Kind: Counter, Sizes: count, names: []string{Requests, Writes, conflicts, unchangedWrites, "api/failures"}},
		{Unit: "watches", Kind: Level, Sizes: exact, names: []string{Watches}},
		{Unit: result.Bytes, Kind: Counter, Sizes: bytes, names: []string{"api/bytes-sent", "api/bytes-received"}},
		{Unit: "requests", Kind: Counter, Sizes: count, prefix: "api/", total: Requests},
		{Unit: "requests", Kind: Counter, Sizes: count, prefix: "api-status/", total: Requests},
		{Unit: "series", Kind: Level, Sizes: Sizes{Bound{0.05, 20}, Bound{0.10, 20}}, names: []string{series}},
		{Unit: result.Bytes, Kind: Level, Sizes: bytes, names: []string{PageBytes}},
		{Unit: result.Seconds, Kind: Latency, Sizes: Sizes{Bound{0.05, 0.005}, Bound{0.10, 0.005}}, names: []string{P50, P99}, prefix: "converge/"},
		{Unit: result.Seconds, Kind: Latency, Sizes: elapsed, names: []string{OutlivedMax}},
		{Unit: result.Seconds, Kind: Level, Sizes: elapsed, prefix: "failover/"},
		{Unit: "operations", Kind: Tally, Sizes: exact, names: []string{Operations, "operations/superseded", TimedOut}},
		{Unit: "violations", Kind: Tally, Sizes: exact, names: []string{Violations}},
		{Unit: result.Seconds, Kind: Tally, Sizes: elapsed, names: []string{Duration}},
	}
}

// IsPeak reports whether a level is the highest so far, and not that of its checkpoint.
func IsPeak(name string) bool { return name == PeakRSS || name == PeakMemory }

// IsTiming reports whether a metric is a time, which other work on the machine makes longer.
func IsTiming(name string) bool { return FamilyOf(name).Unit == result.Seconds }

func (f *Family) has(name string) bool {
	return slices.Contains(f.names, name) || f.prefix != "" && strings.HasPrefix(name, f.prefix)
}

// FamilyOf returns the family of a metric, or the zero Family for a name that is none.
func FamilyOf(name string) Family {
	for i := range catalog {
		if catalog[i].has(name) {
			return catalog[i]
		}
	}
	return Family{}
}

// Names lists, in the order of a summary, the metrics that every run reports and those that the trials add.
func Names(trials []*Trial) []string {
	added := sets.New[string]()
	for _, t := range trials {
		for at := range t.values {
			added.Insert(at.metric)
		}
	}
	var names []string
	for _, f := range catalog {
		members := slices.DeleteFunc(sets.List(added.Delete(f.names...)), func(name string) bool { return !f.has(name) })
		names = slices.Concat(names, f.names, members)
	}
	return names
}

// Standard reports whether every run has a row for the metric, measured or not.
func Standard(name string) bool { return slices.Contains(FamilyOf(name).names, name) }

// Examples lists the metrics that every run reports, and a name with a * for each sort that depends on the subject.
func Examples() []string {
	var names []string
	for _, f := range catalog {
		names = append(names, f.names...)
		switch f.prefix {
		case "":
		case "converge/":
			names = append(names, "converge/*/p50", "converge/*/p99")
		case "api/":
			for _, verb := range []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"} {
				names = append(names, "api/"+verb+"/*")
			}
		default:
			names = append(names, f.prefix+"*")
		}
	}
	return names
}
