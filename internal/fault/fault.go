// Package fault describes a disturbance of the subject or its cluster: what is done, and when.
package fault

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Fault is an action and its trigger.
type Fault struct {
	Kind Kind
	Pods Pods // of SlowPods
	API  API  // of DisturbAPI
	// Resource is the only one whose watches HoldWatches holds, if it is set.
	Resource string
	// Process is the only one that is stopped or started, if it is set. It may be [Leader].
	Process string
	When    Trigger
}

// Leader stands for the replica that holds the lease.
const Leader = "leader"

// Kind says what a [Fault] does.
type Kind string

// The kinds of fault.
const (
	StopSubject     Kind = "stop-subject"
	KillSubject     Kind = "kill-subject"
	StartSubject    Kind = "start-subject"
	RestartSubject  Kind = "restart-subject"
	UpgradeSubject  Kind = "upgrade-subject"
	RollbackSubject Kind = "rollback-subject"
	SlowPods        Kind = "slow-pods"
	DisturbAPI      Kind = "disturb-api"
	DropWatches     Kind = "drop-watches"
	CrashSubject    Kind = "crash-subject"
	HoldWatches     Kind = "hold-watches"
	ReleaseWatches  Kind = "release-watches"
	ExpireWatches   Kind = "expire-watches"
	RefuseWrite     Kind = "refuse-write"
	FailWrite       Kind = "fail-write"
	TimeOutWrite    Kind = "timeout-write"
	// CutWrite refuses the later writes that are about the same, until the subject stops. To the objects that those
	// writes are for, the subject has crashed.
	CutWrite Kind = "cut-write"
)

// OnWrite is true of the kinds that answer one write with an error.
func (k Kind) OnWrite() bool { return k == RefuseWrite || k == FailWrite || k == TimeOutWrite }

// Pods changes when Pods turn ready, or has them fail. With only a Selector, those Pods are back to normal.
type Pods struct {
	Selector labels.Selector `yaml:"selector"` // nil selects every Pod
	Delay    time.Duration   `yaml:"delay"`    // from the Pod's creation, in place of the seeded delay
	Never    bool            `yaml:"never"`
	Fail     bool            `yaml:"fail"`     // after the delay, the containers exit
	ExitCode int32           `yaml:"exitCode"` // with Fail; 0 stands for 1
}

// API disturbs the subject's requests. It replaces the one in force, and the zero value disturbs nothing.
type API struct {
	// Latency is added to every request, and WatchDelay to every watch event.
	Latency    time.Duration `yaml:"latency"`
	WatchDelay time.Duration `yaml:"watchDelay"`
	// The shares, from 0 to 1, of requests answered with 409, 429 and 500. Only writes that can
	// conflict get a 409, and discovery gets none of the three.
	Conflicts float64 `yaml:"conflicts"`
	Throttles float64 `yaml:"throttles"`
	Errors    float64 `yaml:"errors"`
}

// String describes the fault in a plan and on a timeline.
func (f Fault) String() string {
	if f.When.OnRequest() {
		return f.action() + " at " + f.When.String()
	}
	return f.action()
}

func (f Fault) action() string {
	switch f.Kind {
	case SlowPods:
		return f.Pods.describe()
	case DisturbAPI:
		return f.API.describe()
	}
	action := strings.ReplaceAll(string(f.Kind), "-", " ")
	if f.Process != "" {
		action = strings.Replace(action, "subject", f.Process, 1)
	}
	if f.Resource != "" {
		action += " of " + f.Resource
	}
	return action
}

func (p Pods) describe() string {
	pods := "pods"
	if p.Selector != nil {
		pods = strings.TrimSpace("pods " + p.Selector.String())
	}
	switch {
	case p.Never:
		return pods + " never turn ready"
	case p.Fail && p.Delay == 0:
		return fmt.Sprintf("%s fail with exit code %d", pods, cmp.Or(p.ExitCode, 1))
	case p.Fail:
		return fmt.Sprintf("%s fail with exit code %d after %s", pods, cmp.Or(p.ExitCode, 1), p.Delay)
	case p.Delay == 0:
		return pods + " back to normal"
	}
	return fmt.Sprintf("%s turn ready after %s", pods, p.Delay)
}

func (a API) describe() string {
	parts := appendSet(nil, "latency", a.Latency)
	parts = appendSet(parts, "watch delay", a.WatchDelay)
	parts = appendSet(parts, "conflicts", a.Conflicts)
	parts = appendSet(parts, "throttles", a.Throttles)
	parts = appendSet(parts, "errors", a.Errors)
	return "API " + cmp.Or(strings.Join(parts, ", "), "back to normal")
}

func appendSet[T time.Duration | float64](parts []string, name string, value T) []string {
	if value == 0 {
		return parts
	}
	return append(parts, fmt.Sprint(name, " ", value))
}
