package result

// Obstacle counts the requests of a trial, its start-up included, that failed for one cause and share a verb and a resource.
type Obstacle struct {
	Cause ObstacleCause `json:"cause"`
	// Verb is, for [Forbidden], the one that the roles lack.
	Verb string `json:"verb"`
	// Group is empty for the core one, as in a role. Resource is "other" for a path that names none.
	Group       string `json:"group"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	// Namespace is that of the first request.
	Namespace string `json:"namespace,omitempty"`
	Count     int    `json:"count"`
}

// Like reports whether two obstacles have the same cause, verb and resource.
func (o Obstacle) Like(other Obstacle) bool {
	o.Namespace, o.Count = other.Namespace, other.Count
	return o == other
}

// ObstacleCause says why requests failed.
type ObstacleCause string

// The causes of an obstacle. Only the first is the subject's fault.
const (
	// Forbidden requests are not allowed by the subject's roles.
	Forbidden ObstacleCause = "forbidden"
	// LoopbackAddress is a write of endpoints that the apiserver refused, because Pods' addresses are on loopback.
	LoopbackAddress ObstacleCause = "loopback-address"
	// NoContainer is a request that reaches into a Pod, such as an exec. No container runs in one.
	NoContainer ObstacleCause = "no-container"
)

// SideFinding is waste or a fault that a side shows by itself. Its kind says which other fields are set.
type SideFinding struct {
	Side string      `json:"side"`
	Kind FindingKind `json:"kind"`
	// Evidence and Remedy are sentences.
	Evidence string `json:"evidence"`
	Remedy   string `json:"remedy"`
	// Trials and ReferenceTrials count the trials that showed it. The reference's own findings have only Trials.
	Trials          int `json:"trials"`
	ReferenceTrials int `json:"referenceTrials,omitempty"`
	// New is set if it sets the side apart from the reference.
	New     bool      `json:"new,omitempty"`
	Request *Obstacle `json:"request,omitempty"`
	Phase   string    `json:"phase,omitempty"`
	// Reconciles and Requests are rates a second, in a time when nothing was asked of the side, with Objects in being.
	Reconciles float64 `json:"reconciles,omitempty"`
	Requests   float64 `json:"requests,omitempty"`
	Objects    int     `json:"objects,omitempty"`
	// Field is one that kept changing, as in "Widget status.message".
	Field string `json:"field,omitempty"`
	// Share is how many of the reconciles failed, from 0 to 1.
	Share float64 `json:"share,omitempty"`
	// Error is the commonest one in the log.
	Error string `json:"error,omitempty"`
	// Watched lists the resources that the side watches.
	Watched []string `json:"watched,omitempty"`
}

// Fails reports whether the finding fails a gate. Polling is a cost, which the budgets judge.
func (f SideFinding) Fails() bool { return f.New && f.Kind != FindingPolling }

// FindingKind says what a [SideFinding] is about.
type FindingKind string

// The kinds of finding.
const (
	// FindingRBAC is a Request that the side's roles forbid. Its count is over all the side's trials.
	FindingRBAC FindingKind = "rbac"
	// FindingHotLoop and FindingPolling have a Phase and rates. A loop wakes itself, by writing Field if that is known.
	FindingHotLoop FindingKind = "hot-loop"
	FindingPolling FindingKind = "polling"
	// FindingReconcileErrors is a Share of failing reconciles that leaves little to measure, with the Error.
	FindingReconcileErrors FindingKind = "reconcile-errors"
	// FindingNotExercised is a side that did nothing under the workload. It has Watched, and any Error.
	FindingNotExercised FindingKind = "not-exercised"
)
