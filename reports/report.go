package reports

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

// report is a result, with the questions that every output asks of it.
type report struct {
	*result.Summary
	folder *result.Folder
	// labels stand for the sides in tables: their names, unless those are too long.
	labels []string
	digest wording.Digest
}

func newReport(f *result.Folder, s *result.Summary) (report, error) {
	if f == nil || s == nil || len(s.Sides) == 0 {
		return report{}, errors.New("a report needs a result folder and its summary, with at least one side")
	}
	if len(s.Trials) != len(s.Sides) {
		return report{}, fmt.Errorf("the summary counts trials for %d sides, and names %d", len(s.Trials), len(s.Sides))
	}
	for _, m := range s.Metrics {
		if len(m.Values) != len(s.Sides) {
			return report{}, fmt.Errorf("the summary has %d values of %q at %q, for %d sides", len(m.Values), m.Name, m.Phase, len(s.Sides))
		}
	}
	shown := wording.Summary(f.Run, s)
	if len(s.Sides) == 1 {
		shown.Findings = wording.WorstFirst(shown.Findings)
	}
	return report{Summary: shown, folder: f, labels: s.Sides, digest: wording.DigestOf(f.Run, shown)}, nil
}

// metrics returns those that keep accepts, in the summary's order.
func (r report) metrics(keep func(result.Metric) bool) []result.Metric {
	var kept []result.Metric
	for _, m := range r.Metrics {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func (r report) headlines() []result.Metric {
	return r.metrics(func(m result.Metric) bool { return m.Headline })
}

// family returns the measured metrics of a family at the one phase that shows it best: the whole trial for
// counters, and populate for levels. Failing those, it is the phase at which the family is largest.
func (r report) family(name string) []result.Metric {
	var best []result.Metric
	bestSize := -1.0
	for _, phase := range append([]string{result.AllPhases, "populate"}, r.Phases...) {
		members := r.metrics(func(m result.Metric) bool { return m.Phase == phase && wording.Family(m) == name && measured(m) })
		if len(members) == 0 {
			continue
		}
		if phase == result.AllPhases || phase == "populate" {
			return members
		}
		size := 0.0
		for _, m := range members {
			size += largest(m)
		}
		if size > bestSize {
			best, bestSize = members, size
		}
	}
	return best
}

// noVerdicts says whether there are too few trials for any verdict, which the opening says once, so that no row has to.
func (r report) noVerdicts() bool {
	return slices.Max(r.Trials) <= 1 && !slices.ContainsFunc(r.Metrics, func(m result.Metric) bool {
		return slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Verdict != "" && v.Verdict != result.Unsure })
	})
}

func (r report) label(side string) string {
	if i := slices.Index(r.Sides, side); i >= 0 {
		return r.labels[i]
	}
	return side
}

func measured(m result.Metric) bool {
	return slices.ContainsFunc(m.Values, func(v result.Value) bool { return v.Median != nil })
}

// largest returns the largest median of any side.
func largest(m result.Metric) float64 {
	size := 0.0
	for _, v := range m.Values {
		if v.Median != nil {
			size = max(size, *v.Median)
		}
	}
	return size
}

// first returns at most n items.
func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }
