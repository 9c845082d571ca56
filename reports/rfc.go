package reports

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

const rfcTitle = "Goroutines as RFC-0004 counted them"

// isFission reports whether a side is Fission's executor or its model, which is all that the RFC's rows were defined for.
func (r report) isFission() bool {
	watchesFunctions := func(t result.Topology) bool {
		has := func(names ...string) bool {
			return slices.ContainsFunc(t.Informers, func(i result.Informer) bool { return slices.Contains(names, i.Kind) })
		}
		return has("Function", "functions") && has("Environment", "environments")
	}
	// Imported profiles show no watch.
	return slices.ContainsFunc(r.Topologies, watchesFunctions) || slices.ContainsFunc(r.Flames, func(f result.Flame) bool { return callsFission(f.Root) })
}

func callsFission(f result.Frame) bool {
	return strings.HasPrefix(f.Function, "github.com/fission/fission/") ||
		strings.HasPrefix(f.Function, "github.com/reconbench/reconbench/topologies") || slices.ContainsFunc(f.Children, callsFission)
}

// shownMetrics leaves out the RFC's rows for other subjects.
func (r report) shownMetrics() []result.Metric {
	fission := r.isFission()
	return r.metrics(func(m result.Metric) bool { return fission || wording.Family(m) != "rfc" })
}

// rfcRows has the RFC's table if the sides differ in their workers, as they do when controllers are merged or split.
func (r report) rfcRows() []result.Metric {
	rows := r.family("rfc")
	rewired := func(m result.Metric) bool {
		return m.Name == "rfc/workers" && slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Change != nil && v.Change.Estimate != 0 })
	}
	if !r.isFission() || !slices.ContainsFunc(rows, rewired) {
		return nil
	}
	return rows
}

func (r report) fullRFC() []doc.Block {
	rows := r.rfcRows()
	if len(rows) == 0 {
		return nil
	}
	table := r.gridTable(rows, r.others())
	if len(r.Sides) == 2 {
		table = r.pairTable(rows, 1, false)
	}
	return section(r.tableTitle(rfcTitle, rows), table,
		note("Each row counts the goroutines whose stack holds a substring, so the rows overlap."))
}
