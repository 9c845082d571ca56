package measure

import "github.com/reconbench/reconbench/bench/internal/profiles"

// caller is a part in the profiles of one sample type.
type caller struct {
	sampleType string
	part       Part
}

type line struct {
	place  string
	amount float64
}

// callerPart returns the part for a call, and remembers the line at which that part is largest.
func (r *reader) callerPart(sampleType string, call profiles.Call, amount float64) Part {
	key := caller{sampleType, Part{By: "caller", Name: call.Function, Callee: call.Callee}}
	if known := r.lines[key]; amount > known.amount || amount == known.amount && call.Line < known.place {
		r.lines[key] = line{call.Line, amount}
	}
	return key.part
}

// Line returns the file and line of a metric's part that is a caller, or "".
func (t *Trial) Line(metric string, part Part) string {
	sampleType := profiles.Goroutines
	switch metric {
	case LiveHeap:
		sampleType = profiles.InuseSpace
	case Allocated:
		sampleType = profiles.AllocSpace
	case CPU:
		sampleType = profiles.CPU
	}
	return t.lines[caller{sampleType, part}].place
}
