package result

// SweepCaveat is a sweep's warning as data. Its kind says which other fields are set.
type SweepCaveat struct {
	Kind SweepCaveatKind `json:"kind"`
	// Points holds the values at which it applies.
	Points  []string `json:"points,omitempty"`
	Side    string   `json:"side,omitempty"`
	Metric  string   `json:"metric,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
	// Detail quotes a point's trial or summary.
	Detail string `json:"detail,omitempty"`
}

// SweepCaveatKind says what a [SweepCaveat] is about.
type SweepCaveatKind string

// The kinds of a sweep's caveats.
const (
	// SweepUnfinished has the Points that did not finish.
	SweepUnfinished SweepCaveatKind = "unfinished"
	// SweepLagged is a point that was given up, for the cause in Detail.
	SweepLagged SweepCaveatKind = "lagged"
	// SweepSingleTrial is a sweep with one trial a point.
	SweepSingleTrial SweepCaveatKind = "single-trial"
	// SweepProgramChanged is a side whose program was not the same at every point.
	SweepProgramChanged SweepCaveatKind = "program-changed"
	// SweepUnknownMetric is a Metric that no trial has.
	SweepUnknownMetric SweepCaveatKind = "unknown-metric"
	// SweepHeldAbove is a Side that held the bound at Points above one where it did not.
	SweepHeldAbove SweepCaveatKind = "held-above"
	// SweepShortLoad is a point where the load on Side lasted only Seconds, which is less than the bound.
	SweepShortLoad SweepCaveatKind = "short-load"
	// SweepNoSizing is a sweep that was asked for sizing, and whose finished points do not add objects.
	SweepNoSizing SweepCaveatKind = "no-sizing"
	// SweepPointWarning passes on Detail, a warning of the summaries at Points.
	SweepPointWarning SweepCaveatKind = "point-warning"
)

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
