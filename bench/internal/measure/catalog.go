package measure

import (
	"cmp"
	"slices"
	"strings"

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
	CPU         = "cpu/seconds"
	Series      = "metrics/series"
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
)

// The totals of the time that controllers worked, and that their queues held items.
const (
	ReconcileTime = "reconcile-time/total"
	QueueWait     = "queue-wait/total"
)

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

// Family is what metrics of one sort share.
type Family struct {
	Unit result.Unit
	Kind Kind
	// MinSize is the smallest change that is called better or worse. Tolerance bounds one that is called the same.
	MinSize, Tolerance Bound

	// names is the metrics that every run reports, and prefix starts the names that depend on the subject.
	names  []string
	prefix string
	// anchor is the metric whose presence makes an absent member of the family zero.
	anchor string
}

// catalog is in the order of a summary's rows.
var catalog = newCatalog()

func newCatalog() []Family {
	family := func(unit result.Unit, kind Kind, minSize, tolerance Bound, names ...string) Family {
		return Family{Unit: unit, Kind: kind, MinSize: minSize, Tolerance: tolerance, names: names}
	}
	open := func(f Family, prefix, anchor string) Family {
		f.prefix, f.anchor = prefix, anchor
		return f
	}
	exact := func(unit result.Unit, kind Kind, names ...string) Family {
		return family(unit, kind, Bound{0, 1}, Bound{}, names...)
	}
	count := func(unit result.Unit, names ...string) Family {
		return family(unit, Counter, Bound{0.02, 1}, Bound{0.05, 1}, names...)
	}
	bytes := func(kind Kind, names ...string) Family {
		return family(result.Bytes, kind, Bound{0.05, 1024}, Bound{0.10, 1024}, names...)
	}
	busy := func(name string) Family {
		return family(result.Seconds, Counter, Bound{0.10, 0.02}, Bound{0.20, 0.02}, name)
	}
	byController := func(f Family) Family { return open(f, strings.TrimSuffix(f.names[0], "total"), f.names[0]) }

	goroutines := []string{Goroutines}
	for _, class := range profiles.Classes() {
		goroutines = append(goroutines, "goroutines/"+class)
	}
	goroutines = append(goroutines, Steady)
	for _, row := range profiles.Rows() {
		goroutines = append(goroutines, "rfc/"+row)
	}
	return []Family{
		exact("controllers", Level, Controllers),
		family("goroutines", Level, Bound{0, 1}, Bound{0, 2}, goroutines...),
		family(result.Bytes, Level, Bound{0.01, 1024}, Bound{0.015, 1024}, LiveHeap),
		bytes(Counter, Allocated),
		bytes(Level, PeakRSS),
		busy(CPU),
		byController(count("reconciles", Reconciles)),
		byController(count("errors", Errors)),
		byController(count("requeues", Requeues)),
		byController(busy(ReconcileTime)),
		byController(busy(QueueWait)),
		count("requests", Requests, Writes, "api/conflicts", "api/unchanged-writes", "api/failures"),
		exact("watches", Level, Watches),
		bytes(Counter, "api/bytes-sent", "api/bytes-received"),
		open(count("requests"), "api/", Requests),
		open(count("requests"), "api-status/", Requests),
		family("series", Level, Bound{0.05, 20}, Bound{0.10, 20}, Series),
		bytes(Level, PageBytes),
		open(family(result.Seconds, Latency, Bound{0.05, 0.005}, Bound{0.10, 0.005}, P50, P99), "converge/", ""),
		family(result.Seconds, Latency, Bound{0.05, 0.1}, Bound{0.10, 0.1}, OutlivedMax),
		exact("operations", Tally, Operations, "operations/superseded", TimedOut),
		exact("violations", Tally, Violations),
		family(result.Seconds, Tally, Bound{0.05, 0.1}, Bound{0.10, 0.1}, Duration),
	}
}

// FamilyOf returns the family of a metric, or the zero Family for a name that is none.
func FamilyOf(name string) Family {
	if family, _ := locate(name); family >= 0 {
		return catalog[family]
	}
	return Family{}
}

func locate(name string) (family, position int) {
	for i, f := range catalog {
		if j := slices.Index(f.names, name); j >= 0 {
			return i, j
		}
		if f.prefix != "" && strings.HasPrefix(name, f.prefix) {
			return i, len(f.names)
		}
	}
	return -1, 0
}

// Names lists, in the order of a summary, the metrics that every run reports and those that the trials add.
func Names(trials []*Trial) []string {
	set := map[string]bool{}
	for _, f := range catalog {
		for _, name := range f.names {
			set[name] = true
		}
	}
	for _, t := range trials {
		for _, p := range t.phases {
			for name := range p.values {
				set[name] = true
			}
		}
	}
	var names []string
	for name := range set {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int {
		familyA, positionA := locate(a)
		familyB, positionB := locate(b)
		return cmp.Or(cmp.Compare(familyA, familyB), cmp.Compare(positionA, positionB), cmp.Compare(a, b))
	})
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
