package workloads

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Host is what a plan needs from whoever runs the subject and the cluster. Its calls never overlap.
type Host interface {
	// Settle waits until [Session.Satisfied] is true and the subject is quiet. A time-out is no error.
	Settle(ctx context.Context, timeout time.Duration) error
	// Inject returns once the fault is in force. A subject that it starts need only be launched, not ready.
	Inject(ctx context.Context, f Fault) error
}

// FaultKind says what a [Fault] does.
type FaultKind string

// The kinds of fault.
const (
	StopSubject    FaultKind = spec.StopSubject
	KillSubject    FaultKind = spec.KillSubject
	StartSubject   FaultKind = spec.StartSubject
	RestartSubject FaultKind = spec.RestartSubject
	SlowPods       FaultKind = spec.SlowPods
	DisturbAPI     FaultKind = spec.DisturbAPI
	DropWatches    FaultKind = spec.DropWatches
)

// Fault is a step that the [Host] carries out.
type Fault struct {
	Kind FaultKind
	Pods PodFault // of SlowPods
	API  APIFault // of DisturbAPI
}

// PodFault holds the selected pods back from turning ready. With no Delay and no Never they are back to normal.
type PodFault struct {
	Selector labels.Selector
	Delay    time.Duration
	Never    bool
}

// APIFault disturbs the subject's requests. It replaces the one in force.
type APIFault struct {
	Latency, WatchDelay time.Duration
	// These are the shares of requests that are answered with 409, 429 and 500.
	Conflicts, Throttles, Errors float64
}

func faultOf(f spec.Fault) Fault {
	return Fault{Kind: FaultKind(f.Kind), Pods: PodFault(f.Pods), API: APIFault(f.API)}
}
