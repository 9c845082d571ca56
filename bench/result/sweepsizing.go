package result

// Sizing is the memory and CPU for a number of objects, from a sweep in which that number rises.
type Sizing struct {
	// Counted names the workload's objects whose number follows the key.
	Counted []string `json:"counted"`
	// Measured is how many of them each finished point has.
	Measured []int `json:"measured"`
	// Targets are the numbers of objects that the needs are estimated for, in rising order.
	Targets []SizingTarget `json:"targets"`
	Needs   []Need         `json:"needs"`
}

// SizingTarget is a number of objects.
type SizingTarget struct {
	Objects int `json:"objects"`
	// Extrapolated is set outside the measured range.
	Extrapolated bool `json:"extrapolated"`
}

// NeedKind says what a [Need] is for.
type NeedKind string

// The kinds of need.
const (
	NeedLiveHeap NeedKind = "live-heap"
	NeedPeakRSS  NeedKind = "peak-rss"
	// NeedCPUToCreate is the CPU time of the phases that create the objects.
	NeedCPUToCreate NeedKind = "cpu-to-create"
	// NeedCPUAtRest is the rate of CPU use in a phase that holds the objects and does nothing.
	NeedCPUAtRest NeedKind = "cpu-at-rest"
)

// Need is one cost at each of a [Sizing]'s targets.
type Need struct {
	Kind NeedKind `json:"kind"`
	// Phases are where it was read.
	Phases []string `json:"phases"`
	Unit   Unit     `json:"unit"`
	// Estimates is by side, and then by target.
	Estimates [][]Estimate `json:"estimates"`
}

// Estimate is a side's cost for a number of objects. Its basis says which of Value and Interval it can have.
type Estimate struct {
	Basis    EstimateBasis `json:"basis"`
	Value    *float64      `json:"value"`
	Interval *Interval     `json:"interval,omitempty"`
}

// EstimateBasis says where an [Estimate] comes from, or why there is none.
type EstimateBasis string

// The bases of an estimate. Only the first three have figures.
const (
	// EstimateMeasured is a point's own median, with an interval if it has enough trials.
	EstimateMeasured EstimateBasis = "measured"
	// EstimateFitted is read from the line through the points.
	EstimateFitted EstimateBasis = "fitted"
	// EstimateUncertain has only an interval, which reaches past twice the line's value.
	EstimateUncertain    EstimateBasis = "uncertain"
	EstimateCurved       EstimateBasis = "curved"
	EstimateTooFewPoints EstimateBasis = "too-few-points"
	// EstimateTooFar is for more than ten times the objects that were measured.
	EstimateTooFar      EstimateBasis = "too-far"
	EstimateNotMeasured EstimateBasis = "not-measured"
)
