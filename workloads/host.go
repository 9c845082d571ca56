package workloads

import (
	"context"
	"time"

	"github.com/reconbench/reconbench/internal/fault"
)

// Host is what a plan needs from whoever runs the subject and the cluster. Its calls never overlap.
type Host interface {
	// Settle waits until [Session.Satisfied] is true and the subject is quiet. A time-out is no error.
	Settle(ctx context.Context, timeout time.Duration) error
	// Inject returns once the fault is in force, or waits for its request. A subject that it starts need only be
	// launched, not ready.
	Inject(ctx context.Context, f Fault) error
}

// FaultKind says what a [Fault] does.
type FaultKind fault.Kind

// The kinds of fault.
const (
	StopSubject    = FaultKind(fault.StopSubject)
	KillSubject    = FaultKind(fault.KillSubject)
	StartSubject   = FaultKind(fault.StartSubject)
	RestartSubject = FaultKind(fault.RestartSubject)
	SlowPods       = FaultKind(fault.SlowPods)
	DisturbAPI     = FaultKind(fault.DisturbAPI)
	DropWatches    = FaultKind(fault.DropWatches)
	// CrashSubject kills it and starts it again.
	CrashSubject = FaultKind(fault.CrashSubject)
	// HoldWatches keeps events back. ReleaseWatches then delivers them, and ExpireWatches has the subject list again.
	HoldWatches    = FaultKind(fault.HoldWatches)
	ReleaseWatches = FaultKind(fault.ReleaseWatches)
	ExpireWatches  = FaultKind(fault.ExpireWatches)
	// These answer the write of their [Trigger] with an error. All but RefuseWrite let it be stored first.
	RefuseWrite  = FaultKind(fault.RefuseWrite)
	FailWrite    = FaultKind(fault.FailWrite)
	TimeOutWrite = FaultKind(fault.TimeOutWrite)
)

// Fault is an action that the [Host] carries out, and its trigger.
type Fault struct {
	Kind FaultKind
	Pods PodFault // of SlowPods
	API  APIFault // of DisturbAPI
	When Trigger
	// Resource is the only one whose watches HoldWatches holds, if it is set.
	Resource string
}

// PodFault holds the pods of its Selector back from turning ready, for a Delay or for ever (Never). With Fail their
// containers exit with ExitCode instead. With none of these they are back to normal.
type PodFault fault.Pods

// APIFault disturbs the subject's requests, and replaces the one in force. Latency and WatchDelay are added to requests
// and to watch events. Conflicts, Throttles and Errors are the shares that are answered with 409, 429 and 500.
type APIFault fault.API

// Trigger is zero for a fault that comes at its time in the plan. Otherwise the fault waits from then for a request of
// the subject: one for its Resource, with its Verb and Name if they are set, after Skip others of the sort.
// With Stored, only writes that change something count.
type Trigger fault.Trigger

// String describes the fault as a plan and a timeline do.
func (f Fault) String() string { return f.shared().String() }

// A Fault's fields have released types, so it cannot be defined as the shared type like the others.
func faultOf(f fault.Fault) Fault {
	return Fault{FaultKind(f.Kind), PodFault(f.Pods), APIFault(f.API), Trigger(f.When), f.Resource}
}

func (f Fault) shared() fault.Fault {
	return fault.Fault{Kind: fault.Kind(f.Kind), Pods: fault.Pods(f.Pods), API: fault.API(f.API), When: fault.Trigger(f.When), Resource: f.Resource}
}
