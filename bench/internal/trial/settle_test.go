package trial

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// world is an observer, a cluster and a subject, each of which comes to rest at a given time.
type world struct {
	began                                       time.Time
	ready, satisfied, cluster, workers, retries time.Duration
	// relapse is the start of a second in which the rules do not hold again.
	relapse, quietTimeout, patience time.Duration
	// It finishes pace reconciles a second for ever, and they change objects until progressing.
	pace                 float64
	queued               float64
	endsStalls           bool
	progressing          time.Duration
	observerErr, pollErr error
	polls                []time.Duration
}

const never = time.Hour

func (w *world) now() time.Duration { return time.Since(w.began) }

func (w *world) Satisfied() bool {
	return w.now() >= w.satisfied && (w.relapse == 0 || w.now() < w.relapse || w.now() >= w.relapse+time.Second)
}

func (w *world) WaitSatisfied(ctx context.Context) error {
	err := w.observerErr
	for err == nil && !w.Satisfied() {
		err = sleep(ctx, time.Millisecond)
	}
	return err
}

func (w *world) poll(context.Context) (activity, error) {
	w.polls = append(w.polls, w.now())
	a := activity{work: float64(min(w.now(), w.retries)), depth: w.queued}
	if w.pace > 0 {
		a.counted, a.done, a.progress.Changes = true, w.pace*w.now().Seconds(), int64(min(w.now(), w.progressing))
		a.work = a.done
	}
	if w.now() < w.workers {
		a.busy = []string{"a worker is active"}
	}
	return a, w.pollErr
}

func (w *world) settle(ctx context.Context) ([]string, error) {
	end, err := w.end(ctx)
	return end.outstanding, err
}

func (w *world) end(ctx context.Context) (settled, error) {
	w.began = time.Now()
	return settler{
		observer: w, poll: w.poll, quietTimeout: w.quietTimeout, endsStalls: w.endsStalls, patience: w.patience,
		changes:     func() int64 { return int64(min(w.now(), w.progressing)) },
		clusterBusy: func() bool { return w.now() < w.cluster },
		awaitReady:  func(ctx context.Context) error { return sleep(ctx, w.ready-w.now()) },
	}.settle(ctx, 10*time.Second)
}

// These run on synctest's clock, which needs a testing.T of its own, and so are no Ginkgo specs.
func TestSettle(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		world
		took        time.Duration
		polls       int
		outstanding []string
	}{
		"a quiet subject needs two polls that agree":         {world{}, 250 * ms, 2, nil},
		"the subject is left alone until the rules hold":     {world{satisfied: 3000 * ms}, 3250 * ms, 2, nil},
		"an active worker is waited for":                     {world{workers: 600 * ms}, 750 * ms, 4, nil},
		"retries are waited for, though no queue shows them": {world{retries: 600 * ms}, 1000 * ms, 5, nil},
		"the cluster is waited for":                          {world{cluster: 900 * ms}, 1000 * ms, 5, nil},
		"a poll from before a relapse does not count":        {world{relapse: 100 * ms}, 1350 * ms, 3, nil},
		"the time-out starts when the subject is ready":      {world{ready: 20 * time.Second, satisfied: 29 * time.Second}, 29250 * ms, 2, nil},
		"a time-out does not blame a subject that is quiet":  {world{satisfied: never}, 10250 * ms, 2, []string{"the workload's rules do not hold"}},
		"the wait for quiet counts from when the rules hold": {world{satisfied: 3000 * ms, workers: never, quietTimeout: 1000 * ms}, 4000 * ms, 5, []string{"a worker is active"}},
		"a search gives up on a worker that changes nothing": {world{workers: never, endsStalls: true}, 5000 * ms, 21, []string{"a worker is active"}},
		"what is known to be broken gets only the patience":  {world{satisfied: never, patience: 500 * ms}, 750 * ms, 2, []string{"the workload's rules do not hold"}},
		"the patience counts from the last change":           {world{satisfied: 3000 * ms, progressing: 2900 * ms, patience: 500 * ms}, 3250 * ms, 2, nil},
		"a time-out lists all that is outstanding": {world{satisfied: never, cluster: never, workers: never, retries: never}, 10250 * ms, 2, []string{
			"a worker is active", "the subject is still doing work", "the workload's rules do not hold", "the cluster is still rolling out or collecting objects",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				g.Expect(c.settle(t.Context())).To(HaveExactElements(c.outstanding))
				g.Expect(c.now()).To(Equal(c.took))
				g.Expect(c.world.polls).To(HaveLen(c.polls))
			})
		})
	}
}

func TestBacklog(t *testing.T) {
	for name, c := range map[string]struct {
		world
		backlogged bool
	}{
		"a slow subject has not come to its queue":   {world{queued: 8, pace: 1, quietTimeout: time.Second}, true},
		"one that is only busy has no queue":         {world{pace: 1, quietTimeout: time.Second}, false},
		"one has been through its queue":             {world{queued: 8, pace: 10, quietTimeout: time.Second}, false},
		"one that has long changed nothing is stuck": {world{queued: 8, workers: never}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				end, err := c.end(t.Context())
				NewWithT(t).Expect([]any{err, len(end.outstanding), end.backlogged}).To(Equal([]any{nil, 1, c.backlogged}))
			})
		})
	}
}

func TestSettleFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, cause := NewWithT(t), errors.New("the cause")
		g.Expect((&world{satisfied: never, observerErr: cause}).settle(t.Context())).Error().To(MatchError("observing the cluster: the cause"))
		g.Expect((&world{pollErr: cause}).settle(t.Context())).Error().To(MatchError(cause))
		for _, w := range []*world{{ready: never}, {satisfied: never}, {workers: never}} {
			ctx, cancel := context.WithTimeoutCause(t.Context(), 1100*time.Millisecond, cause)
			g.Expect(w.settle(ctx)).Error().To(MatchError(cause), "an interrupt is no time-out")
			cancel()
		}
	})
}

func TestSettleGoesOnFromPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, w := NewWithT(t), &world{pace: 20, progressing: 3 * time.Second}
		end, err := w.end(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(w.now()).To(Equal(4*time.Second), "work that changes objects is waited for")
		g.Expect(end.outstanding).To(BeEmpty())
		g.Expect(end.steady.Reconciles / end.steady.Seconds).To(BeNumerically("~", 20))
	})
}
