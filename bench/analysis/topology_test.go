package analysis_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

const widgetWiring = `{
 "informers": [
  {"id": "a", "kind": "Widget", "namespace": "one", "owner": "manager"},
  {"id": "b", "kind": "Widget", "namespace": "two", "owner": "manager"},
  {"id": "c", "kind": "Event", "namespace": "one", "selector": "reason=Up", "owner": "standalone"},
  {"id": "d", "kind": "Pod", "owner": "manager", "lazy": true}],
 "controllers": [{"name": "widget", "workers": 3, "queue": "priority", "watches": [
  {"kind": "Widget", "handler": "self", "predicate": "edits"}, {"kind": "Widget", "handler": "peers", "predicate": "deletes"}]}],
 "handlers": [{"informer": "a", "name": "widget"}, {"informer": "b", "name": "widget"},
  {"informer": "a", "name": "widget"}, {"informer": "b", "name": "widget"}, {"informer": "c", "name": "Up"}],
 "queues": [{"name": "ready"}, {"name": "ready"}]}`

// wired is a subject whose trials publish these wirings in turn.
func wired(wirings ...string) operator {
	return operator{edit: func(t *result.Trial, captures map[string][]byte) {
		captures["wiring.json"] = []byte(wirings[max(t.Round-1, 0)%len(wirings)])
	}}
}

var _ = Describe("A topology", func() {
	summaryOf := func(o operator) *result.Summary { return summarize(record(GinkgoT().TempDir(), 1, 3, o)) }
	aboutTheMap := ContainSubstring("topology map")

	It("follows the wiring, with the measured reconciles on it", func() {
		s := summaryOf(wired(widgetWiring))
		Expect(s.Topologies).To(Equal([]result.Topology{{
			Side: "a", Source: result.Registered,
			Informers: []result.Informer{
				{Kind: "Widget", Owner: "manager", Namespaces: []string{"one", "two"}, Handlers: []result.Handler{
					{Name: "self", Predicate: "edits", Controller: "widget"}, {Name: "peers", Predicate: "deletes", Controller: "widget"},
				}},
				{Kind: "Event", Owner: "standalone", Selector: "reason=Up", Namespaces: []string{"one"}, Handlers: []result.Handler{{Name: "Up"}}},
				{Kind: "Pod", Owner: "manager", Namespaces: []string{""}, Lazy: true},
			},
			Controllers: []result.Controller{{Name: "widget", Queue: "priority", Workers: new(3), Reconciles: value(s, "reconciles/widget", "all", 0).Median}},
			Queues:      []result.Queue{{Name: "ready", Count: new(2), Workers: new(0)}},
		}}))
		Expect(*s.Topologies[0].Controllers[0].Reconciles).To(BeNumerically(">=", 124))
		Expect(s.Warnings).NotTo(ContainElement(aboutTheMap))
	})

	It("keeps apart the informers of two processes, and those that keep less of an object", func() {
		t := summaryOf(wired(`{"informers": [
		  {"id": "a", "kind": "Secret", "process": "one"}, {"id": "b", "kind": "Secret", "process": "two"},
		  {"id": "c", "kind": "Secret", "process": "two", "metadataOnly": true, "transform": "strip"}],
		 "controllers": [{"name": "widget", "workers": 1, "process": "two"}]}`)).Topologies[0]
		Expect(t.Informers).To(Equal([]result.Informer{
			{Kind: "Secret", Process: "one", Namespaces: []string{""}}, {Kind: "Secret", Process: "two", Namespaces: []string{""}},
			{Kind: "Secret", Process: "two", Namespaces: []string{""}, MetadataOnly: true, Transform: "strip"},
		}))
		Expect(t.Controllers[0].Process).To(Equal("two"))
	})

	It("holds only what was observed of a subject with no wiring", func() {
		s := summaryOf(operator{edit: func(t *result.Trial, captures map[string][]byte) {
			for i, p := range t.Phases {
				p.API.Watched = []string{"widgets"}
				p.API.Requests = append(p.API.Requests, result.Requests{Verb: "watch", Resource: "secrets", Status: 403, Count: 1})
				for name, handled := range map[string]int{p.Spans[0].First: 2 * i, p.Spans[0].Last: 2*i + 2} {
					captures[name] = fmt.Appendf(captures[name], `controller_runtime_max_concurrent_reconciles{controller="widget"} 4
workqueue_depth{name="widget"} 0
workqueue_work_duration_seconds_count{name="extra"} %d
`, handled)
				}
			}
		}})
		Expect(s.Topologies).To(Equal([]result.Topology{{
			Side: "a", Source: result.Observed,
			Informers: []result.Informer{{Kind: "widgets"}},
			Controllers: []result.Controller{
				{Name: "quiet", Reconciles: new(0.0)},
				{Name: "widget", Queue: result.UnknownQueue, Workers: new(4), Reconciles: value(s, "reconciles/widget", "all", 0).Median},
			},
			Queues: []result.Queue{{Name: "extra", Handled: new(10.0)}},
		}}))
		Expect(s.Warnings).NotTo(ContainElement(aboutTheMap))
	})

	DescribeTable("falls back on what was observed, with one warning", func(wiring, cause string) {
		s := summaryOf(wired(wiring))
		Expect(s.Topologies[0].Source).To(Equal(result.Observed))
		var warnings []string
		Expect(s.Warnings).To(ContainElement(aboutTheMap, &warnings))
		Expect(warnings).To(ConsistOf(And(ContainSubstring("wiring.json"), ContainSubstring(cause))))
	},
		Entry("for an empty file", "", "not JSON"),
		Entry("for half a file", widgetWiring[:200], "not JSON"),
		Entry("for other types", `{"controllers": ["a"]}`, "not JSON"),
		Entry("for another program's page", `{"status": "ok"}`, "no informer"),
		Entry("for null", "null", "no informer"),
		Entry("for negative workers", strings.Replace(widgetWiring, `"workers": 3`, `"workers": -3`, 1), "lacks workers"),
		Entry("for a handler on nothing", strings.Replace(widgetWiring, `"id": "c"`, `"id": "x"`, 1), "does not list"),
	)

	It("takes a sound wiring over a damaged one, and says when trials differ", func() {
		s := summaryOf(wired("{", widgetWiring, strings.Replace(widgetWiring, `"workers": 3`, `"workers": 5`, 1)))
		Expect(s.Topologies[0].Controllers[0].Workers).To(HaveValue(Equal(3)))
		Expect(s.Warnings).To(ContainElements(ContainSubstring("ignores"), ContainSubstring("differs from it")))
	})
})
