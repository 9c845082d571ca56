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
	// New is set if it sets the side apart from the reference. That fails the gate.
	New     bool      `json:"new,omitempty"`
	Request *Obstacle `json:"request,omitempty"`
}

// FindingKind says what a [SideFinding] is about.
type FindingKind string

// FindingRBAC is a Request that the side's roles forbid. Its count is over all the side's trials.
const FindingRBAC FindingKind = "rbac"
