package workloads

import (
	"time"

	"github.com/reconbench/reconbench/workloads/internal/judge"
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
	// Latency runs from Planned to the arrival of the event that ended it, or to the checkpoint. It is 0 with no effect.
	Latency time.Duration
	// Outlived is, for a delete, how long children were still there after the object itself had gone.
	Outlived time.Duration
	// Outcome is converged if the rules held in a state that included its own write, superseded if a later operation on
	// the object overtook it, timed-out if it was open at the checkpoint, and no-effect if nothing is expected of it.
	Outcome string
	// Verb is create, update or delete. It is empty for an operation on a child, and for one that was refused.
	Verb string
}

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

// Mark is a fault, the Host's or the driver's own, and when it came into force.
type Mark struct {
	At   time.Time
	What string
}

// reportOf puts a report's times, which count from started, on the wall clock.
func reportOf(started time.Time, judged *judge.Report) Report {
	var r Report
	var lags []time.Duration
	for _, op := range judged.Operations {
		lags = append(lags, op.Lag)
		r.Operations = append(r.Operations, Operation{
			Kind: op.Kind, Object: op.Name, Planned: started.Add(op.Planned),
			Lag: op.Lag, Latency: op.Latency, Outlived: op.Outlived, Outcome: op.Outcome, Verb: op.OwnVerb(),
		})
	}
	for _, v := range judged.Violations {
		r.Violations = append(r.Violations, Violation(v))
	}
	for _, f := range judged.Faults {
		r.Marks = append(r.Marks, Mark{At: started.Add(f.At), What: f.What})
	}
	r.DriverLag, r.ObserverLag = observer.P99(lags), judged.ObserverLag
	return r
}
