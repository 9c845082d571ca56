package trial

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/process"
	"github.com/reconbench/reconbench/internal/wording"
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
	version      *Version
	number       int // of the launch, from 1
	asksForLease atomic.Bool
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

func (in *instance) stop(s *subject, grace time.Duration) {
	select {
	case <-s.process.Exited():
		in.recordExit(s, false)
	default:
	}
	s.dismiss()
	s.client.Close()
	if s.span.cpuProfile != nil {
		s.span.cpuProfile.Abandon()
	}
	s.process.Stop(grace)
	in.recordExit(s, true)
}

// prepareSubject works out what a kubelet would for each start of a container, and tells the redactor of its secrets.
func (in *instance) prepareSubject() (_ *subject, err error) {
	place, version := in.place, in.version.Load()
	place.WebhookPort = in.webhookPort()
	if place.Container, err = in.readContainer(version); err != nil {
		return nil, err
	}
	if err := choosePorts(&place.MetricsPort, &place.PprofPort, &place.HealthPort); err != nil {
		return nil, err
	}
	launch, err := version.Launch(place)
	if err != nil {
		return nil, err
	}
	in.redactor.add(launch.Secrets)
	for name, content := range launch.Files {
		path := filepath.Join(place.Files, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return nil, fmt.Errorf("writing the subject's files: %w", err)
		}
	}
	return &subject{
		Launch: launch, version: version, ports: []int{place.MetricsPort, place.PprofPort, place.HealthPort, place.WebhookPort},
		client: probe.NewClient(in.sandbox.Dial), ready: make(chan struct{}), stopped: make(chan struct{}),
	}, nil
}

// start does not wait for the subject to get ready. It must be called with mu held, as must startAgain.
func (in *instance) start(s *subject) (err error) {
	in.launches++
	in.tracer.NextProcess()
	in.history.Add(history.Event{Start: &history.Start{Process: in.launches, Name: in.name}})
	in.latest.Store(s)
	s.process, err = process.Start(process.Options{
		Command: s.Command, Env: s.Env, Dir: cmp.Or(s.version.Dir, in.place.Scratch), Scratch: in.place.Scratch, Output: &in.log, Start: in.sandbox.Start,
	})
	if err != nil {
		return fmt.Errorf("starting the subject: %w", err)
	}
	ctx, dismiss := context.WithCancel(in.ctx)
	s.number, s.dismiss, in.subject = in.launches, dismiss, s
	in.tasks.Go(func() { in.watchExit(ctx, s) })
	in.tasks.Go(func() { in.watchReady(ctx, s) })
	return nil
}

// startAgain leaves alone one that runs, or that the subject's present version lacks.
func (in *instance) startAgain() error {
	if in.subject != nil || !in.isAmong(in.current) {
		return nil
	}
	s, err := in.prepareSubject()
	if err != nil {
		return err
	}
	return in.start(s)
}

func (in *instance) watchExit(ctx context.Context, s *subject) {
	select {
	case <-ctx.Done():
	case <-s.process.Exited():
	}
	if ctx.Err() != nil || in.restartForCertificate(s) {
		return
	}
	in.recordExit(s, false)
	log := in.log.Bytes()
	for _, port := range s.ports {
		if bytes.Contains(log, fmt.Appendf(nil, ":%d: bind: address already in use", port)) {
			in.abort(invalidError{fmt.Errorf("another program took the subject's port %d", port)})
			return
		}
	}
	in.abort(in.diagnose(s, fmt.Sprintf("%s died (%s)", in.title(), s.process.Status())))
}

// watchReady waits for the subject to get ready, and finds out which endpoints it serves.
func (in *instance) watchReady(ctx context.Context, s *subject) {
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
		check = in.watching
	}
	err := retry(ctx, s.version.ReadyTimeout, check)
	if err == nil && s.version.ServesWebhooks {
		err = retry(ctx, s.version.ReadyTimeout, in.servingWebhooks)
	}
	if err != nil {
		if ctx.Err() == nil {
			in.abort(in.diagnose(s, fmt.Sprintf("%s was not ready after %s (%v)", in.title(), s.version.ReadyTimeout, err)))
		}
		return
	}
	s.process.FindProgram(ctx, in.sandbox.API)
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

const logFollows = ". The end of its log:\n"

// diagnose returns the error for a subject that died or never got ready, with what it is known to lack.
func (in *instance) diagnose(s *subject, what string) error {
	log := in.redactor.log(in.log.Bytes())
	if refused := in.seen.refused(); len(refused) > 0 {
		what += ". Its roles forbid it to " + wording.Requests(refused)
	}
	if missing := symptom.Missing(log, s.Env); missing != "" {
		what += ". " + missing
	}
	if closed := in.blockedPortsHint(); closed != "" {
		what += ". " + closed
	}
	if in.Sandbox.Kind != sandbox.Namespaces && symptom.NeedsPod(log) {
		what += ". It has no user namespaces here, and so lacks the files that its Pod would have: see docs/cluster.md"
	}
	if len(bytes.TrimSpace(log)) == 0 {
		return fmt.Errorf("%s, and logged nothing", what)
	}
	return errors.New(what + logFollows + process.End(log))
}

// blockedPortsHint returns a sentence, with no full stop, about the user's servers that the subject was kept from, or "".
func (in *instance) blockedPortsHint() string {
	ports := in.sandbox.BlockedPorts()
	if len(ports) == 0 {
		return ""
	}
	list := strings.ReplaceAll(fmt.Sprint(ports), " ", ", ")
	return "It was kept from a server of yours on localhost. If it needs that, add loopbackPorts: " + list + " to the subject file"
}
