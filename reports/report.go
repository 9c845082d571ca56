package reports

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/doc"
)

// report is a result, with the questions that every output asks of it.
type report struct {
	*result.Summary
	folder *result.Folder
	run    result.Run
	// labels stand for the sides in tables: their names, unless those are too long.
	labels []string
	digest wording.Digest
	// verdicts is false if there are too few trials for any, which the opening says once, so that no row has to.
	verdicts bool
}

func newReport(f *result.Folder, s *result.Summary) (report, error) {
	if f == nil || s == nil || len(s.Sides) == 0 {
		return report{}, errors.New("a report needs a result folder and its summary, with at least one side")
	}
	if len(s.Trials) != len(s.Sides) {
		return report{}, fmt.Errorf("the summary counts trials for %d sides, and names %d", len(s.Trials), len(s.Sides))
	}
	verdicts := slices.Max(s.Trials) > 1
	for _, m := range s.Metrics {
		if len(m.Values) != len(s.Sides) {
			return report{}, fmt.Errorf("the summary has %d values of %q at %q, for %d sides", len(m.Values), m.Name, m.Phase, len(s.Sides))
		}
		verdicts = verdicts || slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Verdict != "" && v.Verdict != result.Unsure })
	}
	shown, labels := wording.Summary(f.Run, s), s.Sides
	if s.Front != nil {
		labels = tags(s.Sides)
	}
	return report{Summary: shown, folder: f, run: f.Run, labels: labels, digest: wording.DigestOf(f.Run, shown), verdicts: verdicts}, nil
}

func (r report) judged() bool { return len(r.Sides) > 1 && r.verdicts }

// others returns the sides that are compared with the reference.
func (r report) others() []int {
	var sides []int
	for side := 1; side < len(r.Sides); side++ {
		sides = append(sides, side)
	}
	return sides
}

func (r report) label(side string) string {
	if i := slices.Index(r.Sides, side); i >= 0 {
		return r.labels[i]
	}
	return side
}

// at names a phase after a metric. Imported profiles have only one, which is not worth naming.
func (r report) at(phase string) doc.Text {
	if r.run.Imported {
		return nil
	}
	return atPhase(phase)
}

func (r report) headlines() []result.Metric {
	return lists.Filter(r.Metrics, func(m result.Metric) bool { return m.Headline })
}

// gateRows returns the rows that are under a budget.
func (r report) gateRows() []result.GateRow {
	if r.Gate == nil {
		return nil
	}
	return r.Gate.Rows
}

func (r report) failsGate(m result.Metric, side int) bool {
	return slices.ContainsFunc(r.gateRows(), func(row result.GateRow) bool {
		return (row.Status.Fails() || row.Status == result.Undecided) && row.Metric == m.Name && row.Phase == m.Phase && row.Side == r.Sides[side]
	})
}

// family returns the measured metrics of a family at the one phase that shows it best: the whole trial for
// counters, and for gauges populate, or else the phase of the headlines.
func (r report) family(name string) []result.Metric {
	members := lists.Filter(r.Metrics, func(m result.Metric) bool { return wording.Family(m) == name && measured(m) })
	ofHeadlines := lists.Map(r.headlines(), func(m result.Metric) string { return m.Phase })
	for _, phase := range slices.Concat([]string{result.AllPhases, "populate"}, ofHeadlines, r.Phases) {
		if rows := lists.Filter(members, func(m result.Metric) bool { return m.Phase == phase }); len(rows) > 0 {
			return rows
		}
	}
	return nil
}

func measured(m result.Metric) bool {
	return slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Median != nil })
}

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
	return lists.Filter(r.Metrics, func(m result.Metric) bool { return fission || wording.Family(m) != "rfc" })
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
