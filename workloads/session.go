package workloads

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/driver"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/observer"
	"github.com/reconbench/reconbench/workloads/internal/plan"
)

// Host is what a plan needs from whoever runs the subject and the cluster: Settle and Inject.
type Host = driver.Host

// Session runs one plan once on one cluster. Call Drive and then Checkpoint for each phase in order. The other methods
// may be called at any time, from any goroutine.
type Session struct {
	phases   []plan.Phase
	driver   *driver.Driver
	observer *observer.Observer
}

// Start returns when the observer has synced. The plan's CRDs and namespaces must exist. The session lasts until Stop,
// or until ctx ends.
func Start(ctx context.Context, cfg *rest.Config, p *Plan) (*Session, error) {
	return StartRecorded(ctx, cfg, p, Scope{}, history.NewLog(), nil)
}

// StartRecorded is [Start] for package bench, whose trials add their own events to the log. The session passes all
// of them on to the writer, if there is one, until Stop returns. Within a scope, all of [Plan.Kinds] must be namespaced.
func StartRecorded(ctx context.Context, cfg *rest.Config, p *Plan, scope Scope, log *history.Log, writer *history.Writer) (*Session, error) {
	scoped, namespaces, err := p.within(scope)
	if err != nil {
		return nil, err
	}
	client, err := kube.New(cfg, namespaces)
	if err != nil {
		return nil, fmt.Errorf("make a client: %w", err)
	}
	o, err := observer.Start(ctx, client, scoped, log, writer)
	if err != nil {
		return nil, err
	}
	return &Session{phases: scoped.Phases, driver: driver.New(client, o, log, scoped), observer: o}, nil
}

// Watch adds the changes to a resource's objects to the session's events from now on, though the workload does not
// declare their kind. It returns at once if they are watched already.
func (s *Session) Watch(resource schema.GroupVersionResource) { s.observer.Watch(resource) }

// Drive fires a phase's steps at their planned times, and returns when the last is acknowledged.
func (s *Session) Drive(ctx context.Context, phase int, host Host) error {
	if phase < 0 || phase >= len(s.phases) {
		return fmt.Errorf("the plan has no phase %d, only 0 to %d", phase, len(s.phases)-1)
	}
	return s.driver.Drive(ctx, s.phases[phase], host)
}

// LimitWaits shortens the time that a step waits for a child, or for an object to go. Zero restores the phase's time-out.
func (s *Session) LimitWaits(d time.Duration) { s.driver.Patience.Store(int64(d)) }

// Satisfied reports whether the observer has seen the driver's own writes, and every rule holds. It is cheap.
func (s *Session) Satisfied() bool { return s.observer.Holds((*judge.Judge).Satisfied) }

// WaitSatisfied returns as soon as Satisfied is true. It fails if ctx ends or the observer has failed.
func (s *Session) WaitSatisfied(ctx context.Context) error {
	return s.observer.Await(ctx, (*judge.Judge).Satisfied)
}

// Checkpoint ends the phase that was driven last: it lists the violations, and times out operations that are still open.
func (s *Session) Checkpoint(ctx context.Context) (Report, error) { return s.observer.Checkpoint(ctx) }

// Stop ends the watches. It leaves the cluster's objects as they are.
func (s *Session) Stop() { s.observer.Stop() }
