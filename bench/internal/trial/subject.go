package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/process"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/internal/history"
)

const (
	readyPoll = 50 * time.Millisecond
	// endpointGrace is how long after getting ready a subject may take to serve metrics or pprof.
	endpointGrace = 3 * time.Second
	// stopGrace is how long a subject may ignore SIGTERM.
	stopGrace = 5 * time.Second
	// deathNotice is the longest that an exit can go unnoticed, when a forked child holds the output open.
	deathNotice = 1500 * time.Millisecond
)

// subject is one process of the side under test.
type subject struct {
	Launch
	number int // of the launch, from 1
	// ports are those that the harness chose for it.
	ports   []int
	process *process.Process
	client  *probe.Client
	// ready is closed once it is ready. From then on, an endpoint that it does not serve has no URL.
	ready chan struct{}
	// stopped is closed once a fault has ended it.
	stopped chan struct{}
	// dismiss tells its watcher that the coming exit is the harness's doing.
	dismiss context.CancelFunc
	exit    sync.Once
	// serving is the CPU time, in nanoseconds, that it has spent on the harness in this span.
	serving atomic.Int64

	span    spanStart
	workers profiles.Workers
}

func (s *subject) isReady() bool {
	select {
	case <-s.ready:
		return true
	default:
		return false
	}
}

func (s *subject) hasMetrics() bool { return s != nil && s.isReady() && s.Metrics.URL != "" }
func (s *subject) hasPprof() bool   { return s != nil && s.isReady() && s.Pprof.URL != "" }

func (t *trial) stop(s *subject, grace time.Duration) {
	select {
	case <-s.process.Exited():
		t.recordExit(s, false)
	default:
	}
	s.dismiss()
	s.client.Close()
	if s.span.cpuProfile != nil {
		s.span.cpuProfile.Abandon()
	}
	s.process.Stop(grace)
	t.recordExit(s, true)
}

func (t *trial) recordExit(s *subject, stopped bool) {
	s.exit.Do(func() {
		t.history.addExit(history.Exit{Process: s.number, Status: s.process.Status(), Stopped: stopped})
	})
}

// startSubject launches the subject, unless it is running, and does not wait for it.
func (t *trial) startSubject() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subject != nil {
		return nil
	}
	return t.launch()
}

// prepareLaunch also tells the redactor of the launch's secrets.
func (t *trial) prepareLaunch() (place Place, launch Launch, err error) {
	if place, err = t.placeForStart(); err == nil {
		launch, err = t.Launch(place)
	}
	for i, word := range launch.Command {
		if strings.HasPrefix(word, "-") && !strings.Contains(word, place.Scratch) { // a flag of the subject file's own
			launch.Command[i] = t.relocate(word)
		}
	}
	t.redactor.add(launch.Secrets)
	return place, launch, err
}

// launch must be called with mu held.
func (t *trial) launch() error {
	place, launch, err := t.prepareLaunch()
	if err != nil {
		return err
	}
	if err := writeFiles(place.Files, launch.Files); err != nil {
		return err
	}
	t.launches++
	t.tracer.NextProcess()
	t.history.Add(history.Event{Start: &history.Start{Process: t.launches}})
	p, err := process.Start(process.Options{
		Command: launch.Command, Env: launch.Env, Dir: launch.Dir, Scratch: place.Scratch, Output: &t.log, Start: t.sandbox.Start,
	})
	if err != nil {
		return err
	}
	ctx, dismiss := context.WithCancel(t.ctx)
	s := &subject{Launch: launch, number: t.launches, process: p, client: probe.NewClient(t.sandbox.Dial), ready: make(chan struct{}), stopped: make(chan struct{}), dismiss: dismiss}
	s.ports = []int{place.MetricsPort, place.PprofPort, place.HealthPort, place.WebhookPort}
	t.subject = s
	t.tracer.subject.Store(s)
	t.tasks.Go(func() { t.watchExit(ctx, s) })
	t.tasks.Go(func() { t.watchReady(ctx, s) })
	return nil
}

// stopSubject records what the running subject has cost in this phase, and stops it.
func (t *trial) stopSubject(grace time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.halt(grace)
}

// restartSubject holds mu throughout, so that no settle takes the gap for a quiet subject.
func (t *trial) restartSubject(grace time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.halt(grace); err != nil {
		return err
	}
	return t.launch()
}

// halt must be called with mu held.
func (t *trial) halt(grace time.Duration) error {
	if t.subject == nil {
		return nil
	}
	if err := t.endSpan(); err != nil {
		return err
	}
	t.stop(t.subject, grace)
	close(t.subject.stopped)
	t.subject = nil
	return t.releaseLeases()
}

func (t *trial) watchExit(ctx context.Context, s *subject) {
	select {
	case <-ctx.Done():
	case <-s.process.Exited():
	}
	if ctx.Err() != nil || t.restartForCertificate(s) {
		return
	}
	t.recordExit(s, false)
	log := t.log.Bytes()
	for _, port := range s.ports {
		if bytes.Contains(log, fmt.Appendf(nil, ":%d: bind: address already in use", port)) {
			t.abort(invalidError{fmt.Errorf("another program took the subject's port %d", port)})
			return
		}
	}
	t.abort(t.diagnose(s, fmt.Sprintf("the subject died (%s)", s.process.Status())))
}

// watchReady waits for the subject to get ready, and finds out which endpoints it serves.
func (t *trial) watchReady(ctx context.Context, s *subject) {
	get := func(e probe.Endpoint) func(context.Context) error {
		return func(ctx context.Context) error {
			if e == s.Metrics {
				defer s.beginServing()()
			}
			_, err := s.client.Get(ctx, e)
			return err
		}
	}
	check := get(s.Ready)
	if s.Ready.URL == "" {
		check = t.api.watching
	}
	err := retry(ctx, t.ReadyTimeout, check)
	if err == nil && t.Install.Hooks != nil {
		err = retry(ctx, t.ReadyTimeout, t.servingWebhooks)
	}
	if err != nil {
		if ctx.Err() == nil {
			t.abort(t.diagnose(s, fmt.Sprintf("the subject was not ready after %s (%v)", t.ReadyTimeout, err)))
		}
		return
	}
	if s.FindMetrics {
		_ = retry(ctx, endpointGrace, s.findMetrics) // It may serve none.
	}
	if s.Metrics.URL != "" && retry(ctx, endpointGrace, get(s.Metrics)) != nil {
		s.Metrics = probe.Endpoint{}
	}
	if s.Pprof.URL != "" && retry(ctx, endpointGrace, get(s.Pprof.Below("/goroutine"))) != nil {
		s.Pprof = probe.Endpoint{}
	}
	close(s.ready)
}

// findMetrics tries the ports that the harness did not choose. Of several pages it prefers one that counts reconciles.
func (s *subject) findMetrics(ctx context.Context) error {
	defer s.beginServing()()
	for _, port := range s.process.Ports(ctx) {
		if slices.Contains(s.ports, port) {
			continue
		}
		for _, scheme := range []string{"http", "https"} {
			at := probe.Endpoint{URL: scheme + "://" + loopback(port) + "/metrics", Token: s.Metrics.Token}
			// A server of another protocol may never answer.
			brief, cancel := context.WithTimeout(ctx, endpointGrace)
			page, err := s.client.Get(brief, at)
			cancel()
			if err == nil && bytes.Contains(page, []byte("# TYPE ")) && (s.Metrics.URL == "" || bytes.Contains(page, []byte("reconcile"))) {
				s.Metrics = at
			}
		}
	}
	if s.Metrics.URL == "" {
		return errors.New("none of its ports serves metrics")
	}
	return nil
}

// retry calls check until it passes, and returns its last error once the time is up.
func retry(ctx context.Context, limit time.Duration, check func(context.Context) error) error {
	deadline := time.Now().Add(limit)
	for {
		err := check(ctx)
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if err := sleep(ctx, readyPoll); err != nil {
			return err
		}
	}
}
