package measure

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// caller is a part in the profiles of one sample type.
type caller struct {
	sampleType string
	part       Part
}

func callerPart(call profiles.Call, charged string) Part {
	return Part{By: "caller", Name: call.Function, Callee: call.Callee, Charged: charged}
}

// noteLine remembers the largest amount at each line of a caller.
func (r *reader) noteLine(sampleType string, call profiles.Call, amount float64) {
	key := caller{sampleType, callerPart(call, "")}
	if r.lines[key] == nil {
		r.lines[key] = map[string]float64{}
	}
	r.lines[key][call.Line] = max(r.lines[key][call.Line], amount)
}

// Line returns the file and line of a metric's part that is a caller, or "". If several lines are large enough to hold
// half of a change, it names them all, since nothing tells which is the new one.
func (t *Trial) Line(metric string, part Part, change float64) string {
	sampleType := profiles.Goroutines
	switch metric {
	case LiveHeap:
		sampleType = profiles.InuseSpace
	case Allocated:
		sampleType = profiles.AllocSpace
	case CPU:
		sampleType = profiles.CPU
	}
	lines := t.lines[caller{sampleType, part}]
	if len(lines) == 0 {
		return ""
	}
	if metric == CPU {
		change /= nanosecond
	}
	least := min(math.Abs(change), slices.Max(slices.Collect(maps.Values(lines)))) / 2
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(lines)), func(line string) bool { return lines[line] < least }), " or ")
}
