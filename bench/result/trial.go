package result

import (
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/internal/lists"
)

// LogFile is what the subject's processes printed, in a trial's folder.
const LogFile = "subject.log"

// SendersFile tells who sent a sample of the requests, in the folder of a trial that traced them.
const SendersFile = "senders.json.gz"

// NoWebhookServer is a part of [Trial.Invalid] if nothing answered on the subject's webhook port.
const NoWebhookServer = "it serves no webhook"

// Trial is trial.json: one side running the plan once on a clean cluster.
type Trial struct {
	Side string `json:"side"`
	// Round counts from 1. Every side runs once in a round, at its Position, also from 1.
	Round    int `json:"round"`
	Position int `json:"position"`
	// Attempt counts from 1, and rises when an invalid trial is run again.
	Attempt int `json:"attempt"`
	// Seed is that of its plan. It is set only in a run that varies the seed.
	Seed uint64 `json:"seed,omitempty"`
	// Beside is how many other trials ran at the same time.
	Beside int `json:"beside,omitempty"`
	// Untimed is set if so many ran beside it that its timings do not count. Its other figures do.
	Untimed bool `json:"untimed,omitempty"`
	// Attribution marks the extra trial with fine heap sampling. It stays out of the statistics.
	Attribution bool `json:"attribution,omitempty"`
	// Invalid is why the harness does not trust its own measurement, or empty.
	Invalid string `json:"invalid,omitempty"`
	// Lagged is set when that reason is the driver's or the observer's own delay.
	Lagged bool `json:"lagged,omitempty"`
	// Disturbed is set when that reason is the trials beside it.
	Disturbed bool `json:"disturbed,omitempty"`
	// Runaway is set when that reason is a hot loop, for which the trial was ended. Such a trial is not run again.
	Runaway *Runaway  `json:"runaway,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Seconds is the whole trial's length. SetUp is the part before Started, from which all other times count.
	Seconds float64 `json:"seconds,omitempty"`
	SetUp   float64 `json:"setUp,omitempty"`
	// Plane is zero on an existing cluster.
	Plane Plane `json:"plane,omitzero"`
	// Stolen is the share of the machine's CPU time that its host gave to others during the phases.
	Stolen float64 `json:"stolen,omitempty"`
	Phases []Phase `json:"phases"`
	Faults []Fault `json:"faults,omitempty"`
	// Exits are the times that the subject ended by itself.
	Exits []Exit `json:"exits,omitempty"`
	// Obstacles are the requests that its roles forbade, or that the cluster's limits made fail.
	Obstacles []Obstacle `json:"obstacles,omitempty"`

	// Dir is the trial's folder, relative to the result folder, with forward slashes.
	Dir string `json:"-"`
	// Timeline and Operations are stored in files of their own.
	Timeline   []Sample    `json:"-"`
	Operations []Operation `json:"-"`
}

// Conclusive reports whether the trial fills its place in the run: it is valid, or it showed a hot loop.
func (t Trial) Conclusive() bool { return t.Invalid == "" || t.Runaway != nil }

// Unconverged reports whether over three quarters of the operations timed out. Deletes finish by themselves, and do not make up for it.
func (t Trial) Unconverged() bool {
	var timedOut, finished int
	for _, o := range t.Operations {
		if o.Outcome == TimedOut {
			timedOut++
		} else if o.Outcome != NoEffect && !o.Deletes() {
			finished++
		}
	}
	return timedOut > 3*finished
}

// Runaway is a hot loop that wrote so much that its trial was ended.
type Runaway struct {
	// Phase is the one that was cut short, or empty for the start-up.
	Phase string `json:"phase,omitempty"`
	// Changes is how many the loop made. Created is the kind that it kept creating, or empty if it rewrote objects.
	Changes int    `json:"changes"`
	Created string `json:"created,omitempty"`
}

// Plane says what state of the control plane a trial started from.
type Plane struct {
	// Reused is set if an earlier trial had the control plane. WhyFresh is why the last one could not be used.
	Reused   bool   `json:"reused"`
	WhyFresh string `json:"whyFresh,omitempty"`
	// State is a digest of the resources and the objects' names, and Revision the highest resourceVersion.
	State    string `json:"state,omitempty"`
	Revision uint64 `json:"revision"`
}

// Phase is what a trial recorded between two checkpoints. File names are relative to the trial's folder,
// and empty for what could not be captured, as when the subject is down.
type Phase struct {
	Name string `json:"name"`
	// Start and End bound the counters. Profiling happens after End and before the next Start, and the requests and
	// reconciles of that time count for the next phase.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Outstanding lists what had not settled when the checkpoint timed out.
	Outstanding []string    `json:"outstanding,omitempty"`
	Violations  []Violation `json:"violations,omitempty"`
	// Backlogged is set if the wait ended with work queued that the subject had not yet come to.
	Backlogged bool `json:"backlogged,omitempty"`

	// Steady is set if the subject never went quiet, but worked on at the checkpoint without getting anywhere.
	Steady *Steady `json:"steady,omitempty"`
	// Lingered is how much of the end of the last phase was spent watching for late work.
	Lingered float64 `json:"lingered,omitempty"`
	// Spans has an entry for each subject process that ran in the phase, since a restart resets counters.
	Spans []Span `json:"spans,omitempty"`
	// Down is set when no subject was running at the checkpoint, so the phase has no levels.
	Down bool     `json:"down,omitempty"`
	API  *APICost `json:"api,omitempty"`
	// Processes has the part of each, if the subject has several. Only those have Process, Spans and profiles.
	Processes []Phase `json:"processes,omitempty"`
	Process   string  `json:"process,omitempty"`
	// Failover is how many seconds the replicas were without a leader.
	Failover float64 `json:"failover,omitempty"`
	// PeakRSS is the largest resident size so far in bytes, or 0 if unknown. Pages that processes share count once.
	PeakRSS uint64 `json:"peakRSS,omitempty"`
	// Scrapes is how often the harness read the subject's metrics, which costs the subject a little.
	Scrapes int `json:"scrapes,omitempty"`
	// DriverLag and ObserverLag are the harness's own delays, which decide whether the trial is valid.
	DriverLag   float64 `json:"driverLag"`
	ObserverLag float64 `json:"observerLag"`
	// MachineBusy is the share of the whole machine's CPU time that was not idle, or 0 if unknown.
	MachineBusy float64 `json:"machineBusy,omitempty"`

	// Goroutines, Heap, CPU, Block and Mutex are gzipped pprof files.
	Goroutines string `json:"goroutines,omitempty"`
	Heap       string `json:"heap,omitempty"`
	CPU        string `json:"cpu,omitempty"`
	Block      string `json:"block,omitempty"`
	Mutex      string `json:"mutex,omitempty"`
	// MemStats is the "# runtime.MemStats" trailer of a debug=1 heap profile, read after forced collections.
	MemStats string `json:"memStats,omitempty"`
}

// ByProcess returns the phase as each process had it.
func (p Phase) ByProcess() []Phase {
	if len(p.Processes) == 0 {
		return []Phase{p}
	}
	return p.Processes
}

// ByProcess returns the phases of each process.
func (t Trial) ByProcess() [][]Phase {
	return lists.GroupBy(slices.Concat(lists.Map(t.Phases, Phase.ByProcess)...), func(p Phase) string { return p.Process })
}

// Steady is what a subject did for some Seconds in which no object made progress.
type Steady struct {
	Seconds float64 `json:"seconds"`
	// Reconciles is 0 for a subject that does not count them. Errors is how many of them failed.
	Reconciles float64 `json:"reconciles"`
	Errors     float64 `json:"errors,omitempty"`
	Requests   float64 `json:"requests"`
}

// Span is the part of a phase that one subject process covered.
type Span struct {
	// First and Last are gzipped scrapes in the Prometheus text format. First is empty when the process
	// started inside the phase, so its counters began at zero. Last is empty when it served no metrics.
	First string `json:"first,omitempty"`
	Last  string `json:"last,omitempty"`
	// Since is the process's last scrape of the phase before, from which the controllers' own counters are read.
	Since string `json:"since,omitempty"`
	// CPUSeconds is user and system time, as the operating system counted it.
	CPUSeconds float64 `json:"cpuSeconds"`
	// ScrapeSeconds is the part of that which passed while the subject served the harness.
	ScrapeSeconds float64 `json:"scrapeSeconds,omitempty"`
}

// APICost is what the tap saw the subject ask of the apiserver in a phase.
type APICost struct {
	Requests []Requests `json:"requests"`
	// OpenWatches is a level, read at the checkpoint.
	OpenWatches int `json:"openWatches"`
	// Watched lists the resources that the subject has watched so far in the trial, its start-up included.
	Watched []string `json:"watched,omitempty"`
}

// Requests counts the requests that share a verb, API group, resource, subresource and status.
type Requests struct {
	Verb string `json:"verb"`
	// Resource is "discovery" or "other" for a path that names none.
	Resource    string `json:"resource"`
	Subresource string `json:"subresource,omitempty"`
	Status      int    `json:"status"`
	// Injected is set when a fault made the tap reply in place of the apiserver.
	Injected bool  `json:"injected,omitempty"`
	Count    int64 `json:"count"`
	// Unchanged is how many were writes that changed nothing.
	Unchanged     int64 `json:"unchanged,omitempty"`
	BytesSent     int64 `json:"bytesSent"`
	BytesReceived int64 `json:"bytesReceived"`
	// Group is empty in a record that does not tell groups apart.
	Group string `json:"group,omitempty"`
}

// Writes reports whether the verb is one that changes objects.
func (r Requests) Writes() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// CoreGroup is the group of the resources that have none, such as pods, and of paths that name no resource.
const CoreGroup = "core"

// Violation is an end state that is wrong. Side, Trial and Phase are filled in a [Summary] only.
type Violation struct {
	Side string `json:"side,omitempty"`
	// Trial is the round.
	Trial int    `json:"trial,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Kind is missing, stale, leaked or stuck.
	Kind string `json:"kind"`
	// Object and Expected are for people. The four fields after them are for programs.
	Object   string `json:"object"`
	Expected string `json:"expected,omitempty"`
	// Resource is the kind of the object that is wrong, and Field the path of the field, if that is known.
	Resource string `json:"resource,omitempty"`
	Field    string `json:"field,omitempty"`
	// Rule is the rule that is broken. It is empty for an expect step, and for what was learned.
	Rule string `json:"rule,omitempty"`
	// Found says what is true instead, if that is known.
	Found string `json:"found,omitempty"`
	// Learned is set if no written rule found it. It is the name that a gate accepts it by.
	Learned string `json:"learned,omitempty"`
}

// Fault marks when the workload disturbed the subject or the cluster.
type Fault struct {
	At   float64 `json:"at"`
	What string  `json:"what"`
}

// Exit is the end of a process of the subject that the harness did not stop.
type Exit struct {
	At float64 `json:"at"`
	// Status is as in "exit status 2" or "signal: killed".
	Status string `json:"status"`
}

// Sample is one point of a trial's timeline. A nil value was not measured.
type Sample struct {
	At         float64  `json:"at"`
	Goroutines *float64 `json:"goroutines"`
	// Heap is the bytes in use, garbage included.
	Heap       *float64 `json:"heap"`
	QueueDepth *float64 `json:"queueDepth"`
}

// Outcome says how an operation ended.
type Outcome string

// The outcomes of an operation. All but NoEffect have a latency.
const (
	Converged Outcome = "converged"
	// Superseded was overtaken by a later operation, and ended when that one converged.
	Superseded Outcome = "superseded"
	// TimedOut never converged. Its latency runs to the time-out, and enters no figure.
	TimedOut Outcome = "timed-out"
	// NoEffect asked for nothing that the observer could see.
	NoEffect Outcome = "no-effect"
)

// Operation is one timed operation of the plan.
type Operation struct {
	Phase string `json:"phase"`
	// Kind groups operations that are alike, such as "create-function".
	Kind    string  `json:"kind"`
	Object  string  `json:"object"`
	Planned float64 `json:"planned"`
	// Lag is how late the driver sent it.
	Lag float64 `json:"lag"`
	// Latency runs from Planned until the effect was seen.
	Latency float64 `json:"latency"`
	// Outlived is, for a delete, how long children were still there after the object itself had gone.
	Outlived float64 `json:"outlived,omitempty"`
	Outcome  Outcome `json:"outcome"`
	// Verb is create, update or delete, for an operation on the object itself. Older releases did not store it.
	Verb string `json:"verb,omitempty"`
}

// Deletes reports whether the operation deletes its object.
func (o Operation) Deletes() bool { return strings.HasPrefix(o.Kind, "delete") }
