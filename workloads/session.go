package workloads

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/workloads/internal/driver"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/observer"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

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
	return start(ctx, cfg, p.plan, nil)
}

func start(ctx context.Context, cfg *rest.Config, p *plan.Plan, namespaces []string) (*Session, error) {
	client, err := kube.New(cfg, namespaces)
	if err != nil {
		return nil, fmt.Errorf("make a client: %w", err)
	}
	o, err := observer.Start(ctx, client, p)
	if err != nil {
		return nil, err
	}
	return &Session{phases: p.Phases, driver: driver.New(client, o, p), observer: o}, nil
}

// Drive fires a phase's steps at their planned times, and returns when the last is acknowledged.
func (s *Session) Drive(ctx context.Context, phase int, host Host) error {
	if phase < 0 || phase >= len(s.phases) {
		return fmt.Errorf("the plan has no phase %d, only 0 to %d", phase, len(s.phases)-1)
	}
	return s.driver.Drive(ctx, s.phases[phase], driver.Host{
		Settle: host.Settle,
		Inject: func(ctx context.Context, f spec.Fault) error { return host.Inject(ctx, faultOf(f)) },
	})
}

// Satisfied reports whether the observer has seen the driver's own writes, and every rule holds. It is cheap.
func (s *Session) Satisfied() bool { return s.observer.Satisfied() }

// WaitSatisfied returns as soon as Satisfied is true. It fails if ctx ends or the observer has failed.
func (s *Session) WaitSatisfied(ctx context.Context) error { return s.observer.WaitSatisfied(ctx) }

// Checkpoint ends the phase that was driven last: it lists the violations, and times out operations that are still open.
func (s *Session) Checkpoint(ctx context.Context) (Report, error) {
	observed, err := s.observer.Checkpoint(ctx)
	if err != nil {
		return Report{}, err
	}
	return reportOf(observed, s.driver.TakeMarks()), nil
}

// Stop ends the watches. It leaves the cluster's objects as they are.
func (s *Session) Stop() { s.observer.Stop() }
