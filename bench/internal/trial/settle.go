package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// quietWindow is how long a subject must stay the same to count as settled. It is above the short
	// delays that controllers put between two steps of one piece of work.
	quietWindow = 250 * time.Millisecond
	// startupTimeout is how long a ready subject may take to settle on an empty cluster.
	startupTimeout = 10 * time.Second
	// stallWindow is how long a busy subject must change nothing before it is taken to be stuck, and not slow.
	stallWindow = 5 * time.Second
)

// RulesUnmet is what a phase has outstanding if it waited for the workload's rules in vain.
const RulesUnmet = "the workload's rules do not hold"

// observer is the part of a session that settling needs.
type observer interface {
	Satisfied() bool
	WaitSatisfied(context.Context) error
}

// settler waits until the observer is satisfied and the subject and the cluster are quiet, or the subject is steady.
type settler struct {
	observer    observer
	clusterBusy func() bool
	// awaitReady returns once the subject is ready or down.
	awaitReady func(context.Context) error
	poll       func(context.Context) (activity, error)
	// quietTimeout, if not zero, limits the wait once the rules hold.
	quietTimeout time.Duration
	// endsStalls gives up on a subject that is stuck.
	endsStalls bool
	// patience, if not zero, ends the wait for the rules once nothing has changed for that long.
	patience time.Duration
	changes  func() int64
}

// settled is how a wait ended. It is zero if the subject went quiet.
type settled struct {
	// outstanding is set if the wait timed out, and steady if the subject polls or loops.
	outstanding []string
	steady      *result.Steady
	lingered    time.Duration
	backlogged  bool
}

// settle's time-out starts once the subject is ready.
func (s settler) settle(ctx context.Context, timeout time.Duration) (settled, error) {
	if err := s.awaitReady(ctx); err != nil {
		return settled{}, err
	}
	limit, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var before *activity
	var idle *stretch
	var holding time.Time // since when the rules have held
	for {
		// The observer comes first because it costs the subject nothing, and each poll does.
		if !s.observer.Satisfied() && limit.Err() == nil {
			before, idle = nil, nil
			if holds, err := s.awaitRules(limit); err != nil {
				return settled{}, fmt.Errorf("observing the cluster: %w", err)
			} else if !holds {
				cancel()
			}
		}
		// A fault that waited for a request may have restarted the subject meanwhile.
		if err := s.awaitReady(ctx); err != nil {
			return settled{}, err
		}
		now, err := s.poll(ctx)
		if err != nil {
			return settled{}, err
		}
		if before == nil {
			holding = time.Now()
		} else {
			late := limit.Err() != nil || s.quietTimeout > 0 && time.Since(holding) >= s.quietTimeout && s.observer.Satisfied()
			stalled := idle.lasts(now) && time.Since(idle.began) >= stallWindow
			if outstanding := s.outstanding(now, *before); len(outstanding) == 0 || late || stalled && s.endsStalls {
				return settled{outstanding: outstanding, backlogged: now.depth > 0 && !stalled && !idle.hasPassed(now, 1)}, nil
			}
		}
		if idle = idle.extend(now); s.clusterBusy() || !s.observer.Satisfied() {
			idle = nil
		} else if steady := idle.steady(now); steady != nil {
			return settled{steady: steady}, nil
		}
		before = &now
		if err := sleep(ctx, quietWindow); err != nil {
			return settled{}, err
		}
	}
}

// awaitRules reports whether the rules came to hold before ctx ended or the patience ran out.
func (s settler) awaitRules(ctx context.Context) (bool, error) {
	changes, changed := s.changes(), time.Now()
	for ctx.Err() == nil && (s.patience == 0 || time.Since(changed) < s.patience) {
		step, cancel := context.WithTimeout(ctx, quietWindow)
		err := s.observer.WaitSatisfied(step)
		ended := step.Err() != nil
		if cancel(); err == nil || !ended {
			return err == nil, err
		}
		if now := s.changes(); now != changes {
			changes, changed = now, time.Now()
		}
	}
	return false, nil
}

func (s settler) outstanding(now, before activity) []string {
	reasons := now.outstanding(before)
	if !s.observer.Satisfied() {
		reasons = append(reasons, RulesUnmet)
	}
	if s.clusterBusy() {
		reasons = append(reasons, "the cluster is still rolling out or collecting objects")
	}
	return reasons
}

// Settle implements workloads.Host.
func (t *trial) Settle(ctx context.Context, timeout time.Duration) error {
	_, err := t.settle(ctx, timeout)
	return err
}

func (t *trial) settle(ctx context.Context, timeout time.Duration) (settled, error) {
	awaitReady := func(ctx context.Context) error {
		return each(t.instances, func(in *instance) error { return in.awaitReady(ctx) })
	}
	changes := func() int64 { return t.writer.Progress().Changes }
	end, err := settler{t.session, t.cluster.Busy, awaitReady, t.poll, t.Plan.QuietTimeout, t.EndsStalls, t.patience(), changes}.settle(ctx, timeout)
	t.mu.Lock()
	t.waitedInVain = len(end.outstanding) > 0 && !t.session.Satisfied()
	t.mu.Unlock()
	t.session.LimitWaits(t.patience())
	return end, err
}

// patience is zero unless the subject is known to be broken, so that nothing is called wrong before one full time-out.
func (t *trial) patience() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.phase == nil || !t.waitedInVain && !t.Broken && !t.unconverged {
		return 0
	}
	return t.Patience[t.phase.Name]
}

func (in *instance) awaitReady(ctx context.Context) error {
	in.mu.Lock()
	s := in.subject
	in.mu.Unlock()
	if s == nil {
		return nil
	}
	select {
	case <-s.ready:
		return nil
	case <-s.stopped:
		return in.awaitReady(ctx) // A fault stopped it as it started, and may have started another.
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// poll adds up the activity of the subject's processes.
func (t *trial) poll(ctx context.Context) (all activity, _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := each(t.instances, func(in *instance) error {
		a, err := in.poll(ctx)
		all.add(a)
		return err
	})
	if all.progress = t.writer.Progress(); !all.counted {
		all.done = all.requests
	}
	return all, err
}

// poll lets its requests stand for its work, where its metrics count none or are expensive to scrape.
func (in *instance) poll(ctx context.Context) (a activity, err error) {
	if in.subject.hasMetrics() && !in.largePage {
		_, a, err = in.scrape(ctx)
	}
	requests, _ := in.tap.Peek()
	in.election(func(e *election) {
		if !e.lost.IsZero() && in.subject != nil {
			a.busy = append(a.busy, in.name+" has not taken over the lease")
		}
	})
	if a.requests = float64(requests); a.counted || err != nil {
		return a, err
	}
	a.work = a.requests
	if in.subject.hasPprof() {
		err = in.pollWorkers(ctx, &a)
	}
	return a, err
}

// pollWorkers finds a reconcile that sends no request, which would otherwise pass for idleness.
func (in *instance) pollWorkers(ctx context.Context, a *activity) error {
	served := in.subject.beginServing()
	data, err := in.subject.client.Get(ctx, in.subject.Pprof.Below("/goroutine"))
	served()
	var profile *profiles.Profile
	if err == nil {
		profile, err = profiles.Parse(data)
	}
	if err != nil {
		return invalid("a profile could not be read", err)
	}
	if n := in.subject.workers.Busy(profile); n > 0 {
		a.busy = append(a.busy, fmt.Sprintf("busy workers: %d", n))
	}
	return nil
}

// steadyWindow is how long a subject must work and get nowhere before that is taken for polling or a loop.
const steadyWindow = time.Second

// stretch is a time in which the rules held, the cluster was idle, and no object made progress.
type stretch struct {
	began time.Time
	first activity
	// backlog is the most work that the subject has had in hand.
	backlog float64
}

// extend returns the stretch that a poll belongs to, which is a new one if there was progress.
func (s *stretch) extend(now activity) *stretch {
	if !s.lasts(now) {
		s = &stretch{began: time.Now(), first: now}
	}
	s.backlog = max(s.backlog, now.depth+now.active)
	if !now.counted {
		s.backlog = max(s.backlog, float64(now.progress.Objects)) // Its queue cannot be seen, and may hold them all.
	}
	return s
}

func (s *stretch) lasts(now activity) bool {
	return s != nil && now.progress.Changes == s.first.progress.Changes && now.done >= s.first.done && now.counted == s.first.counted
}

// hasPassed reports whether the subject has gone some times through all that it had in hand, and changed nothing.
func (s *stretch) hasPassed(now activity, times float64) bool {
	return s.lasts(now) && now.done-s.first.done >= times*max(1, s.backlog)
}

// steady returns the rates of a subject that has gone twice through all that it had in hand, or nil.
func (s *stretch) steady(now activity) *result.Steady {
	took := time.Since(s.began)
	if took < steadyWindow || !s.hasPassed(now, 2) || now.longest >= took.Seconds()/2 {
		return nil
	}
	steady := &result.Steady{Seconds: took.Seconds(), Requests: now.requests - s.first.requests, Errors: now.errors - s.first.errors}
	if now.counted {
		steady.Reconciles = now.done - s.first.done
	}
	return steady
}
