package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/process"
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
	process *process.Process
	client  *probe.Client
	// ready is closed once it is ready. From then on, an endpoint that it does not serve has no URL.
	ready chan struct{}
	// dismiss tells its watcher that the coming exit is the harness's doing.
	dismiss context.CancelFunc

	span spanStart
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

func (s *subject) stop(grace time.Duration) {
	s.dismiss()
	s.client.Close()
	if s.span.cpuProfile != nil {
		s.span.cpuProfile.Abandon()
	}
	s.process.Stop(grace)
}

// startSubject launches the subject, unless it is running, and does not wait for it.
func (t *trial) startSubject() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subject != nil {
		return nil
	}
	place, err := t.newPlace()
	if err != nil {
		return err
	}
	launch, err := t.Launch(place)
	if err != nil {
		return err
	}
	p, err := process.Start(process.Options{
		Command: launch.Command, Env: launch.Env, Dir: launch.Dir, Scratch: t.scratch, Output: &t.log,
	})
	if err != nil {
		return err
	}
	ctx, dismiss := context.WithCancel(t.ctx)
	s := &subject{Launch: launch, process: p, client: probe.NewClient(), ready: make(chan struct{}), dismiss: dismiss}
	t.subject = s
	t.tasks.Go(func() { t.watchExit(ctx, s, place) })
	t.tasks.Go(func() { t.watchReady(ctx, s) })
	return nil
}

// stopSubject records what the running subject has cost in this phase, and stops it.
func (t *trial) stopSubject(grace time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subject == nil {
		return nil
	}
	if err := t.endSpan(); err != nil {
		return err
	}
	t.subject.stop(grace)
	t.subject = nil
	return nil
}

func (t *trial) newPlace() (Place, error) {
	place := Place{Scratch: t.scratch, Kubeconfig: filepath.Join(t.scratch, "kubeconfig")}
	if err := os.WriteFile(place.Kubeconfig, t.tap.Kubeconfig(), 0o600); err != nil {
		return Place{}, fmt.Errorf("writing the subject's kubeconfig: %w", err)
	}
	// Each listener stays open until all are chosen, so that the ports differ.
	for _, addr := range []*string{&place.MetricsAddr, &place.PprofAddr} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return Place{}, fmt.Errorf("choosing a port for the subject: %w", err)
		}
		defer listener.Close()
		*addr = listener.Addr().String()
	}
	return place, nil
}

func (t *trial) watchExit(ctx context.Context, s *subject, place Place) {
	select {
	case <-ctx.Done():
	case <-s.process.Exited():
	}
	if ctx.Err() != nil {
		return
	}
	log := t.log.Bytes()
	for _, addr := range []string{place.MetricsAddr, place.PprofAddr} {
		if bytes.Contains(log, []byte(addr+": bind: address already in use")) {
			t.abort(invalidError{errors.New("another program took the subject's port")})
			return
		}
	}
	t.abort(withLog(fmt.Sprintf("the subject died (%s)", s.process.Status()), log))
}

func withLog(what string, log []byte) error {
	if len(bytes.TrimSpace(log)) == 0 {
		return fmt.Errorf("%s, and logged nothing", what)
	}
	return fmt.Errorf("%s. The end of its log:\n%s", what, process.End(log))
}

// watchReady waits for the subject to get ready, and finds out which endpoints it serves.
func (t *trial) watchReady(ctx context.Context, s *subject) {
	get := func(e probe.Endpoint) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := s.client.Get(ctx, e)
			return err
		}
	}
	check := get(s.Ready)
	if s.Ready.URL == "" {
		check = t.api.watching
	}
	if err := retry(ctx, t.ReadyTimeout, check); err != nil {
		if ctx.Err() == nil {
			t.abort(withLog(fmt.Sprintf("the subject was not ready after %s (%v)", t.ReadyTimeout, err), t.log.Bytes()))
		}
		return
	}
	if s.Metrics.URL != "" && retry(ctx, endpointGrace, get(s.Metrics)) != nil {
		s.Metrics = probe.Endpoint{}
	}
	if s.Pprof.URL != "" && retry(ctx, endpointGrace, get(s.Pprof.Below("/goroutine"))) != nil {
		s.Pprof = probe.Endpoint{}
	}
	close(s.ready)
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
