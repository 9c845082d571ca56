package workloads

import (
	"slices"
	"time"

	"github.com/reconbench/reconbench/workloads/internal/driver"
	"github.com/reconbench/reconbench/workloads/internal/observer"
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
	// Latency runs from Planned to the arrival of the event that ended it, or to the checkpoint. It is 0 for NoEffect.
	Latency time.Duration
	// Outlived is, for a delete, how long children were still there after the object itself had gone.
	Outlived time.Duration
	Outcome  Outcome
}

// Outcome says how an operation ended.
type Outcome string

// The outcomes.
const (
	// Converged means that the rules held in a state that included the operation's own write.
	Converged Outcome = observer.Converged
	// Superseded means that a later operation on the object overtook it. It ended when that one did.
	Superseded Outcome = observer.Superseded
	// TimedOut means that it was still open at the checkpoint.
	TimedOut Outcome = observer.TimedOut
	// NoEffect means that the plan expects nothing of the subject for it.
	NoEffect Outcome = observer.NoEffect
)

// Violation is an end state that is wrong.
type Violation struct {
	Kind     string // missing, stale, leaked or stuck
	Object   string // "Deployment of default/fn-3"
	Expected string
}

// Mark is a fault, the Host's or the driver's own, and when it came into force.
type Mark struct {
	At   time.Time
	What string
}

func reportOf(observed observer.Report, marks []driver.Mark) Report {
	var r Report
	var lags []time.Duration
	for _, op := range observed.Operations {
		lags = append(lags, op.Lag)
		r.Operations = append(r.Operations, Operation{
			Kind: op.Op.Kind, Object: op.Object, Planned: op.Planned,
			Lag: op.Lag, Latency: op.Latency, Outlived: op.Outlived, Outcome: Outcome(op.Outcome),
		})
	}
	for _, v := range observed.Violations {
		r.Violations = append(r.Violations, Violation(v))
	}
	for _, m := range marks {
		r.Marks = append(r.Marks, Mark(m))
	}
	r.DriverLag, r.ObserverLag = p99(lags), p99(observed.Lags)
	return r
}

func p99(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)*99+99)/100-1]
}
