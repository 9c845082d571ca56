package analysis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// amount writes a value to three digits or so, with its unit unless that is a plain count.
func amount(value float64, unit result.Unit) string {
	size := math.Abs(value)
	switch {
	case unit == result.Bytes && size >= 1e9:
		return number(value/1e9) + " GB"
	case unit == result.Bytes && size >= 1e6:
		return number(value/1e6) + " MB"
	case unit == result.Bytes && size >= 1e3:
		return number(value/1e3) + " kB"
	case unit == result.Bytes:
		return number(value) + " B"
	case unit == result.Seconds && size < 1 && size > 0:
		return number(value*1e3) + " ms"
	case unit == result.Seconds:
		return number(value) + " s"
	}
	return number(value)
}

func number(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func percent(share float64) string {
	if math.Abs(share) < 0.1 {
		return fmt.Sprintf("%+.1f%%", 100*share)
	}
	return fmt.Sprintf("%+.0f%%", 100*share)
}

// list joins items as a sentence does.
func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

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
