// Package scrape reads a subject's metrics in the Prometheus text format.
package scrape

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape, by family name. A histogram or summary NAME appears as NAME_sum and NAME_count.
type Metrics map[string][]Series

// Series is one labelled value of a family.
type Series struct {
	Labels map[string]string
	Value  float64
}

// Parse reads a scrape. It leaves out values that are not finite, which measure nothing.
func Parse(text []byte) (Metrics, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(withoutBuckets(text)))
	if err != nil {
		return nil, fmt.Errorf("reading metrics: %w", err)
	}
	m := make(Metrics, len(families))
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			labels := make(map[string]string, len(metric.GetLabel()))
			for _, pair := range metric.GetLabel() {
				labels[pair.GetName()] = pair.GetValue()
			}
			switch {
			case metric.Counter != nil:
				m.add(name, labels, metric.Counter.GetValue())
			case metric.Gauge != nil:
				m.add(name, labels, metric.Gauge.GetValue())
			case metric.Untyped != nil:
				m.add(name, labels, metric.Untyped.GetValue())
			case metric.Histogram != nil:
				m.add(name+"_sum", labels, metric.Histogram.GetSampleSum())
				m.add(name+"_count", labels, float64(metric.Histogram.GetSampleCount()))
			case metric.Summary != nil:
				m.add(name+"_sum", labels, metric.Summary.GetSampleSum())
				m.add(name+"_count", labels, float64(metric.Summary.GetSampleCount()))
			}
		}
	}
	return m, nil
}

// ParsePrefixed is [Parse] for the families whose names start in one of some ways, at a fraction of the cost. It finds
// no fault in the other lines.
func ParsePrefixed(text []byte, prefixes ...string) (Metrics, error) {
	var kept []byte
	for line := range bytes.Lines(text) {
		series := bytes.TrimLeft(line, " \t")
		name := series[:max(0, bytes.IndexAny(series, "{ \t"))]
		starts := func(prefix string) bool { return bytes.HasPrefix(name, []byte(prefix)) }
		if !bytes.HasSuffix(name, []byte("_bucket")) && slices.ContainsFunc(prefixes, starts) {
			kept = append(kept, line...)
		} else {
			kept = append(kept, '\n')
		}
	}
	return Parse(kept)
}

// withoutBuckets blanks the buckets of histograms, which are most of a scrape and would cost most of its parsing.
// The lines stay, so that an error gives the right number.
func withoutBuckets(text []byte) []byte {
	kept := make([]byte, 0, len(text))
	var bucket []byte
	for line := range bytes.Lines(text) {
		if declared, ok := bytes.CutPrefix(line, []byte("# TYPE ")); ok {
			if name, ok := bytes.CutSuffix(declared, []byte(" histogram\n")); ok {
				bucket = slices.Concat(name, []byte("_bucket{"))
			}
		}
		if bucket != nil && bytes.HasPrefix(line, bucket) && bytes.HasSuffix(line, []byte("\n")) {
			line = line[len(line)-1:]
		}
		kept = append(kept, line...)
	}
	return kept
}

func (m Metrics) add(name string, labels map[string]string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		m[name] = append(m[name], Series{Labels: labels, Value: value})
	}
}

// Sum adds up every series of a family, and reports whether the scrape has any.
func (m Metrics) Sum(name string) (float64, bool) {
	var sum float64
	for _, s := range m[name] {
		sum += s.Value
	}
	return sum, len(m[name]) > 0
}

// By adds up the series of a family for each value of a label.
func (m Metrics) By(name, label string) map[string]float64 {
	sums := map[string]float64{}
	for _, s := range m[name] {
		sums[s.Labels[label]] += s.Value
	}
	return sums
}

// Dear is the number of series from which one scrape can cost a subject more than a phase's work.
const Dear = 10_000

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
