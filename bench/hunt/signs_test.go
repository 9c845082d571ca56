package hunt

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
	"github.com/reconbench/reconbench/internal/wording"
)

var _ = Describe("A trial with a fault", func() {
	const lifeStory, updateStory = 0, 1
	// found runs a story with a fault over some steps. In their phase, instead takes the place of the clean operator.
	found := func(story, from, to int, instead func(*recording, []step)) (findings []string) {
		s := newAttempt(learnedStories(greeter())[story], point{kind: result.FaultDowntime, from: from, to: to}).scenario(time.Second, time.Second)
		r := newRecording()
		for _, steps := range s.phases() {
			r.phase(s.expect[steps[len(steps)-1].id], func() {
				if steps[0].id == from {
					instead(r, steps)
				} else {
					r.act(steps[0], cleanRuns)
				}
			})
			if steps[0].id == from {
				break
			}
		}
		for _, f := range s.sightings(r.observation()) {
			findings = append(findings, wording.HuntFinding(f.HuntFinding)+": "+f.Differences[0].Actual)
		}
		return findings
	}
	clean := func(r *recording, steps []step) { r.act(steps[0], cleanRuns) }

	It("shows nothing if it differs only where the clean runs do", func() {
		for step := range 4 {
			Expect(found(lifeStory, step, step, clean)).To(BeEmpty())
		}
	})

	It("shows a second child, though its name is random", func() {
		Expect(found(lifeStory, 0, 0, func(r *recording, steps []step) {
			clean(r, steps)
			r.change("create", "Secret", "secret-again", map[string]any{})
		})).To(ConsistOf("Secret is leaked after a create or update of greeting: there are 2: default/secret-3, default/secret-again"))
	})

	It("shows an update that was dropped", func() {
		Expect(found(updateStory, 1, 1, func(*recording, []step) {})).To(ConsistOf("Deployment is stale after a create or update of greeting: it is v0"))
	})

	It("shows a child that was destroyed and rebuilt", func() {
		Expect(found(updateStory, 1, 1, func(r *recording, steps []step) {
			r.change("delete", "Deployment", "web", nil)
			clean(r, steps)
		})).To(ConsistOf("Deployment is destroyed and made again: it was deleted and made again"))
	})

	It("shows a child that a re-created object lacks, and not the fields that go with it", func() {
		Expect(found(lifeStory, 1, 2, func(r *recording, _ []step) { r.change("", "Deployment", "web", nil) })).To(
			ConsistOf("Deployment is missing after a re-create of greeting: there is none"))
	})

	It("need not leave behind what it never made, if a create and a delete cancel", func() {
		Expect(found(lifeStory, 0, 1, func(*recording, []step) {})).To(BeEmpty())
	})

	It("may have a later value, or more children, where the clean runs do not follow an update", func() {
		Expect(found(updateStory, 0, 1, func(r *recording, steps []step) {
			clean(r, steps)
			r.change("update", "Deployment", "web", map[string]any{"image": "v1", "first": "v1"})
			r.change("create", "Claim", "more-data", map[string]any{})
		})).To(BeEmpty())
	})
})

var _ = It("A status that differs is no finding if the subject has reached for an application", func() {
	u := state.Unmet{Expectation: history.Expectation{Kind: "Greeting", Check: history.HasField, Field: "status.head", Value: "a"}, Violation: "stale"}
	s, violations := scenario{story: storiesOf(bench.Options{Plan: greeter()})[0]}, []result.Violation{{Kind: "stale", Object: u.Object(), Expected: u.Mismatch()}}
	Expect(s.wrongState(0, violations, []state.Unmet{u}, false).Signs).To(ConsistOf("Greeting status.head"))
	Expect(s.wrongState(0, violations, []state.Unmet{u}, true).Signs).To(BeEmpty())
})

var _ = It("A broken rule is told by its whole text, whatever that holds", func() {
	v := result.Violation{Kind: "stale", Resource: "ConfigMap", Rule: "it greets (in French)", Expected: "it greets (in French) (no such key)"}
	Expect(scenario{story: storiesOf(bench.Options{Plan: greeter()})[0]}.wrongState(0, []result.Violation{v}, nil, false).Signs).To(ConsistOf("ConfigMap: it greets (in French)"))
})

var _ = It("The Pod that is kept after scaling down may be any, but must have what they all had", func() {
	s, r := storiesOf(bench.Options{Plan: greeter()})[1], newRecording()
	scale := func(verb, name string, index int64) {
		change := history.Change{Ref: history.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "default", Name: name}, Deleted: verb == "delete"}
		change.Object = history.Object{"metadata": map[string]any{"name": name, "generateName": "worker-", "resourceVersion": name}, "spec": map[string]any{"index": index, "image": "v0"}}
		r.phase(nil, func() {
			r.apply(history.Event{Request: &history.Request{Verb: verb, Resource: "pods", Namespace: "default", Name: name, Status: 201, Changed: true}})
			r.apply(history.Event{Change: &change})
		})
	}
	scale("create", "worker-b2x7k", 0)
	scale("create", "worker-f6hdx", 1)
	scale("delete", "worker-b2x7k", 0)
	Expect(s.conclude([]*observation{r.observation()})).To(BeTrue())
	Expect(s.expectations(2, 2, -1)).To(And(
		ContainElement(HaveField("Field", "spec.image")), Not(ContainElement(HaveField("Field", "spec.index"))),
		ContainElement(history.Expectation{Kind: "Pod", Check: history.AtMost, Count: 1})))
})

var _ = Describe("The clean runs of an operator that keeps a Secret and annotations", func() {
	var s *story
	BeforeEach(func() {
		s = storiesOf(bench.Options{Plan: greeter()})[1]
		var runs []*observation
		for run := range cleanRuns {
			r := newRecording()
			for step, verb := range []string{"create", "update"} {
				r.phase(nil, func() {
					encode := func(parts ...any) string { return base64.StdEncoding.EncodeToString(fmt.Append(nil, parts...)) }
					r.change(verb, "Secret", "login", map[string]any{"data": map[string]any{"password": encode("generated-", run), "url": encode("follows-", step)}})
					r.change(verb, "Deployment", "db-pgsql", map[string]any{"template": map[string]any{"metadata": map[string]any{"annotations": map[string]any{
						"config": fmt.Sprint("abcdef01234", step), "serves": "db-pgsql",
					}}}})
				})
			}
			runs = append(runs, r.observation())
		}
		Expect(s.conclude(runs)).To(BeTrue())
	})

	It("expect a password to stay, and a secret value or a hash to follow an update", func() {
		Expect(s.expectations(1, 1, -1)).To(ContainElements(
			history.Expectation{Kind: "Secret", Name: "default/login", Field: "data.password", Check: history.Unchanged},
			history.Expectation{Kind: "Secret", Name: "default/login", Field: "data.url", Check: history.Changed},
			history.Expectation{Kind: "Deployment", Name: "default/db-pgsql", Field: "spec.template.metadata.annotations.config", Check: history.Changed},
		))
	})

	It("keep a suffix that they all have", func() {
		Expect(s.expectations(0, 0, -1)).To(ContainElement(history.Expectation{
			Kind: "Deployment", Name: "default/db-pgsql", Field: "spec.template.metadata.annotations.serves", Check: history.HasField, Value: "db-pgsql",
		}))
	})

	It("expect none of that of a subject that may have missed a state", func() {
		Expect(s.expectations(0, 1, 0)).To(HaveEach(HaveField("Field", "")))
	})
})

var _ = It("A condition that only an update brings is not expected of a subject that never saw the first spec", func() {
	s, r := storiesOf(bench.Options{Plan: greeter()})[1], newRecording()
	condition := func(kind, status string) any { return map[string]any{"type": kind, "status": status} }
	for step, conditions := range [][]any{{condition("Ready", "False")}, {condition("Ready", "True"), condition("Updating", "False")}} {
		r.phase(nil, func() {
			r.apply(history.Event{Request: &history.Request{Verb: "update", Resource: "greetings", Subresource: "status", Namespace: "default", Name: "greeting-0", Status: 200, Changed: true}})
			r.apply(history.Event{Change: &history.Change{
				Ref:    history.Ref{APIVersion: "v1", Kind: "Greeting", Namespace: "default", Name: "greeting-0"},
				Object: history.Object{"metadata": map[string]any{"resourceVersion": fmt.Sprint(step)}, "status": map[string]any{"conditions": conditions}},
			}})
		})
	}
	Expect(s.conclude([]*observation{r.observation()})).To(BeTrue())
	ready, updating := ContainElement(HaveField("Field", "status.conditions[Ready].status")), ContainElement(HaveField("Field", "status.conditions[Updating].status"))
	Expect(s.expectations(1, 1, -1)).To(And(ready, updating))
	Expect(s.expectations(0, 1, 0)).To(And(ready, Not(updating)))
})

var _ = It("A story ends before the step at which a clean run breaks a rule", func() {
	s, r := storiesOf(bench.Options{Plan: greeter()})[1], newRecording()
	for _, step := range s.steps[:2] {
		r.phase(nil, func() { r.act(step, 0) })
	}
	r.trial.Phases[1].Violations = []result.Violation{{Kind: "stale", Object: "ConfigMap of default/greeting-0", Expected: "it greets"}}
	Expect(s.conclude([]*observation{r.observation()})).To(BeTrue())
	Expect(s.clean).To(HaveLen(1))
	Expect(s.limit).To(Equal("with no fault, at update-greeting, ConfigMap of default/greeting-0 is stale (expected: it greets)"))
})

var _ = Describe("Merging shards", func() {
	shard := func(index int, identity string, signs ...string) string {
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(filepath.Join(dir, "findings", "1"), os.DirFS("../../examples/greeter/.reconbench"))).To(Succeed())
		Expect(result.HuntManifest.Write(dir, &result.Hunt{
			Identity: identity, Shard: result.Shard{Index: index, Count: 3}, Finished: true, Points: map[result.FaultKind]int{result.FaultCrash: 2},
			Findings: []result.HuntFinding{{Kind: "missing", Signs: signs, Workload: "findings/1/workload.yaml", Plans: 2}},
		})).To(Succeed())
		return dir
	}

	It("gives each finding once, with its workload", func() {
		out := GinkgoT().TempDir()
		h := must(Merge([]string{shard(1, "a", "Service", "Deployment"), shard(2, "a", "Deployment"), shard(3, "a", "Secret")}, out))
		Expect(h).To(And(HaveField("Finished", true), HaveField("Points", HaveKeyWithValue(result.FaultCrash, 6))))
		Expect(h.Findings).To(HaveExactElements(HaveField("Plans", 4), HaveField("Workload", "findings/2/workload.yaml")))
		Expect(filepath.Join(out, h.Findings[1].Workload)).To(BeARegularFile())
	})

	It("is unfinished if one is missing", func() {
		Expect(Merge([]string{shard(1, "a", "Service")}, GinkgoT().TempDir())).To(HaveField("Finished", false))
	})

	It("refuses a repeat, and a shard of another program", func() {
		for _, second := range []string{shard(1, "a"), shard(2, "b")} {
			Expect(Merge([]string{shard(1, "a"), second}, GinkgoT().TempDir())).Error().To(MatchError(bench.ErrMismatch))
		}
	})
})

var _ = It("A timeline puts each fault before what it causes, and a repeated request once", func() {
	lines := timeline([]event{
		{at: 0, by: bySubject, what: "delete pods web", deleted: "web"}, {at: 1, by: byCluster, what: "Pod web is gone", deleted: "web"},
		{at: time.Second, by: byFault, what: "hold watches"}, {at: 2 * time.Second, by: bySubject, what: expired}, {at: 3 * time.Second, by: bySubject, what: expired},
		{at: 4 * time.Second, by: byFault, what: "expire watches"},
	}, []string{"hold watches"})
	Expect(lines).To(HaveExactElements(
		result.HuntEvent{At: -1, By: bySubject, What: "delete pods web", Count: 1}, result.HuntEvent{By: byFault, What: "hold watches", Count: 1},
		result.HuntEvent{At: 1, By: byFault, What: "expire watches", Count: 1}, result.HuntEvent{At: 1, By: bySubject, What: expired, Count: 2},
	))
})
