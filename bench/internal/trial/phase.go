package trial

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

func (t *trial) runPhase(index int) error {
	if err := t.beginPhase(index); err != nil {
		return err
	}
	busy := watchMachine()
	if err := t.session.Drive(t.ctx, index, t); err != nil {
		return fmt.Errorf("driving the workload: %w", err)
	}
	end, err := t.settle(t.ctx, t.Plan.Phases[index].Timeout)
	if err != nil {
		return err
	}
	machineBusy := busy()
	if index == len(t.Plan.Phases)-1 && len(end.outstanding) == 0 && t.Plan.Linger > 0 {
		if end, err = t.linger(t.Plan.Phases[index].Timeout); err != nil {
			return err
		}
	}
	t.cancelTriggers()
	return t.checkpoint(end, machineBusy)
}

// linger watches for work that the subject has put off, which no later phase would show.
func (t *trial) linger(timeout time.Duration) (settled, error) {
	began := time.Now()
	if err := sleep(t.ctx, t.Plan.Linger-quietWindow); err != nil {
		return settled{}, err
	}
	end, err := t.settle(t.ctx, timeout)
	end.lingered = time.Since(began)
	return end, err
}

func (t *trial) beginPhase(index int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.phase, t.phaseIndex = &result.Phase{Name: t.Plan.Phases[index].Name, Start: t.seconds(time.Now())}, index
	if err := t.beginSpan(); err != nil {
		return err
	}
	if index == 0 {
		t.api.take() // Start-up belongs to no phase.
		t.tracer.NextPhase()
	}
	return nil
}

// checkpoint reads the counters before the profiles, which cost the subject CPU and allocations.
func (t *trial) checkpoint(end settled, machineBusy float64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	phase := t.phase
	for _, reason := range end.outstanding {
		phase.Outstanding = append(phase.Outstanding, t.redactor.message(reason))
	}
	phase.Down, phase.MachineBusy = t.subject == nil, machineBusy
	phase.Steady, phase.Lingered = end.steady, end.lingered.Seconds()
	phase.API = t.api.take()
	t.tracer.NextPhase()
	if err := t.endSpan(); err != nil {
		return err
	}
	phase.End = t.seconds(time.Now())
	report, err := t.session.Checkpoint(t.ctx)
	if err != nil {
		return fmt.Errorf("auditing the cluster: %w", err)
	}
	// The subject has a goroutine for each connection that the apiserver keeps, which would pass for a leak.
	t.webhooks.front.HangUp(quietWindow)
	t.tracer.checkpoint.Lock()
	defer t.tracer.checkpoint.Unlock()
	if err := t.captureProfiles(); err != nil {
		return invalid("a profile could not be read", err)
	}
	for i, v := range report.Violations {
		// Those of an expectation quote a field.
		report.Violations[i].Expected, report.Violations[i].Found = t.redactor.Conceal(v.Expected), t.redactor.Conceal(v.Found)
	}
	t.record.Trial.AddPhase(*phase, report)
	t.phase = nil
	// A loop can be the cause of the lag. Its trial goes on, so that it is reported and not run again in vain.
	t.lag = cmp.Or(t.lag, lagError(report, t.MaxLag))
	if t.lag == nil || end.steady != nil && t.phaseIndex < len(t.Plan.Phases)-1 {
		return nil
	}
	t.record.Trial.Lagged = true
	return t.lag
}

func lagError(report workloads.Report, limit time.Duration) error {
	who, lag := "driver", report.DriverLag
	if report.ObserverLag > lag {
		who, lag = "observer", report.ObserverLag
	}
	if lag <= limit {
		return nil
	}
	return invalidError{fmt.Errorf("the %s lagged by %s, over the limit of %s", who, lag.Round(10*time.Microsecond), limit)}
}
