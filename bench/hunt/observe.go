package hunt

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/expect"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lineage"
)

// observation is what one trial shows.
type observation struct {
	trial result.Trial
	// phases has an entry for each that began. The last has no checkpoint if the trial failed.
	phases []*observed
	// watched names the resources that the subject watched, as in deployments.apps.
	watched []string
	events  []event
	// state is as the history leaves it.
	state *expect.State
	// notInjected is set if a fault waited for a write in vain.
	notInjected bool

	// crash has no message if there was none.
	crash  result.Crash
	errors []string
	// limited is set if the subject wanted what this cluster cannot give.
	limited bool
}

// observed is one phase.
type observed struct {
	snapshot
	unmet []expect.Unmet
	loop  *result.SideFinding
	// writes are those of the subject that changed something, and changed the kinds of the objects that changed.
	writes  []history.Request
	changed []string
	// took runs from the last operation or fault to the last change.
	took time.Duration
}

func observe(f *result.Folder) (*observation, error) {
	t := f.Trials[0]
	data, err := f.ReadCapture(t, result.HistoryFile)
	if err != nil {
		return nil, err
	}
	r := reader{observation: &observation{trial: t}, latest: map[history.Ref]history.Object{}}
	states, err := learn.Read(bytes.NewReader(data), t, r.apply)
	if err != nil {
		return nil, fmt.Errorf("reading the history in %s: %w", f.Dir, err)
	}
	measured, err := measure.Trials(f, f.Trials[:1])
	if err != nil {
		return nil, err
	}
	for i := range t.Phases {
		if loop, loops := (detect.Trial{Trial: measured[0], States: states}).Loop(i); loops {
			r.phases[i].loop = &loop
		}
	}
	log, err := f.ReadCapture(t, result.LogFile)
	r.readLog(log, f.Run.Sides[0].Module)
	return r.observation, err
}

func (o *observation) readLog(log []byte, module string) {
	const most = 10
	if crashes := symptom.Crashes(o.trial, log, module); len(crashes) > 0 {
		o.crash = crashes[0]
	}
	o.errors = symptom.CommonErrors(log, most)
	o.limited = slices.ContainsFunc(o.trial.Obstacles, func(met result.Obstacle) bool { return met.Cause != result.Forbidden })
}

func (o *observation) crashed() bool { return o.crash.Message != "" }

type reader struct {
	*observation
	parents []lineage.Parent
	latest  map[history.Ref]history.Object
	// phase is nil outside a phase. cause is when its last operation or fault came.
	phase *observed
	cause time.Duration
}

func (r *reader) apply(e history.Event) {
	if e.Header != nil {
		r.state, r.parents = expect.NewState(e.Header.Prefix), lineage.ParentsOf(e.Header)
	}
	r.state.Apply(e)
	switch {
	case e.Phase != "":
		r.phase = &observed{}
		r.phases = append(r.phases, r.phase)
	case e.Checkpoint != nil && r.phase != nil:
		r.phase.snapshot, r.phase.unmet, r.phase = takeSnapshot(r.state, r.parents), r.state.Unmet(), nil
	case e.Operation != nil, e.Fault != "":
		r.cause, r.notInjected = e.At, r.notInjected || strings.HasSuffix(e.Fault, fault.NeverCame)
	case e.Request != nil:
		r.request(*e.Request)
	case e.Change != nil && !e.Change.Bookkeeping():
		r.change(e.Change, e.At)
	}
	if line, told := eventOf(e); told && len(r.phases) > 0 {
		r.events = append(r.events, line)
	}
}

func (r *reader) request(q history.Request) {
	switch resource := resourceOf(q); {
	case isBookkeeping(q):
	case q.Verb == "watch" && q.Status == http.StatusOK && !slices.Contains(r.watched, resource):
		r.watched = append(r.watched, resource)
	case q.Changed && r.phase != nil:
		r.phase.writes = append(r.phase.writes, q)
	}
}

func (r *reader) change(c *history.Change, at time.Duration) {
	if r.phase != nil && (c.Deleted || !history.SameButTimes(r.latest[c.Ref], c.Object)) {
		if r.phase.took = max(0, at-r.cause); !slices.Contains(r.phase.changed, c.Kind) {
			r.phase.changed = append(r.phase.changed, c.Kind)
		}
	}
	r.latest[c.Ref] = c.Object
}

func isBookkeeping(q history.Request) bool { return q.Resource == "events" || q.Resource == "leases" }

// resourceOf is as a trigger names it, such as deployments.apps/status.
func resourceOf(q history.Request) string {
	return path.Join(q.GroupResource().String(), q.Subresource)
}
