package analysis

import "github.com/reconbench/reconbench/bench/internal/measure"

// labels names the headline metrics in plain words.
var labels = map[string]string{
	measure.Goroutines: "goroutines",
	measure.Steady:     "steady goroutines",
	measure.LiveHeap:   "live heap",
	measure.CPU:        "CPU time",
	measure.Reconciles: "reconciles",
	measure.Requests:   "API requests",
	measure.Writes:     "API writes",
	measure.P50:        "median convergence",
	measure.P99:        "p99 convergence",
}

// trialNoun is what one measurement of a side is called.
func (s *study) trialNoun() string {
	if s.folder.Run.Imported {
		return "sample"
	}
	return "trial"
}
