package hunt

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
	"github.com/reconbench/reconbench/workloads"
)

func TestHunt(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "hunt")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

func planOf(workload string) *workloads.Plan {
	return must(must(workloads.Load(workload, nil)).Plan(1))
}

func greeter() *workloads.Plan { return planOf("../../examples/greeter/.reconbench/workload.yaml") }

// recording invents the history of a story of the example's workload.
type recording struct {
	trial  result.Trial
	events []history.Event
	state  *state.State
}

// newRecording has one Greeting for each tag, or else one with none.
func newRecording(tags ...string) *recording {
	header := &history.Header{
		Sets: []history.Set{{Name: "greeting", APIVersion: "v1", Kind: "Greeting", Namespaced: true, Learned: true}},
	}
	if tags == nil {
		tags = []string{""}
	}
	for _, tag := range tags {
		header.Objects = append(header.Objects, history.Planned{Set: "greeting", Namespace: "default", Name: tag + "greeting-0"})
	}
	r := &recording{state: state.Of(header)}
	r.apply(history.Event{Header: header})
	for _, resource := range []string{"greetings", "deployments"} {
		r.apply(history.Event{Request: &history.Request{Verb: "watch", Resource: resource, Status: 200}})
	}
	return r
}

func (r *recording) apply(e history.Event) {
	r.events = append(r.events, e)
	r.state.Apply(e)
}

// observation reads the events back from a file, which conceals the values of Secrets.
func (r *recording) observation() *observation {
	var file bytes.Buffer
	writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
	for _, e := range r.events {
		Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
	}
	Expect(writer.Close()).To(Succeed())
	return must(read(history.Read(&file), r.trial))
}

// change is by the subject, unless its verb is empty. An object with no spec is deleted.
func (r *recording) change(verb, kind, name string, spec map[string]any) {
	if verb != "" {
		status := map[bool]int{true: 201, false: 200}[verb == "create"]
		r.apply(history.Event{Request: &history.Request{Verb: verb, Resource: strings.ToLower(kind) + "s", Namespace: "default", Name: name, Status: status, Changed: true}})
	}
	object := history.Object{"metadata": map[string]any{"resourceVersion": fmt.Sprint(len(r.events))}, "spec": spec}
	if kind == "Secret" && spec["data"] != nil {
		object = history.Object{"apiVersion": "v1", "kind": kind, "metadata": object["metadata"], "data": spec["data"]}
	}
	r.apply(history.Event{Change: &history.Change{Ref: history.Ref{APIVersion: "v1", Kind: kind, Namespace: "default", Name: name}, Deleted: spec == nil, Object: object}})
}

func (r *recording) phase(expected []history.Expectation, do func()) {
	r.apply(history.Event{Phase: "phase"})
	do()
	for _, e := range expected {
		r.apply(history.Event{Expect: &e})
	}
	r.apply(history.Event{Checkpoint: &history.Checkpoint{}})
	var violations []result.Violation
	for _, u := range r.state.Unmet() {
		violations = append(violations, result.Violation{Kind: u.Violation, Object: u.Object(), Expected: u.Mismatch()})
	}
	r.trial.Phases = append(r.trial.Phases, result.Phase{Violations: violations})
}

// act is what an invented operator does in a step. It keeps a Deployment, whose image follows updates and whose other
// fields do not, and leaves a claim behind. Its Secret has another name in each run.
func (r *recording) act(step step, run int) {
	deployment := func(image int) map[string]any {
		return map[string]any{"image": fmt.Sprint("v", image), "first": "v0", "token": fmt.Sprint("t", run)}
	}
	secret := fmt.Sprint("secret-", run)
	switch {
	case step.is("create"):
		r.change("", "Greeting", "greeting-0", map[string]any{})
		r.change("create", "Secret", secret, map[string]any{})
		r.change("create", "Claim", "data", map[string]any{})
		r.change("create", "Deployment", "web", deployment(0))
	case step.is("update"):
		r.change("", "Greeting", "greeting-0", map[string]any{"step": int64(step.id)})
		r.change("update", "Deployment", "web", deployment(step.id))
	default:
		r.change("delete", "Deployment", "web", nil)
		r.change("", "Secret", secret, nil)
		r.change("", "Greeting", "greeting-0", nil)
	}
}

// learnedStories gives the example's stories as three clean runs of the invented operator leave them.
func learnedStories(plan *workloads.Plan) []*story {
	stories := storiesOf(bench.Options{Plan: plan})
	for _, s := range stories {
		var runs []*observation
		for run := range cleanRuns {
			r := newRecording()
			for _, step := range s.steps {
				r.phase(nil, func() { r.act(step, run) })
			}
			runs = append(runs, r.observation())
		}
		Expect(s.conclude(runs)).To(BeTrue())
	}
	return stories
}
