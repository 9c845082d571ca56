package hunt

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// observation is what one trial shows.
type observation struct {
	trial result.Trial
	// phases has an entry for each that began. The last has no checkpoint if the trial failed.
	phases []*observed
	// watched names the resources that the subject watched, as in deployments.apps.
	watched []string
	events  []event
	// states has the objects at each checkpoint, and kindOf gives the kind of a resource that changed.
	states *learn.Trial
	kindOf func(schema.GroupResource) string
	// notInjected is set if a fault waited for a write in vain.
	notInjected bool

	// crash has no message if there was none.
	crash  result.Crash
	errors []string
	// limited is set if the subject wanted what this cluster cannot give.
	limited bool
	// refusal is why an operation was refused, which only a company's trial outlives.
	refusal string
	// missed is set if a lag or a wait for Pods ended before the subject had written anything in its phase.
	missed bool
	// history is the whole of it.
	history []history.Event
}

// observed is one phase.
type observed struct {
	unmet []state.Unmet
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
	r, err := read(history.Read(bytes.NewReader(data)), t)
	if err != nil {
		return nil, fmt.Errorf("reading the history in %s: %w", f.Dir, err)
	}
	measured, err := measure.Trials(f, f.Trials[:1])
	if err != nil {
		return nil, err
	}
	for i := range t.Phases {
		if loop, loops := (detect.Trial{Trial: measured[0], States: r.states}).Loop(i); loops {
			r.phases[i].loop = &loop
		}
	}
	log, err := f.ReadCapture(t, result.LogFile)
	if crashes := symptom.Crashes(t, log, f.Run.Sides[0].Module); len(crashes) > 0 {
		r.crash = crashes[0]
	}
	const mostErrors = 10
	r.errors = symptom.CommonErrors(log, mostErrors)
	r.limited = slices.ContainsFunc(t.Obstacles, func(met result.Obstacle) bool { return met.Cause != result.Forbidden })
	return r, err
}

// read gives what a history alone shows.
func read(events iter.Seq2[history.Event, error], t result.Trial) (_ *observation, err error) {
	r := reader{observation: &observation{trial: t}, locks: map[string]bool{}}
	r.states, err = learn.ReadEvents(events, t, r.apply)
	return r.observation, err
}

func (o *observation) crashed() bool { return o.crash.Message != "" }

type reader struct {
	*observation
	// phase is nil outside a phase. cause is when its last operation or fault came.
	phase *observed
	cause time.Duration
	// cut is set while no write may be stored, since the subject is as good as dead.
	cut bool
	// locks names the ConfigMaps and Endpoints that older libraries use as leases.
	locks map[string]bool
}

func (r *reader) apply(e history.Event, s *state.State) {
	r.history = append(r.history, e)
	switch {
	case e.Change != nil && e.Change.Object.Unstructured().GetAnnotations()[leaderRecord] != "":
		r.locks[e.Change.Name] = true
	case e.Request != nil && (e.Request.Resource == "events" || e.Request.Resource == "leases" || r.locks[e.Request.Name]):
		return
	case e.Header != nil:
		r.kindOf = s.KindOf
	case e.Phase != "":
		r.phase = &observed{}
		r.phases = append(r.phases, r.phase)
	case e.Checkpoint != nil && r.phase != nil:
		r.phase.unmet, r.phase = s.Unmet(), nil
	case e.Operation != nil:
		r.cause = e.At
	case e.Sent != nil:
		r.refusal = cmp.Or(r.refusal, e.Sent.Refused)
	case e.Fault != "":
		r.cause, r.notInjected = e.At, r.notInjected || strings.HasSuffix(e.Fault, fault.NeverCame)
		r.cut = r.cut || strings.HasPrefix(e.Fault, fault.Fault{Kind: fault.CutWrite}.String())
		ends := e.Fault == point{kind: result.FaultLag}.end().String() || e.Fault == point{kind: result.FaultNeverReady}.end().String()
		r.missed = r.missed || ends && r.phase != nil && len(r.phase.writes) == 0
	case e.Exit != nil:
		r.cut = false
	case e.Request != nil:
		r.request(*e.Request)
	case e.Change != nil && !e.Change.Bookkeeping() && r.phase != nil && !s.Changes[len(s.Changes)-1].OnlyTimes:
		r.phase.took = max(0, e.At-r.cause)
		r.phase.changed = lists.AppendNew(r.phase.changed, e.Change.Kind)
	}
	if line, told := eventOf(e); told && len(r.phases) > 0 {
		r.events = append(r.events, line)
	}
}

func (r *reader) request(q history.Request) {
	switch resource := resourceOf(q); {
	case q.Verb == "watch" && q.Status == http.StatusOK && !slices.Contains(r.watched, resource):
		r.watched = append(r.watched, resource)
	case q.Changed && r.phase != nil:
		r.phase.writes, r.notInjected = append(r.phase.writes, q), r.notInjected || r.cut
	}
}

const leaderRecord = resourcelock.LeaderElectionRecordAnnotationKey

// resourceOf is as a trigger names it, such as deployments.apps/status.
func resourceOf(q history.Request) string {
	return path.Join(q.GroupResource().String(), q.Subresource)
}
