package trial

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reconbench/reconbench/internal/process"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

func (t *trial) runPhase(index int) error {
	if err := t.beginPhase(index); err != nil {
		return err
	}
	t.session.LimitWaits(t.patience())
	before, timeout := readMachine(), t.Plan.Phases[index].Timeout
	if err := t.session.Drive(t.ctx, index, t); err != nil {
		return fmt.Errorf("driving the workload: %w", err)
	}
	end, err := t.settle(t.ctx, timeout)
	if err != nil {
		return err
	}
	machineBusy := readMachine().busySince(before)
	if index == len(t.Plan.Phases)-1 && len(end.outstanding) == 0 && t.Plan.Linger > 0 {
		// No later phase would show work that the subject has put off.
		began := time.Now()
		if err := sleep(t.ctx, t.Plan.Linger-quietWindow); err != nil {
			return err
		}
		if end, err = t.settle(t.ctx, timeout); err != nil {
			return err
		}
		end.lingered = time.Since(began)
	}
	t.cancelTriggers()
	return t.checkpoint(end, machineBusy)
}

func (t *trial) beginPhase(index int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.phase, t.phaseIndex = &result.Phase{Name: t.Plan.Phases[index].Name, Start: t.seconds(time.Now())}, index
	if len(t.instances) > 1 {
		t.phase.Processes = make([]result.Phase, len(t.instances))
	}
	for i, in := range t.instances {
		if in.own, in.usage = t.phase, (process.Usage{}); len(t.instances) > 1 {
			in.own = &t.phase.Processes[i]
			in.own.Name, in.own.Process = t.phase.Name, cmp.Or(in.name, "subject")
		}
	}
	if err := each(t.instances, (*instance).beginSpan); err != nil {
		return err
	}
	if index == 0 {
		t.takeCosts() // Start-up belongs to no phase.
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
	phase.Down, phase.MachineBusy = !slices.ContainsFunc(t.instances, func(in *instance) bool { return in.subject != nil }), machineBusy
	phase.Steady, phase.Backlogged, phase.Lingered = end.steady, end.backlogged, end.lingered.Seconds()
	t.takeCosts()
	t.tracer.NextPhase()
	if err := each(t.instances, (*instance).endSpan); err != nil {
		return err
	}
	phase.PeakRSS, phase.End = t.peakMemory(), t.seconds(time.Now())
	report, err := t.session.Checkpoint(t.ctx)
	if err != nil {
		return fmt.Errorf("auditing the cluster: %w", err)
	}
	// The subject has a goroutine for each connection that the apiserver keeps, which would pass for a leak.
	t.webhooks.front.HangUp(quietWindow)
	t.tracer.checkpoint.Lock()
	defer t.tracer.checkpoint.Unlock()
	if err := each(t.instances, (*instance).captureProfiles); err != nil {
		return invalid("a profile could not be read", err)
	}
	for i, v := range report.Violations {
		// Those of an expectation quote a field.
		report.Violations[i].Expected, report.Violations[i].Found = t.redactor.Conceal(v.Expected), t.redactor.Conceal(v.Found)
	}
	t.record.Trial.AddPhase(*phase, report)
	t.phase, t.unconverged = nil, t.record.Trial.Unconverged()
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

// machine is what all the CPUs have spent by a moment, in seconds. That is zero where the system does not say.
type machine struct {
	at                 time.Time
	busy, idle, stolen float64
}

func readMachine() machine {
	var t cpu.TimesStat
	if times, err := cpu.Times(false); err == nil && len(times) > 0 {
		t = times[0]
	}
	return machine{time.Now(), t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal, t.Idle + t.Iowait, t.Steal}
}

// stolenSince is the share of the machine's CPU time that its host has taken.
func (m machine) stolenSince(before machine) float64 {
	return max(0, m.stolen-before.stolen) / (m.at.Sub(before.at).Seconds() * float64(runtime.NumCPU()))
}

// busySince is the share that has been used or taken.
func (m machine) busySince(before machine) float64 {
	if busy := m.busy - before.busy; busy > 0 {
		return busy / (busy + max(0, m.idle-before.idle))
	}
	return 0
}
