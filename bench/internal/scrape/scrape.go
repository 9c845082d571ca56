// Package scrape reads a subject's metrics in the Prometheus text format.
package scrape

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/reconbench/reconbench/internal/lists"
)

// Metrics is one scrape, by family name. A histogram or summary NAME appears as NAME_sum and NAME_count.
type Metrics map[string][]Series

// Series is one labelled value of a family.
type Series struct {
	Labels map[string]string
	Value  float64
}

// Parse reads a scrape. It leaves out values that are not finite, which measure nothing.
func Parse(text []byte) (Metrics, error) { return ParsePrefixed(text, "") }

// ParsePrefixed is [Parse] for the families whose names start in one of some ways, at a fraction of the cost. It finds
// no fault in the other lines.
func ParsePrefixed(text []byte, prefixes ...string) (Metrics, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(wantedLines(text, prefixes)))
	if err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	m := make(Metrics, len(families))
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			s := Series{Labels: make(map[string]string, len(metric.GetLabel())), Value: metric.GetUntyped().GetValue()}
			for _, pair := range metric.GetLabel() {
				s.Labels[pair.GetName()] = pair.GetValue()
			}
			if !math.IsNaN(s.Value) && !math.IsInf(s.Value, 0) {
				m[name] = append(m[name], s)
			}
		}
	}
	return m, nil
}

// wantedLines keeps the series that start in one of some ways, but no bucket or quantile: those are most of a scrape, and
// would cost most of its parsing. Without the comments, every series is an untyped one under its own name. The other
// lines stay as blank ones, so that an error gives the right number.
func wantedLines(text []byte, prefixes []string) []byte {
	var kept, bucket []byte
	for line := range bytes.Lines(text) {
		if declared, ok := bytes.CutPrefix(line, []byte("# TYPE ")); ok {
			if name, ok := bytes.CutSuffix(declared, []byte(" histogram\n")); ok {
				bucket = slices.Concat(name, []byte("_bucket{"))
			} else if name, ok := bytes.CutSuffix(declared, []byte(" summary\n")); ok {
				bucket = slices.Concat(name, []byte("{"))
			}
		}
		series := bytes.TrimLeft(line, " \t")
		starts := func(prefix string) bool { return bytes.HasPrefix(series, []byte(prefix)) }
		isBucket := bucket != nil && bytes.HasPrefix(line, bucket) && bytes.HasSuffix(line, []byte("\n"))
		if isBucket || starts("#") || !slices.ContainsFunc(prefixes, starts) {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

// Sum adds up every series of a family, and reports whether the scrape has any.
func (m Metrics) Sum(name string) (float64, bool) {
	return lists.Sum(m[name], func(s Series) float64 { return s.Value }), len(m[name]) > 0
}

// By adds up the series of a family for each value of a label. With results, only those count whose label "result" is one.
func (m Metrics) By(name, label string, results ...string) map[string]float64 {
	sums := map[string]float64{}
	for _, s := range m[name] {
		if len(results) == 0 || slices.Contains(results, s.Labels["result"]) {
			sums[s.Labels[label]] += s.Value
		}
	}
	return sums
}

// ManySeries is the number of series from which one scrape can cost a subject more than a phase's work.
const ManySeries = 10_000

// CountSeries counts a page's series as Prometheus would, each bucket of a histogram included.
func CountSeries(text []byte) int {
	count := 0
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			count++
		}
	}
	return count
}
