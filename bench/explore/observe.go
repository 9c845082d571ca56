package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/internal/reach"
	"github.com/reconbench/reconbench/bench/internal/symptom"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/state"
)

// leastErrors is how often a case's reconcile must fail. A retry that does not help gets there in a tenth of a second.
const leastErrors = 5

// observation is what one trial shows. Its maps are by the name of a case's object.
type observation struct {
	states *learn.Trial
	// names matches those of the objects that are judged.
	names *regexp.Regexp
	// profile has what ran of the program.
	profile []byte
	program *reach.Program
	// faults are the panics, errors, loops and broken rules.
	faults map[string][]result.CaseFinding
	// limited has those whose reconciles keep failing for a reason that is not their input.
	limited map[string]bool
	// failsFrom has the first step in which reconciles kept failing, where that is known.
	failsFrom map[string]result.CaseStep
	// fatal is what ended the subject, which names no case.
	fatal *result.CaseFinding
	// whole is set if every phase ran, and left a state to compare.
	whole bool
	// last is the plan's last step.
	last result.CaseStep
	// children is as of the first checkpoint at which the subject had written something for the object.
	children map[string]children
	began    time.Duration
	// writes are the requests that made children.
	writes      map[string][]fault.Trigger
	lastRequest map[string]time.Duration
	delays      []delays
	readsNodes  bool

	// stillFails has those whose last reconcile failed at the end of a step after a takeover, and not before it. It is nil if that is not known.
	stillFails map[string]bool
	// failure is why the trial ended early.
	failure string
	// takeover is the cost of the phase at takeoverIndex, and existing has by their labels the names of the objects that were there as it began.
	takeover      result.Takeover
	takeoverIndex int
	existing      map[string]string
	phase         result.CaseStep
	started       time.Duration
}

// children is what the events of a case can act on.
type children struct {
	cases.Handling
	// took is the time from the start of the phase to their last change.
	took time.Duration
}

var (
	// race matches the errors that a retry is the answer to.
	race = regexp.MustCompile(`has been modified|already exists|not found|Precondition failed|being terminated`)
	// unreachable matches those that come of no application running here.
	unreachable = regexp.MustCompile(`dial tcp|connection refused|unable to upgrade connection`)
)

func observe(f *result.Folder) (*observation, error) {
	t := f.Trials[0]
	data, err := f.ReadCapture(t, result.HistoryFile)
	if err != nil {
		return nil, err
	}
	log, err := f.ReadCapture(t, result.LogFile)
	if err != nil {
		return nil, err
	}
	return read(t, data, log, f.Run)
}

func read(t result.Trial, events, log []byte, run result.Run) (*observation, error) {
	o := &observation{
		faults: map[string][]result.CaseFinding{}, limited: map[string]bool{}, existing: map[string]string{}, children: map[string]children{},
		writes: map[string][]fault.Trigger{}, failsFrom: map[string]result.CaseStep{}, lastRequest: map[string]time.Duration{},
	}
	loops := &learn.Loops{}
	var err error
	if o.states, err = learn.Read(bytes.NewReader(events), t, loops.Apply, o.noteNames, o.noteTakeover, o.noteChildren, o.noteRequest); err != nil {
		return nil, fmt.Errorf("reading a history: %w", err)
	}
	o.whole = o.states.DropOverlap() && len(t.Phases) == len(run.Workload.Phases)
	o.failure, o.takeoverIndex = t.Invalid, slices.Index(run.Workload.Phases, string(result.StepTakeover))
	o.readReconciles(t, log)
	o.readLog(t, log, run.Sides[0].Module)
	for _, loop := range loops.Signs() {
		o.add(loop.Object, loop.CaseFinding)
	}
	for _, p := range t.Phases {
		o.last = result.CaseStep(p.Name)
		for _, v := range p.Violations {
			o.add(o.names.FindString(v.Object), result.CaseFinding{Kind: v.Kind, Name: v.Resource, Step: result.CaseStep(p.Name), Reference: "gone", Value: "still there"})
		}
	}
	return o, nil
}

func (o *observation) add(object string, f result.CaseFinding) {
	if object != "" && !slices.ContainsFunc(o.faults[object], func(other result.CaseFinding) bool { return other.Name == f.Name }) {
		o.faults[object] = append(o.faults[object], f)
	}
}

// pace is how long the subject took for each new object.
func (o *observation) pace() time.Duration {
	return lists.Max(slices.Collect(maps.Values(o.children)), func(c children) time.Duration { return c.took }) / time.Duration(max(1, len(o.children)))
}

// readLog gives each line to the case that it names.
func (o *observation) readLog(t result.Trial, log []byte, module string) {
	if crashes := symptom.Crashes(t, log, module); len(crashes) > 0 && !crashes[0].Recovered {
		o.fatal = new(panicOf(crashes[0]))
	}
	// An error that a plain copy has too is no case's doing, and mostly comes of what this cluster lacks.
	failures, usual := map[string][][]byte{}, map[string]bool{}
	for rest := log; len(rest) > 0; {
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		switch object := string(o.names.Find(line)); {
		case object == "":
		case symptom.IsPanic(line):
			crash, _ := symptom.Recovered(rest, module)
			o.add(object, panicOf(crash))
		case o.stillFails != nil && !o.stillFails[object], bytes.Contains(line, []byte("context canceled")): // as the subject is stopped
		case symptom.ErrorKind(line) != "" && (o.stillFails[object] || !race.Match(line)):
			failures[object] = append(failures[object], line)
			if cases.IsControl(object) || unreachable.Match(line) {
				usual[symptom.ErrorKind(line)] = true
			}
		}
		rest = after
	}
	for object, all := range failures {
		lines := lists.Filter(all, func(line []byte) bool { return !usual[symptom.ErrorKind(line)] })
		if o.limited[object] = len(all)-len(lines) >= leastErrors; o.limited[object] {
			delete(o.failsFrom, object)
		}
		if quotes := symptom.CommonErrors(bytes.Join(lines, nil), 1); len(lines) >= leastErrors && len(quotes) > 0 && len(o.faults[object]) == 0 {
			o.add(object, result.CaseFinding{Kind: result.CaseError, Name: "errors", Step: o.failsFrom[object], Value: o.names.ReplaceAllString(quotes[0], cases.OwnName)})
		}
	}
}

func panicOf(c result.Crash) result.CaseFinding {
	frame := strings.TrimSuffix(c.Frame[strings.LastIndex(c.Frame, "(")+1:], ")")
	return result.CaseFinding{Kind: result.CasePanic, Name: strings.TrimSuffix("panic at "+frame, " at "), Value: strings.TrimPrefix(c.Message, "panic: "), Frame: frame}
}

func (o *observation) noteNames(e history.Event, s *state.State) {
	if e.Header == nil {
		return
	}
	names := lists.Map(lists.Filter(s.Parents, func(p state.Parent) bool { return p.Adopts }), func(p state.Parent) string { return regexp.QuoteMeta(p.Name) })
	o.names = regexp.MustCompile(`\b(?:` + cmp.Or(strings.Join(names, "|"), `\z.`) + `)\b`)
	o.names.Longest()
}

func (o *observation) noteTakeover(e history.Event, s *state.State) {
	switch o.phase = cmp.Or(result.CaseStep(e.Phase), o.phase); {
	case o.phase != result.StepTakeover:
	case e.Phase != "":
		for own := range s.Objects() {
			if own.Link == state.Itself && !own.Gone && s.Parents[own.Parent].Adopts {
				o.existing[s.Label(own.Parent)] = own.Name
			}
		}
	case e.Start != nil:
		o.started = e.At
	case e.Request != nil && o.started > 0 && e.Request.Resource != "leases":
		o.takeover = result.Takeover{Seconds: (e.At - o.started).Seconds(), Requests: o.takeover.Requests + 1}
	}
}

func (o *observation) noteRequest(e history.Event, _ *state.State) {
	r := e.Request
	if r == nil {
		return
	}
	object := o.names.FindString(r.Name)
	o.readsNodes, o.lastRequest[object] = o.readsNodes || r.Resource == "nodes", e.At
	if object != "" && r.Created() && r.Resource != "events" {
		o.writes[object] = append(o.writes[object], fault.Trigger{Verb: r.Verb, Resource: r.Resource, Name: strings.Replace(r.Name, object, cases.OwnName, 1)})
	}
}

func (o *observation) noteChildren(e history.Event, s *state.State) {
	if e.Phase != "" {
		o.began = e.At
	}
	if e.Checkpoint == nil {
		return
	}
	found := map[string]children{}
	for child := range s.Objects() {
		if child.Parent == state.None || !child.Written || child.Gone {
			continue
		}
		name := s.Parents[child.Parent].Name
		c := found[name]
		labels, _, _ := unstructured.NestedStringMap(child.Content, "spec", "template", "metadata", "labels")
		if child.Kind == "Pod" {
			labels = child.Content.Unstructured().GetLabels()
		}
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			if labels[key] == name {
				c.PodLabel = min(cmp.Or(c.PodLabel, key), key)
			}
		}
		if cases.IsWorkload(child.Kind) && child.Link == state.ByOwner {
			c.Workloads = slices.Compact(slices.Sorted(slices.Values(append(c.Workloads, child.Kind))))
		}
		c.took = max(c.took, child.Changed-o.began)
		found[name] = c
	}
	maps.Copy(found, o.children)
	o.children = found
}
