package result

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/internal/lists"
)

// AllPhases is the phase that sums a trial's counters and pools its latencies. Levels have none.
const AllPhases = "all"

// Summary is summary.json: every figure and verdict of a run.
type Summary struct {
	Format int      `json:"format"`
	Sides  []string `json:"sides"`
	// Phases is in plan order, without [AllPhases].
	Phases []string `json:"phases"`
	// Trials is the number of valid trials of each side.
	Trials []int `json:"trials"`
	// Objects is the most that the workload has at the end of any phase.
	Objects int `json:"objects,omitempty"`
	// Front is set if the sides are the shapes of a search.
	Front *Front `json:"front,omitempty"`
	// Opening is the verdict, and then a short line for each thing behind it.
	Opening []string `json:"opening"`
	// Assessment holds the facts behind Opening.
	Assessment *Assessment `json:"assessment,omitempty"`
	Metrics    []Metric    `json:"metrics"`
	Violations []Violation `json:"violations"`
	// NewViolations are those that a side has and the reference does not, beyond chance.
	NewViolations []NewViolation `json:"newViolations,omitempty"`
	// MendedViolations are those that the reference has and a side does not. Their counts are as in NewViolations.
	MendedViolations []NewViolation `json:"mendedViolations,omitempty"`
	// Behaviour lists the other steady differences between each side's end states and the reference's.
	Behaviour []BehaviourChange `json:"behaviour"`
	Crashes   []Crash           `json:"crashes,omitempty"`
	// Failures are what the workload's failOn names and a side shows.
	Failures []Failed `json:"failures,omitempty"`
	// Reach and Exploration are set for a check and a comparison. Exploration has no Reach or Upgrade of its own here.
	Reach       *Reach       `json:"reach,omitempty"`
	Exploration *Exploration `json:"exploration,omitempty"`
	// Upgrade is set for a comparison. Exploration has its findings.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Findings are what each side shows by itself.
	Findings []SideFinding `json:"findings"`
	// Warnings has a sentence for each of Caveats.
	Warnings []string `json:"warnings"`
	Caveats  []Caveat `json:"caveats,omitempty"`
	Leaks    []Leak   `json:"leaks,omitempty"`
	// Gate is set if the run has one.
	Gate *GateOutcome `json:"gate,omitempty"`
	// Breakdowns say where each side's goroutines, memory and CPU time are.
	Breakdowns []Breakdown `json:"breakdowns,omitempty"`
	// Flames are the call trees of the profiles. They are large, and so stay out of summary.json.
	Flames []Flame `json:"-"`
	// Topologies has an entry for each side, in order, or none if nothing is known of any side's structure.
	Topologies []Topology `json:"topologies,omitempty"`
}

// Unit is what a metric counts.
type Unit string

// Units that need scaling for display. Any other unit is a plural noun, such as "goroutines".
const (
	Bytes   Unit = "bytes"
	Seconds Unit = "seconds"
)

// Metric is one figure at one phase, for every side.
type Metric struct {
	Name  string `json:"name"`
	Phase string `json:"phase"`
	Unit  Unit   `json:"unit"`
	// Headline rows are corrected for multiple comparisons. All others are uncorrected.
	Headline bool `json:"headline"`
	// MinSize is the smallest relative change that is called better or worse, and Tolerance is the
	// relative bound within which a change is called the same.
	MinSize   float64 `json:"minSize,omitempty"`
	Tolerance float64 `json:"tolerance,omitempty"`
	// MinAmount and ToleranceAmount are the same two in the metric's unit. The larger of each pair applies.
	MinAmount       float64 `json:"minAmount,omitempty"`
	ToleranceAmount float64 `json:"toleranceAmount,omitempty"`
	// Values has an entry for each side, in order.
	Values []Value `json:"values"`
}

// Apart reports whether two sides differ by enough to count, in trials that do not overlap.
func (m Metric) Apart(from, to int) bool {
	a, b := m.Values[from], m.Values[to]
	return a.Median != nil && b.Median != nil && len(a.Samples) > 0 && len(b.Samples) > 0 &&
		(slices.Min(a.Samples) > slices.Max(b.Samples) || slices.Max(a.Samples) < slices.Min(b.Samples)) &&
		math.Abs(*b.Median-*a.Median) >= max(m.MinAmount, m.MinSize**a.Median)
}

// Verdict is how a side compares with the reference.
type Verdict string

// The verdicts.
const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	Same   Verdict = "same"
	Unsure Verdict = "unsure"
)

// Value is one side's measurement of a metric. The reference has no verdict, and nothing that follows it.
type Value struct {
	Side string `json:"side"`
	// Median is nil for what was not measured.
	Median  *float64  `json:"median"`
	Samples []float64 `json:"samples"`
	// Interval bounds the median. It is nil when there are too few trials for one.
	Interval *Interval `json:"interval,omitempty"`
	// IdleRate is how fast this counter grows, per second, when the workload does nothing.
	IdleRate *float64 `json:"idleRate,omitempty"`

	Verdict Verdict `json:"verdict,omitempty"`
	// BehaviourChanged is set beside the verdict better, if the side leaves out a request, an object or a field.
	BehaviourChanged bool `json:"behaviourChanged,omitempty"`
	// ReasonCode says why a verdict is unsure, and Reason says it in words.
	ReasonCode ReasonCode `json:"reasonCode,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	// TrialsNeeded estimates how many trials a side would settle an unsure verdict, or is 0.
	TrialsNeeded int     `json:"trialsNeeded,omitempty"`
	Change       *Change `json:"change,omitempty"`
	Cause        *Cause  `json:"cause,omitempty"`
	// Phases are those in which most of a difference arose, in plan order: where a counter gained it, or where a level
	// first showed it. Only a difference that is significant, or that has too few trials for a test, has them.
	Phases []string `json:"phases,omitempty"`
	// Step is set on the headline rows of a run with three sides or more.
	Step *Step `json:"step,omitempty"`
}

// Step judges a side against the side before it, as if that were the reference.
type Step struct {
	Verdict    Verdict    `json:"verdict"`
	ReasonCode ReasonCode `json:"reasonCode,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	Change     *Change    `json:"change,omitempty"`
}

// Interval is a confidence interval.
type Interval struct {
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"`
}

// Change is a side minus the reference, in the metric's unit.
type Change struct {
	// Estimate is the difference of the two medians, and Interval bounds it where the trials allow.
	Estimate float64   `json:"estimate"`
	Interval *Interval `json:"interval,omitempty"`
	// Relative is Estimate over the reference's median, or nil when that is zero.
	Relative *float64 `json:"relative,omitempty"`
	// P is the p-value, which in an adaptive run allows for every look. CorrectedP is set on headline rows only.
	P          float64  `json:"p"`
	CorrectedP *float64 `json:"correctedP,omitempty"`
	// WithinError is the sampling error of two imported heap profiles, if Estimate is no larger than that.
	WithinError float64 `json:"withinError,omitempty"`
}

// Cause says where a difference comes from. That of goroutines or live heap is taken at the first of the value's Phases.
type Cause struct {
	Contributors []Contributor `json:"contributors"`
	// Command opens the difference in pprof, from inside the result folder.
	Command string `json:"command,omitempty"`
}

// Contributor is one part of a difference. Contributors with different By are different cuts of the same difference.
type Contributor struct {
	// By says what Name is: cache, function, caller, package, class, request, controller, queue, operation or violation.
	// A caller is the nearest function of the subject's own, less what only moved between callers. A cache is named by its kind, such as Pod.
	By   string `json:"by"`
	Name string `json:"name"`
	// Change is in the unit of the metric that it explains.
	Change float64 `json:"change"`
	// Line is the subject's own file and line, on the side where the part is larger: that of a caller, of the call that
	// sends a request, or of the one that started a cache. Several are joined by " or ".
	Line string `json:"line,omitempty"`
	// Objects is the change in how many objects a cache holds.
	Objects int `json:"objects,omitempty"`
}

// NewViolation is a kind of violation, at a phase, that sets a side apart from the reference.
type NewViolation struct {
	Side  string `json:"side"`
	Phase string `json:"phase"`
	Kind  string `json:"kind"`
	// Trials and ReferenceTrials count the trials that showed it.
	Trials          int `json:"trials"`
	ReferenceTrials int `json:"referenceTrials"`
	// PerTrial and ReferencePerTrial are the mean numbers of objects.
	PerTrial          float64 `json:"perTrial,omitempty"`
	ReferencePerTrial float64 `json:"referencePerTrial,omitempty"`
	// Learned is as in [Violation].
	Learned string `json:"learned,omitempty"`
}

// Leak is growth that follows the operations and is still there after the last phase has removed its objects.
type Leak struct {
	Side   string `json:"side"`
	Metric string `json:"metric"`
	Unit   Unit   `json:"unit"`
	// Growth is what did not return, and PerOperation is its share for each operation of the plan.
	Growth       float64 `json:"growth"`
	PerOperation float64 `json:"perOperation"`
	// Offset is the difference from the reference that was there before any operation.
	Offset float64 `json:"offset"`
	Cause  *Cause  `json:"cause,omitempty"`
	// New is set if the reference does not have it, beyond chance. That fails the gate.
	New bool `json:"new,omitempty"`
}

// Breakdown splits a metric at a phase into its largest parts.
type Breakdown struct {
	Metric string `json:"metric"`
	Phase  string `json:"phase"`
	Unit   Unit   `json:"unit"`
	// By is "package", "function" or "process".
	By string `json:"by"`
	// Fine is set if memory and CPU time come from one attribution trial a side.
	Fine  bool   `json:"fine,omitempty"`
	Parts []Part `json:"parts"`
}

// Part is one row of a [Breakdown].
type Part struct {
	Name string `json:"name"`
	// Values has an entry for each side, nil where the side has no profile.
	Values []*float64 `json:"values"`
}

// Front says which shapes of a topology no other beats. One beats another if it is not wrong, and is lower in one of
// Rows and higher in none, counting only what is [Metric.Apart].
type Front struct {
	Keys []string `json:"keys"`
	Rows []Row    `json:"rows"`
	// Shapes has an entry for each side, in order.
	Shapes []FrontShape `json:"shapes"`
}

// FrontShape is a side of a search.
type FrontShape struct {
	Side string `json:"side"`
	// Values has one for each key. The reference has none.
	Values   []string `json:"values,omitempty"`
	Standing Standing `json:"standing"`
	// BeatenBy names the shapes that beat it.
	BeatenBy []string `json:"beatenBy,omitempty"`
	// BetterInAll is set if it beats the reference in every row.
	BetterInAll bool `json:"betterInAll,omitempty"`
}

// Standing is where a shape stands in a [Front].
type Standing string

// The standings. An unjudged shape lacks a figure, or was held up by its roles or by the cluster.
const (
	OnFront    Standing = "front"
	Beaten     Standing = "beaten"
	WrongShape Standing = "wrong"
	Unjudged   Standing = "unjudged"
)

// FirstHeadlines returns the first headline row of each of the named metrics that has one.
func (s *Summary) FirstHeadlines(names ...string) (rows []Metric) {
	for _, name := range names {
		if m, ok := lists.Find(s.Metrics, func(m Metric) bool { return m.Headline && m.Name == name }); ok {
			rows = append(rows, m)
		}
	}
	return rows
}

// Metric returns the metric with that name at that phase.
func (s *Summary) Metric(name, phase string) (Metric, bool) {
	return lists.Find(s.Metrics, func(m Metric) bool { return m.Name == name && m.Phase == phase })
}
