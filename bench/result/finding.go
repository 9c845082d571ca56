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
	// Dialed is the first Pod or Service that the subject tried to connect to. It is set in place of a request.
	Dialed string `json:"dialed,omitempty"`
	Count  int    `json:"count"`
}

// Like reports whether two obstacles have the same cause, verb and resource.
func (o Obstacle) Like(other Obstacle) bool {
	o.Namespace, o.Dialed, o.Count = other.Namespace, other.Dialed, other.Count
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
	// About tells apart several findings of a kind: it is a kind of write, a resource or a metric.
	About string `json:"about,omitempty"`
	// Evidence and Remedy are sentences.
	Evidence string `json:"evidence"`
	Remedy   string `json:"remedy"`
	// Advisory is set for waste, which the budgets judge, and for what the workload left unused. It never fails a gate.
	Advisory bool `json:"advisory,omitempty"`
	// Trials and ReferenceTrials count the trials that showed it. The reference's own findings have only Trials.
	Trials          int `json:"trials"`
	ReferenceTrials int `json:"referenceTrials,omitempty"`
	// New is set if it sets the side apart from the reference. MendedBy has the sides that lack one of the reference's.
	New      bool      `json:"new,omitempty"`
	MendedBy []string  `json:"mendedBy,omitempty"`
	Request  *Obstacle `json:"request,omitempty"`
	// Phase is where it shows most.
	Phase string `json:"phase,omitempty"`
	// Reconciles and Requests are rates a second.
	Reconciles float64 `json:"reconciles,omitempty"`
	Requests   float64 `json:"requests,omitempty"`
	Objects    int     `json:"objects,omitempty"`
	// Field is one that kept changing, as in "Widget status.message".
	Field string `json:"field,omitempty"`
	// Defect names a child that cannot work, and says why.
	Defect string `json:"defect,omitempty"`
	// Rollouts counts the changes to Pod templates, if the hot loop is an endless rollout. It then has no rates.
	Rollouts int `json:"rollouts,omitempty"`
	// Runaway is set for a hot loop that its trial was ended for. It then has no rates.
	Runaway *Runaway `json:"runaway,omitempty"`
	// Line is the subject's own file and line that sends the requests, or that started the cache. Several are joined by " or ".
	Line string `json:"line,omitempty"`
	// Count is how many things in one trial were wasted, out of Of. Share is that from 0 to 1.
	Count   float64 `json:"count,omitempty"`
	Of      float64 `json:"of,omitempty"`
	Share   float64 `json:"share,omitempty"`
	Bytes   float64 `json:"bytes,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Errors are the commonest ones in the log.
	Errors []string `json:"errors,omitempty"`
	// Watched lists the resources that the side watches.
	Watched []string `json:"watched,omitempty"`
	// Blocker is what kept a controller from starting, if that is known.
	Blocker *Blocker `json:"blocker,omitempty"`
	// Namespaces are those that a cache covers. It is empty for all.
	Namespaces []string `json:"namespaces,omitempty"`
	// Unused lists the controllers that never ran, or the granted resources that had no request.
	Unused []string `json:"unused,omitempty"`
}

// Fails reports whether the finding fails a gate.
func (f SideFinding) Fails() bool { return f.New && !f.Advisory }

// Like reports whether two findings are the same one, whatever their sides and figures.
func (f SideFinding) Like(other SideFinding) bool {
	return f.Kind == other.Kind && f.About == other.About && f.Advisory == other.Advisory && (f.Request == nil) == (other.Request == nil) &&
		(f.Request == nil || f.Request.Like(*other.Request))
}

// FindingKind says what a [SideFinding] is about.
type FindingKind string

// The kinds of finding.
const (
	// FindingRBAC is a Request that the side's roles forbid, counted over all its trials, or else resources that are Unused.
	FindingRBAC FindingKind = "rbac"
	// FindingHotLoop and FindingPolling have rates from a Phase when nothing was asked of the side, with Objects in
	// being. A loop wakes itself, by writing Field if that is known.
	FindingHotLoop FindingKind = "hot-loop"
	FindingPolling FindingKind = "polling"
	// FindingReconcileErrors is a Count of failing reconciles, with Errors. Unless it is advisory, little is left to measure.
	FindingReconcileErrors FindingKind = "reconcile-errors"
	// FindingNotExercised is a side whose controller never ran, with Watched and any Blocker and Errors, or else controllers that are Unused.
	FindingNotExercised FindingKind = "not-exercised"
	// FindingUnchangedWrites and FindingConflicts are a Count of the writes that they are About.
	FindingUnchangedWrites FindingKind = "unchanged-writes"
	FindingConflicts       FindingKind = "conflicts"
	// FindingUnfilteredCache is About a resource. It has the foreign Objects and their Bytes, and a Phase if it started late.
	FindingUnfilteredCache FindingKind = "unfiltered-cache"
	// FindingThrottled is a Count of requests that came at the client's limit of Requests a second, for Seconds in all.
	FindingThrottled FindingKind = "throttled"
	// FindingBroken is About a child that cannot work for some Objects. Defect has one of them.
	FindingBroken FindingKind = "broken"
	// FindingLeak is a Count that was left behind. It is About a metric of the summary, or else one of the side's own.
	FindingLeak FindingKind = "leak"
)
