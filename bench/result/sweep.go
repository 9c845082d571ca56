package result

// Sweep is sweep.json: how each side's costs follow the value that was varied.
type Sweep struct {
	Format int    `json:"format"`
	Key    string `json:"key"`
	// Unit is [Seconds] if the values are durations, and otherwise empty.
	Unit   Unit         `json:"unit,omitempty"`
	Sides  []string     `json:"sides"`
	Points []SweepPoint `json:"points"`
	Series []Series     `json:"series"`
	// Capacities has an entry for each side if the key is a rate.
	Capacities []Capacity `json:"capacities,omitempty"`
	// Sizing is set if the number of objects rises with the key.
	Sizing *Sizing `json:"sizing,omitempty"`
	// Warnings has a sentence for each of Caveats.
	Warnings []string `json:"warnings"`
	Caveats  []Caveat `json:"caveats,omitempty"`
}

// PointState says how far a point of a sweep got.
type PointState string

// The states of a point. Only a finished one has values.
const (
	Finished PointState = "finished"
	// Lagged was given up because the harness could not keep to the plan.
	Lagged     PointState = "lagged"
	Unfinished PointState = "unfinished"
)

// SweepPoint is one value of a sweep.
type SweepPoint struct {
	Value string `json:"value"`
	// X is the value as a number. It is nil at every point unless all are numbers, or all are durations.
	X *float64 `json:"x"`
	// Dir is its result folder within the sweep's, or empty if it never began.
	Dir   string     `json:"dir,omitempty"`
	State PointState `json:"state"`
	// Objects is as in a [Summary].
	Objects int `json:"objects,omitempty"`
	// Violations counts each side's, over all its valid trials.
	Violations []int `json:"violations"`
}

// Series is one metric at one phase, across a sweep.
type Series struct {
	Name  string `json:"name"`
	Phase string `json:"phase"`
	Unit  Unit   `json:"unit"`
	// Curves has an entry for each side, in order.
	Curves []Curve `json:"curves"`
}

// Curve is one side's part of a [Series].
type Curve struct {
	Side string `json:"side"`
	// Values has an entry for each point.
	Values []Value `json:"values"`
	Fit    Fit     `json:"fit"`
}

// Shape says whether a line describes a curve.
type Shape string

// The shapes.
const (
	Linear Shape = "linear"
	// Curved has a point too far from the best line, whether by a bend or by scatter.
	Curved       Shape = "curved"
	TooFewPoints Shape = "too-few-points"
	NotNumeric   Shape = "not-numeric"
)

// Fit is the straight line through a curve's medians. Slopes are in the metric's unit for each unit of the key.
type Fit struct {
	Shape Shape `json:"shape"`
	// Points is how many were measured.
	Points int `json:"points"`
	// Line is nil for a curved shape, and below two points.
	Line *Line `json:"line,omitempty"`
	// Steps is, for a curved shape, the slope from each measured point to the next.
	Steps []float64 `json:"steps,omitempty"`
}

// Line is Intercept + Slope × X.
type Line struct {
	Slope     float64 `json:"slope"`
	Intercept float64 `json:"intercept"`
	// Interval bounds the slope. Only a linear shape has one.
	Interval *Interval `json:"interval,omitempty"`
}

// Limit is what kept a side from a higher rate.
type Limit string

// The limits.
const (
	SubjectLimit Limit = "subject"
	MachineLimit Limit = "machine"
	// UnknownLimit broke the bound with evidence against neither, or against both.
	UnknownLimit Limit = "unknown"
	// NoLimit was reached: no point that was measured broke the bound.
	NoLimit Limit = "none"
)

// Capacity is the highest rate at which a side's p99 convergence stayed within a bound, as it did at every lower one.
type Capacity struct {
	Side string `json:"side"`
	// Bound is in seconds.
	Bound float64 `json:"bound"`
	// Rate is nil if the lowest did not hold, or was not measured.
	Rate *float64 `json:"rate"`
	// AtLeast is set when nothing shows that the side could not do more.
	AtLeast bool `json:"atLeast"`
	// BrokeAt is the first rate that did not hold.
	BrokeAt *float64 `json:"brokeAt,omitempty"`
	Limit   Limit    `json:"limit"`
	// Evidence is what Limit is concluded from, and Reason says it in words.
	Evidence *LimitEvidence `json:"evidence,omitempty"`
	Reason   string         `json:"reason"`
	// Loads has an entry for each point, nil where no latency was measured.
	Loads []*Load `json:"loads"`
}

// Load is the evidence at one point, from the paced phase with the highest p99. Each figure is a median over the
// trials, times are in seconds, shares run from 0 to 1, and nil was not measured.
type Load struct {
	Phase string `json:"phase"`
	// P99 has no median if the slowest operations never converged.
	P99 Value `json:"p99"`
	// Held is set if P99 is within the bound and the side has no violation at the point.
	Held bool `json:"held"`
	// Offered and Achieved are operations a second: as planned, and from the first one until the last converged.
	Offered  *float64 `json:"offered"`
	Achieved *float64 `json:"achieved"`
	// Lag is the driver's own delay. The observer's is no part of a latency, and so cannot excuse one.
	Lag float64 `json:"lag"`
	// MachineCPU is a share of the whole machine, and SubjectCPU of the processors that the subject may use.
	MachineCPU *float64 `json:"machineCPU"`
	SubjectCPU *float64 `json:"subjectCPU"`
	// Workers is the largest share of the phase that any controller's workers were busy.
	Workers *Strain `json:"workers"`
	// QueueWait is the longest mean wait of an item in any controller's queue.
	QueueWait *Strain `json:"queueWait"`
}

// Strain is a figure of the controller that has the largest.
type Strain struct {
	Controller string  `json:"controller"`
	Value      float64 `json:"value"`
}

// LimitEvidence is what a [Capacity]'s limit is concluded from.
type LimitEvidence struct {
	Kind LimitEvidenceKind `json:"kind"`
	// Point is the index of the first point that did not hold or was not measured. Its load has the figures.
	Point int `json:"point"`
	// Backlog is set if work piled up inside the subject.
	Backlog Backlog `json:"backlog,omitempty"`
	// Detail is why the point's last trial was invalid.
	Detail string `json:"detail,omitempty"`
}

// LimitEvidenceKind says what was seen at the point.
type LimitEvidenceKind string

// The kinds of evidence. From LimitDriverLag on, p99 was over the bound.
const (
	LimitNotReached     LimitEvidenceKind = "not-reached"
	LimitInvalidTrials  LimitEvidenceKind = "invalid-trials"
	LimitNoLatency      LimitEvidenceKind = "no-latency"
	LimitOnlyViolations LimitEvidenceKind = "only-violations"
	LimitDriverLag      LimitEvidenceKind = "driver-lag"
	LimitSubjectCPU     LimitEvidenceKind = "subject-cpu"
	LimitMachineCPU     LimitEvidenceKind = "machine-cpu"
	LimitBacklog        LimitEvidenceKind = "backlog"
	LimitViolations     LimitEvidenceKind = "violations"
	LimitUnexplained    LimitEvidenceKind = "unexplained"
)

// Backlog says which figure of a [Load] shows that work piled up.
type Backlog string

// The signs of a backlog.
const (
	BusyWorkers   Backlog = "workers"
	LongQueueWait Backlog = "queue-wait"
)
