package result

// Caveat is a warning, or a gate's note, as data. Its kind says which other fields are set.
type Caveat struct {
	Kind   CaveatKind `json:"kind"`
	Side   string     `json:"side,omitempty"`
	Metric string     `json:"metric,omitempty"`
	Phase  string     `json:"phase,omitempty"`
	// Count is how many trials it concerns, unless the kind says otherwise.
	Count int `json:"count,omitempty"`
	// Trials is how many valid trials Side has, and Needed is how many it should have.
	Trials int `json:"trials,omitempty"`
	Needed int `json:"needed,omitempty"`
	// Round and Attempt name one trial.
	Round   int `json:"round,omitempty"`
	Attempt int `json:"attempt,omitempty"`
	// Amount and Margin are in the unit of Metric, or are shares if there is none.
	Amount float64 `json:"amount,omitempty"`
	Margin float64 `json:"margin,omitempty"`
	// File is a path from the result folder.
	File string `json:"file,omitempty"`
	// Detail quotes a capture, or the error from reading one.
	Detail     string        `json:"detail,omitempty"`
	Patterns   []string      `json:"patterns,omitempty"`
	Lengths    []TrialLength `json:"lengths,omitempty"`
	Confounder *Confounder   `json:"confounder,omitempty"`
	Request    *Obstacle     `json:"request,omitempty"`
	Error      string        `json:"error,omitempty"`
	// Points holds the values of a sweep at which it applies.
	Points  []string `json:"points,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
}

// CaveatKind says what a [Caveat] is about.
type CaveatKind string

// The kinds of a summary's caveats.
const (
	// CaveatConfounder has a Confounder.
	CaveatConfounder CaveatKind = "confounder"
	// CaveatOldEtcd has the version, in Detail, of an etcd before 3.6.
	CaveatOldEtcd CaveatKind = "old-etcd"
	// CaveatTrialRepeated and CaveatTrialLost are a Round and Attempt of Side that was invalid, for the cause in Detail.
	CaveatTrialRepeated CaveatKind = "trial-repeated"
	CaveatTrialLost     CaveatKind = "trial-lost"
	// CaveatSetAside is a File under trials/ that counts for nothing, for the cause in Detail.
	CaveatSetAside CaveatKind = "set-aside"
	// CaveatMissingTrials is a Side with fewer Trials than Needed by the plan.
	CaveatMissingTrials CaveatKind = "missing-trials"
	// CaveatUnsettled is a Side that did not settle at Phase in Count of its Trials. Detail is what was outstanding.
	CaveatUnsettled CaveatKind = "unsettled"
	// CaveatTimedOut is Count operations of Side that timed out, over its Trials.
	CaveatTimedOut CaveatKind = "timed-out"
	// CaveatNeverConverges is a Side that left most operations unfinished in Count of its Trials. Detail is the
	// expectation that failed most, and Error the commonest one in its log.
	CaveatNeverConverges CaveatKind = "never-converges"
	// CaveatPendingRequeues is a Side that asked Count times a trial to be called again later than the trial lasts.
	// Amount is their share of its reconciles.
	CaveatPendingRequeues CaveatKind = "pending-requeues"
	// CaveatMissingSource is a Side that lacks the source of Metric in Count of its Trials.
	CaveatMissingSource CaveatKind = "missing-source"
	// CaveatNoApplication is a Side that needed what runs in a Pod, in Count of its Trials. Request is its first
	// dial to a Pod or a Service, or its first request that reaches into one.
	CaveatNoApplication CaveatKind = "no-application"
	// CaveatLoopbackEndpoints is a Request of Side that was refused for a Pod's loopback address, in Count of its Trials.
	CaveatLoopbackEndpoints CaveatKind = "loopback-endpoints"
	// CaveatStolenCPU is a host that took up to Amount of the CPU time during Count of Side's Trials.
	CaveatStolenCPU CaveatKind = "stolen-cpu"
	// CaveatExpensiveScrapes is a Side whose page of metrics had up to Count series, in Amount bytes.
	CaveatExpensiveScrapes CaveatKind = "dear-scrapes"
	// CaveatImportNote is a Detail that an imported profile of Side records about its origin.
	CaveatImportNote CaveatKind = "import-note"
	// CaveatSampledHeap is a Side whose Metric is estimated from samples, as Amount ± Margin.
	CaveatSampledHeap CaveatKind = "sampled-heap"
	// CaveatUnequalLengths has the Lengths of the reference and of the sides that differ from it.
	CaveatUnequalLengths CaveatKind = "unequal-lengths"
	// CaveatCumulativeAllocations is imported allocations, which count from the start of each process.
	CaveatCumulativeAllocations CaveatKind = "cumulative-allocations"
	// CaveatCoarseHeap is a heap that was attributed without attribution trials.
	CaveatCoarseHeap CaveatKind = "coarse-heap"
	// CaveatUnchecked is a workload with no rule.
	CaveatUnchecked CaveatKind = "unchecked"
	// CaveatNoHistory is a run from which nothing could be learned, because a trial has no history.
	CaveatNoHistory CaveatKind = "no-history"
	// CaveatResumed is a run that was resumed Count times.
	CaveatResumed CaveatKind = "resumed"
	// CaveatCutShort is an adaptive run that met a limit, or was interrupted, while something was undecided.
	// A gate has it too, if that left a Side over a budget as measured, with fewer rounds than a fixed design has.
	CaveatCutShort CaveatKind = "cut-short"
	// CaveatFewTrials is a run with fewer trials than Needed for a headline row to reach significance.
	CaveatFewTrials CaveatKind = "few-trials"
	// CaveatBadWiring is a File of Side that is no usable wiring, for the cause in Detail.
	CaveatBadWiring CaveatKind = "bad-wiring"
	// CaveatWiringDiffers is a File of Side that differs from its first wiring.
	CaveatWiringDiffers CaveatKind = "wiring-differs"
)

// The kinds of a gate's caveats.
const (
	// CaveatNotGated has the Patterns of budgets for requests that no side makes.
	CaveatNotGated CaveatKind = "not-gated"
	// CaveatUnmeasured has the Patterns of other budgets, for which the run has no figure.
	CaveatUnmeasured CaveatKind = "unmeasured"
	// CaveatNeverStarted is a Side whose controller never ran. Its finding says why.
	CaveatNeverStarted CaveatKind = "never-started"
	// CaveatNewWatch is a Side over a budget that watches the resources in Patterns, unlike the reference. Amount is
	// how many more goroutines serve its watches, or 0 if unknown.
	CaveatNewWatch CaveatKind = "new-watch"
	// CaveatUnreached is a change of which less ran than the share in Amount, or nothing.
	CaveatUnreached CaveatKind = "unreached"
	// CaveatUnexplored is a comparison that lacks its [Exploration].
	CaveatUnexplored CaveatKind = "unexplored"
	// CaveatNotJudged is a Side with no valid trial.
	CaveatNotJudged CaveatKind = "not-judged"
	// CaveatPartlyMeasured is a Metric at Phase that only Count of Side's Trials measured.
	CaveatPartlyMeasured CaveatKind = "partly-measured"
	// CaveatCannotFail is a Side for which none of Count gated rows can reach significance, since it or the reference
	// has only Trials of the Needed.
	CaveatCannotFail CaveatKind = "cannot-fail"
	// CaveatQuick is a run with one trial a side, which cannot pass.
	CaveatQuick CaveatKind = "quick"
	// CaveatMisspelt is a budget's Metric that matches nothing. Patterns has the nearest rows.
	CaveatMisspelt CaveatKind = "misspelt"
	// CaveatNothingGated is a gate that has nothing to fail on.
	CaveatNothingGated CaveatKind = "nothing-gated"
	// CaveatNothingWorks is a Side that does not do its work, and nor does the reference. The opening says why.
	CaveatNothingWorks CaveatKind = "nothing-works"
	// CaveatSuspect is a fault that Count of Side's Trials show and none of the reference's, which could still be
	// chance. Detail is its kind, and Phase is set for a violation.
	CaveatSuspect CaveatKind = "suspect"
	// CaveatUncompared is a Side whose state at the phases in Patterns could not be compared, since objects were still changing.
	CaveatUncompared CaveatKind = "uncompared"
	// CaveatUnusedAccept has the Patterns under accept that name nothing in the run.
	CaveatUnusedAccept CaveatKind = "unused-accept"
)

// The kinds of a sweep's caveats.
const (
	// SweepUnfinished has the Points that did not finish.
	SweepUnfinished CaveatKind = "unfinished"
	// SweepLagged is a point that was given up, for the cause in Detail.
	SweepLagged CaveatKind = "lagged"
	// SweepSingleTrial is a sweep with one trial a point.
	SweepSingleTrial CaveatKind = "single-trial"
	// SweepProgramChanged is a side whose program was not the same at every point.
	SweepProgramChanged CaveatKind = "program-changed"
	// SweepUnknownMetric is a Metric that no trial has.
	SweepUnknownMetric CaveatKind = "unknown-metric"
	// SweepHeldAbove is a Side that held the bound at Points above one where it did not.
	SweepHeldAbove CaveatKind = "held-above"
	// SweepShortLoad is a point where the load on Side lasted only Seconds, which is less than the bound.
	SweepShortLoad CaveatKind = "short-load"
	// SweepNoSizing is a sweep that was asked for sizing, and whose finished points do not add objects.
	SweepNoSizing CaveatKind = "no-sizing"
	// SweepPointWarning passes on Detail, a warning of the summaries at Points.
	SweepPointWarning CaveatKind = "point-warning"
)

// TrialLength is the median length of a side's trials.
type TrialLength struct {
	Side    string  `json:"side"`
	Seconds float64 `json:"seconds"`
}

// Confounder is a setting that has one value on the reference and another on Sides.
type Confounder struct {
	Setting   Setting  `json:"setting"`
	Reference string   `json:"reference"`
	Value     string   `json:"value"`
	Sides     []string `json:"sides"`
}

// Setting is something other than its own code that can change a side's figures.
type Setting string

// The settings. The first five are versions.
const (
	SettingGo                Setting = "go"
	SettingControllerRuntime Setting = "controller-runtime"
	SettingClientGo          Setting = "client-go"
	SettingAPIServer         Setting = "apiserver"
	SettingEtcd              Setting = "etcd"
	SettingQueue             Setting = "queue"
	SettingGOMAXPROCS        Setting = "gomaxprocs"
	SettingGOGC              Setting = "gogc"
)
