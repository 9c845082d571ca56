// Package trial runs one side through one plan on a clean cluster, and captures what it cost.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/secret"
	"github.com/reconbench/reconbench/workloads"
)

// MaxAttempts bounds how often an invalid trial is run.
const MaxAttempts = 3

// Config describes a trial.
type Config struct {
	Plan    *workloads.Plan
	Cluster envtest.Options
	// Series starts the cluster.
	Series *envtest.Series
	// Versions has the processes of the subject that starts the trial. An upgrade goes to the last, and a rollback to the first.
	Versions [][]Version
	// Sandbox needs only Kind, Reads and Ports.
	Sandbox sandbox.Options
	// MaxLag is the delay of the driver or observer above which the trial is invalid.
	MaxLag time.Duration
	// EndsStalls ends a wait for a subject that is busy and changes nothing, and the trial of one that is still
	// behind with its queue at a time-out. Either would cut its costs short.
	EndsStalls bool
	// Patience has, by phase, how long to wait for a change from a subject that has let a time-out pass already.
	// Broken says that it has, for most operations of an earlier trial.
	Patience map[string]time.Duration
	Broken   bool
	// Attribution leaves out the live-heap reading, which is slow when the heap is finely sampled.
	Attribution bool
	// Profiles names the optional ones: cpu, block and mutex.
	Profiles []string
	// Brief records no cost, and ends the trial at the first checkpoint that waits in vain for its rules.
	Brief bool
	// Trace, if set, has a sample of requests traced to their lines in that source. It slows them a little.
	Trace *senders.Source
	// HistoryFile is where the history is written as it happens, and DigestKey the run's key for secret values in it.
	HistoryFile string
	DigestKey   []byte
	// Public is what the sides' sources publish, which is no secret.
	Public *secret.Public
	// OnCluster is called once the cluster is set up. The subject starts when it returns.
	OnCluster func()
	// OnPhase is called as each phase begins.
	OnPhase func(name string)
}

// Record is what a trial captured.
type Record struct {
	Trial    result.Trial
	Captures map[string][]byte
	// HasHistory is set if Config.HistoryFile is whole.
	HasHistory bool
	Versions   envtest.Versions
	// Notes are warnings for the user. Leftover says why an existing cluster could not be cleaned up.
	Notes    []string
	Leftover error
}

// invalidError is a failure of the measurement and not of the subject, so the trial may be run again.
type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

func invalid(what string, cause error) error { return invalidError{fmt.Errorf("%s: %w", what, cause)} }

// trial is a running trial. It is the plan's workloads.Host.
type trial struct {
	Config
	// ctx ends with the trial, and abort ends it early with a cause.
	ctx   context.Context
	abort context.CancelCauseFunc
	tasks sync.WaitGroup

	instances []*instance
	redactor  redactor
	cluster   *envtest.Cluster
	admin     client.WithWatch
	watched   []string // the resources, over all phases, because most watches open before the first
	session   *workloads.Session
	history   *history.Log
	writer    *history.Writer
	file      *os.File
	triggers  triggers
	webhooks  webhooks
	seen      seen
	elections elections
	tracer    tracer

	// mu guards what follows, and keeps the timeline's scrapes out of a checkpoint's captures.
	mu         sync.Mutex
	current    []Version
	phase      *result.Phase
	phaseIndex int
	record     Record
	lastScrape time.Time
	lag        error // why the trial is invalid, once a checkpoint has lagged
	// waitedInVain is set while the rules have not held since a time-out.
	waitedInVain bool
	// unconverged is set while most operations of the finished phases have timed out.
	unconverged bool
}

// Run runs a trial. A measurement that cannot be trusted is no error: its record says why it is invalid.
// With an error, the record is invalid too, and holds what there was, the subject's log included.
func Run(ctx context.Context, c Config) (Record, error) {
	t := &trial{Config: c, redactor: newRedactor(c), record: Record{Captures: map[string][]byte{}}}
	t.elections.all = map[string]*election{}
	t.addInstances()
	t.tracer.Sampler = senders.NewSampler(c.Plan.Seed, !c.Attribution)
	began := time.Now()
	t.record.Trial.Started = began
	t.ctx, t.abort = context.WithCancelCause(ctx)

	err := t.explain(t.run())
	if closing := t.close(); err == nil {
		err = closing
	}
	t.record.Trial.Seconds = time.Since(began).Seconds()
	t.saveLogs()
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), logFollows)
		t.record.Trial.Invalid = t.redactor.message(reason)
	}
	if errors.Is(err, errRunaway) {
		loop := t.writer.Runaway()
		t.record.Trial.Runaway = &result.Runaway{Changes: loop.Changes, Created: loop.Created}
		if t.record.Trial.SetUp > 0 {
			t.record.Trial.Runaway.Phase = t.Plan.Phases[t.phaseIndex].Name
		}
	}
	if errors.As(err, &invalidError{}) {
		err = nil
	}
	return t.record, err
}

func (t *trial) run() error {
	if err := t.startCluster(); err != nil {
		return err
	}
	t.OnCluster()
	// The history may begin with the subject's own Pod, so the launch's secrets must be known first.
	starting := t.instances[:len(t.current)]
	first, err := lists.TryMap(starting, (*instance).prepareSubject)
	if err := cmp.Or(context.Cause(t.ctx), err); err != nil {
		return err
	}
	if err := t.startRecording(); err != nil {
		return err
	}
	t.mu.Lock()
	err = each(starting, func(in *instance) error { return in.start(first[slices.Index(starting, in)]) })
	t.mu.Unlock()
	if err != nil {
		return err
	}
	if err := t.Settle(t.ctx, startupTimeout); err != nil {
		return err
	}
	if err := t.awaitWebhooksSteady(); err != nil {
		return err
	}
	// The clock starts here, so that timelines line up however long the cluster took.
	t.mu.Lock()
	t.record.Trial.SetUp = t.seconds(time.Now())
	t.record.Trial.Started, t.record.Trial.Timeline = t.history.Now(), nil
	t.mu.Unlock()
	if !t.Brief {
		t.tasks.Go(t.sampleTimeline)
	}

	before := readMachine()
	for i, phase := range t.Plan.Phases {
		t.OnPhase(phase.Name)
		if err := t.runPhase(i); err != nil {
			return fmt.Errorf("in phase %s, %w", phase.Name, err)
		}
		ended := t.record.Trial.Phases[i]
		overrun := t.EndsStalls && ended.Backlogged && ended.End-ended.Start >= phase.Timeout.Seconds()
		if overrun || t.Brief && len(ended.Violations) > 0 && !t.session.Satisfied() {
			break
		}
	}
	t.record.Trial.Stolen = readMachine().stolenSince(before)
	t.saveWiring()
	return t.saveSenders()
}

func (t *trial) startCluster() error {
	var err error
	if t.cluster, err = t.Series.Next(t.ctx, t.Cluster); err != nil {
		return err
	}
	t.record.Versions, t.record.Trial.Plane = t.cluster.Versions(), result.Plane(t.cluster.Origin())
	t.tasks.Go(func() {
		select {
		case err := <-t.cluster.Failed():
			t.abort(err)
		case <-t.ctx.Done():
		}
	})
	return t.install()
}

// explain finds the cause behind an error. A dead subject or apiserver first shows as a failed request,
// a moment before its exit is noticed.
func (t *trial) explain(err error) error {
	if err == nil {
		return nil
	}
	select {
	case <-t.ctx.Done():
		return context.Cause(t.ctx)
	case <-time.After(deathNotice):
		return err
	}
}

func (t *trial) close() error {
	t.abort(context.Canceled)
	t.triggers.cancel()
	t.tasks.Wait()
	t.webhooks.front.Aim(nil)
	for _, in := range t.instances {
		if in.subject != nil {
			in.stop(in.subject, 0)
		}
		if in.saveCounters(); in.sandbox != nil {
			if note := in.blockedPortsHint(); note != "" {
				t.record.Notes = append(t.record.Notes, note+".")
			}
			in.sandbox.Close()
		}
		_ = in.scratch.Remove()
	}
	err := t.stopRecording()
	if t.cluster != nil {
		// What a cluster of our own leaves is a folder, which the next start clears.
		if err := t.cluster.Stop(); t.Cluster.Existing != nil {
			t.record.Notes, t.record.Leftover = append(t.record.Notes, t.cluster.Notes()...), err
		}
	}
	return err
}

// seconds places a moment on the trial's clock.
func (t *trial) seconds(at time.Time) float64 { return at.Sub(t.record.Trial.Started).Seconds() }

// sleep waits, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
