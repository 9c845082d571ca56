package result

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/lists"
)

// Hunt is hunt.json: a search for the faults that break one side.
type Hunt struct {
	Format int `json:"format"`
	// Command made it. Rerun, with --workload and a finding's file, repeats that finding.
	Command []string `json:"command,omitempty"`
	Rerun   []string `json:"rerun,omitempty"`
	Side    string   `json:"side"`
	// Base is set if what that side has too is left out of Findings.
	Base     string `json:"base,omitempty"`
	Workload string `json:"workload"`
	Seed     uint64 `json:"seed"`
	// Identity is the same for two hunts of the same programs with the same plan.
	Identity string `json:"identity"`
	Shard    Shard  `json:"shard,omitzero"`
	// Shards lists the parts that were merged into this hunt.
	Shards []Shard `json:"shards,omitempty"`
	// Budget is the time that it was given, Seconds what it has taken, and Patience how long the side had to recover.
	Budget   float64 `json:"budget"`
	Seconds  float64 `json:"seconds"`
	Patience float64 `json:"patience"`
	// Finished is false if it was interrupted or failed.
	Finished bool `json:"finished"`

	Findings []HuntFinding `json:"findings"`
	// OnBase has the findings that the base has too.
	OnBase []HuntFinding `json:"onBase,omitempty"`

	// SeenShared has the panics and loops of shared trials. Those that no finding is like did not repeat with one plan alone.
	SeenShared []HuntFinding `json:"seenShared,omitempty"`

	Stories []Story `json:"stories"`
	// Points counts, for each kind of fault that was asked for, the places to inject it. Pruned is how many more were
	// equivalent to one of those, and Pairs how many pairs of them could be tried.
	Points   map[FaultKind]int `json:"points"`
	Pruned   int               `json:"pruned"`
	Pairs    int               `json:"pairs"`
	Attempts []Attempt         `json:"attempts"`
	// Open has the IDs of the plans that showed something, and have no verdict yet.
	Open []string `json:"open,omitempty"`
}

// FaultKind is a sort of fault that a hunt injects.
type FaultKind string

// The kinds of fault. docs/check-and-hunt.md describes them.
const (
	FaultCrash      FaultKind = "crash"
	FaultError      FaultKind = "error"
	FaultTimeout    FaultKind = "timeout"
	FaultRefusal    FaultKind = "refusal"
	FaultDowntime   FaultKind = "downtime"
	FaultRelist     FaultKind = "relist"
	FaultLag        FaultKind = "lag"
	FaultNeverReady FaultKind = "never-ready"
	FaultFailover   FaultKind = "failover"
)

// FaultKinds lists them all.
func FaultKinds() []FaultKind {
	return []FaultKind{FaultCrash, FaultError, FaultTimeout, FaultRefusal, FaultDowntime, FaultRelist, FaultLag, FaultNeverReady, FaultFailover}
}

// FaultNames is [FaultKinds] as they are typed.
func FaultNames() []string {
	return lists.Map(FaultKinds(), func(kind FaultKind) string { return string(kind) })
}

// Story is a few operations on one object. The stories together are the small form of a workload.
type Story struct {
	Object     string   `json:"object"`
	Operations []string `json:"operations"`
	// Searched is how many of the operations, from the first, could be searched. Limit says why the others were not.
	Searched int    `json:"searched"`
	Limit    string `json:"limit,omitempty"`
	// Shared is set if its plans could share a cluster.
	Shared bool `json:"shared,omitempty"`
	// StatusIgnored is set if the side reaches for its application, so that only written rules judged a status.
	StatusIgnored bool `json:"statusIgnored,omitempty"`
	// Unsettled are the operations after which the clean runs came to no state, so that only written rules judged a plan.
	Unsettled []string `json:"unsettled,omitempty"`
}

// Attempt is one plan that was tried.
type Attempt struct {
	// ID is the same in every hunt of the same side and workload.
	ID      string         `json:"id"`
	Faults  []HuntFault    `json:"faults"`
	Outcome AttemptOutcome `json:"outcome"`
	// Detail says what was seen, or why the plan could not run.
	Detail string `json:"detail,omitempty"`
}

// AttemptOutcome says how a plan ended.
type AttemptOutcome string

// The outcomes of a plan.
const (
	Survived AttemptOutcome = "survived"
	// SurvivedLate reached the right state, but only within the whole patience.
	SurvivedLate AttemptOutcome = "survived-late"
	// Broke reached a finding.
	Broke AttemptOutcome = "broke"
	// Unconfirmed showed something that did not repeat, or that shows without the fault too.
	Unconfirmed AttemptOutcome = "unconfirmed"
	// NotInjected ran, but the write that its fault waited for never came. Unrunnable did not get to its end.
	NotInjected AttemptOutcome = "not-injected"
	Unrunnable  AttemptOutcome = "unrunnable"
)

// HuntFault is a fault at a point.
type HuntFault struct {
	Kind FaultKind `json:"kind"`
	// Operations are those during which it is in force.
	Operations []string `json:"operations"`
	// Write is the subject's write at which it comes, and Resource the one whose events are late.
	Write    string `json:"write,omitempty"`
	Resource string `json:"resource,omitempty"`
}

// HuntFinding is one way in which the side breaks, however many plans reach it.
type HuntFinding struct {
	// Kind is missing, stale, leaked, stuck, rebuilt, panic or loop.
	Kind string `json:"kind"`
	// Workload is the path, from the hunt's folder, of a workload that repeats it. Trial is a result folder of that.
	Workload string `json:"workload"`
	Trial    string `json:"trial"`
	// Set and During are the workload's set and the sort of operation after which it shows, where those tell it from
	// another finding. Signs are what is wrong: kinds of object, each perhaps with a field or a rule.
	Set    string   `json:"set,omitempty"`
	During string   `json:"during,omitempty"`
	Signs  []string `json:"signs"`

	Faults      []HuntFault  `json:"faults"`
	Operations  []string     `json:"operations"`
	Differences []Difference `json:"differences"`
	Timeline    []HuntEvent  `json:"timeline"`
	// Error is the commonest in the side's log that the clean runs lack.
	Error string `json:"error,omitempty"`
	// Repeats is in how many of its workload's Runs it showed.
	Repeats int `json:"repeats"`
	Runs    int `json:"runs"`
	// Shrunk is false if the budget ended before all had been tried without.
	Shrunk bool `json:"shrunk"`
	// UntriedOnBase is set if the base fails its workload with no fault too, or never makes the write that it waits for.
	UntriedOnBase bool `json:"untriedOnBase,omitempty"`
	// Plans counts those that reached it, and ReachedBy lists their kinds of fault.
	Plans     int         `json:"plans"`
	ReachedBy []FaultKind `json:"reachedBy"`
}

// SignUnretried is among the signs of a finding that is only about the object of a write which was refused.
const SignUnretried = "(a refused write)"

// KindOfSign returns the kind of object that a sign is about.
func KindOfSign(sign string) string { return sign[:strings.IndexAny(sign+" ", ": ")] }

// Like reports whether two findings are taken for one.
func (f HuntFinding) Like(other HuntFinding) bool {
	return f.Kind == other.Kind && f.Set == other.Set && f.During == other.During &&
		slices.ContainsFunc(f.Signs, func(sign string) bool { return slices.Contains(other.Signs, sign) })
}

// Difference is what should be true of an object, and what is.
type Difference struct {
	Object   string `json:"object"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// HuntEvent is a line of a finding's timeline.
type HuntEvent struct {
	// At is in seconds from the first fault.
	At float64 `json:"at"`
	// By is workload, fault, subject or cluster. It is empty where events are left out.
	By   string `json:"by"`
	What string `json:"what"`
	// Count is how often it happened, from At on.
	Count int `json:"count"`
}

// Tally counts the points of a kind of fault, and how the plans with that fault alone ended.
type Tally struct{ Points, Tried, Survived, Broke int }

// Tally adds up some kinds of fault. A plan counts as tried if its fault came and it ran to its end.
func (h *Hunt) Tally(kinds ...FaultKind) Tally {
	t := h.tally(func(faults []HuntFault) bool { return len(faults) == 1 && slices.Contains(kinds, faults[0].Kind) })
	t.Points += lists.Sum(kinds, func(kind FaultKind) int { return h.Points[kind] })
	return t
}

// PairTally is [Hunt.Tally] for the pairs.
func (h *Hunt) PairTally() Tally {
	t := h.tally(func(faults []HuntFault) bool { return len(faults) > 1 })
	t.Points = h.Pairs
	return t
}

func (h *Hunt) tally(counts func([]HuntFault) bool) Tally {
	ended := map[AttemptOutcome]int{}
	for _, a := range h.Attempts {
		if counts(a.Faults) {
			ended[a.Outcome]++
		}
	}
	survived := ended[Survived] + ended[SurvivedLate]
	return Tally{Tried: survived + ended[Broke] + ended[Unconfirmed], Survived: survived, Broke: ended[Broke]}
}
