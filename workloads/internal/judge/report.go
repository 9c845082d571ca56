package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/history"
)

// Report is what one phase came to.
type Report struct {
	Operations []Operation // in order of planned time
	Violations []Violation // all that stand at the checkpoint, those left from earlier phases included
	Marks      []Mark
	// DriverLag is the 99th percentile of Operation.Lag, and ObserverLag that of the time from an event's arrival
	// until it was judged. Both are the harness's own delay.
	DriverLag, ObserverLag time.Duration
}

// Operation is one planned operation as it went.
type Operation struct {
	Kind    string // "create-function"
	Object  string // "default/fn-3"
	Planned time.Time
	// Lag is how late the driver was. It leaves out waiting for the apiserver or for the object's earlier requests.
	Lag time.Duration
	// Latency runs from Planned to the arrival of the event that ended it, or to the checkpoint. It is 0 with no effect.
	Latency time.Duration
	// Outlived is, for a delete, how long children were still there after the object itself had gone.
	Outlived time.Duration
	Outcome  string
	// Verb is create, update or delete. It is empty for an operation on a child, and for one that was refused.
	Verb string
}

// The outcomes of an operation.
const (
	Converged  = "converged"  // the rules held in a state that included its own write
	Superseded = "superseded" // a later operation on the object overtook it
	TimedOut   = "timed-out"  // it was open at the checkpoint
	NoEffect   = "no-effect"  // nothing is expected of it
)

// Violation is an end state that is wrong.
type Violation struct {
	Kind     string // missing, stale, leaked or stuck
	Object   string // "Deployment of default/fn-3"
	Expected string // for people, with any reason why the rule could not be evaluated
	// Resource is the kind of the object that is wrong, and Field the path of the field, if that is known.
	Resource, Field string
	// Rule is empty for an expect step. Found says what is true instead, if that is known.
	Rule, Found string
}

// Mark is a fault, the host's or the driver's own, and when it came into force.
type Mark struct {
	At   time.Time
	What string
}

func (j *Judge) mark(what string) {
	j.marks = append(j.marks, Mark{At: j.Header.Started.Add(j.event.At), What: what})
}

// checkpoint ends a phase. Operations that are still open time out.
func (j *Judge) checkpoint(c *history.Checkpoint) {
	now := j.event.At
	clear(j.behind)
	for _, op := range j.operations {
		p := j.parents[op.Object]
		p.end(len(p.open), TimedOut, observation{at: now, goneAt: p.goneAt})
		p.awaited = nil
		if op.Outcome == "" {
			op.Outcome, op.Latency = TimedOut, now-op.Planned
		}
	}
	slices.SortStableFunc(j.operations, func(a, b *operation) int {
		return cmp.Or(cmp.Compare(a.Planned, b.Planned), cmp.Compare(a.Object, b.Object))
	})
	if j.state != nil {
		j.timeByChanges()
	}

	j.Report = Report{Violations: j.violations(), Marks: j.marks, ObserverLag: c.ObserverLag}
	var lags []time.Duration
	for _, op := range j.operations {
		reported := Operation{Kind: op.Kind, Object: op.Name, Planned: j.Header.Started.Add(op.Planned), Lag: op.Lag, Latency: op.Latency, Outlived: op.Outlived, Outcome: op.Outcome}
		if op.Child == "" && !op.refused {
			reported.Verb = op.Verb
		}
		j.Report.Operations, lags = append(j.Report.Operations, reported), append(lags, op.Lag)
	}
	j.Report.DriverLag, j.operations, j.marks = P99(lags), nil, nil
}

func (j *Judge) violations() (all []Violation) {
	for _, p := range j.parents {
		all = append(all, slices.Compact(slices.Clone(p.violations))...)
	}
	if j.state != nil {
		for _, u := range j.state.Unmet() {
			all = append(all, Violation{Kind: u.Violation, Object: u.Object(), Expected: u.Mismatch(), Resource: u.Kind, Field: u.Field, Found: u.Found})
		}
	}
	return all
}

// P99 sorts the values, and returns their 99th percentile.
func P99(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)*99+99)/100-1]
}
