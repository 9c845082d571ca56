package analysis_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

var _ = Describe("the caches behind a difference in memory", func() {
	// watching is a subject in a cluster that gets 100 objects of about 4 kB in populate. Ten are labelled as its own.
	watching := func(kind string, retained float64, watches ...history.Request) operator {
		return operator{loaded: retained, edit: func(t *result.Trial, captures map[string][]byte) {
			var file bytes.Buffer
			writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
			write := func(e history.Event) { Expect(writer.Write(e, func(*history.Event) {})).To(Succeed()) }
			header := history.Header{Sets: []history.Set{{Name: "foreign", APIVersion: "v1", Kind: kind, Namespaced: true}}}
			for n := 10; n < 100; n++ {
				header.Objects = append(header.Objects, history.Planned{Set: "foreign", Namespace: "default", Name: fmt.Sprint("o", n)})
			}
			if kind != "Secret" {
				header = history.Header{}
			}
			write(history.Event{Header: &header})
			for _, w := range watches {
				w.Verb, w.Status = "watch", http.StatusOK
				write(history.Event{Request: &w})
			}
			for i, p := range t.Phases {
				p.API.OpenWatches = max(min(2, len(watches)), len(lists.GroupBy(watches, func(w history.Request) string { return w.Resource })))
				for n := 0; n < 100 && i == 1; n++ {
					metadata := map[string]any{"name": fmt.Sprint("o", n), "namespace": "default"}
					if n < 10 {
						metadata["labels"] = map[string]any{"app": "mine"}
					}
					object := history.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": map[string]any{"k": strings.Repeat("x", 4000)}}
					write(history.ChangeOf(object.Unstructured(), false))
				}
				write(history.Event{Checkpoint: &history.Checkpoint{}})
			}
			Expect(writer.Close()).To(Succeed())
			captures[result.HistoryFile] = file.Bytes()
		}}
	}
	cachesAt := func(phase string, before, after operator) []result.Contributor {
		var found []result.Contributor
		for i, c := range value(summarize(record(GinkgoT().TempDir(), 1, 2, before, after)), "heap/live", phase, 1).Cause.Contributors {
			if c.By == "cache" {
				Expect(found).To(HaveLen(i), "caches come first")
				found = append(found, c)
			}
		}
		return found
	}
	holds := func(kind string, objects int, size float64) OmegaMatcher {
		return ConsistOf(And(HaveField("Name", kind), HaveField("Objects", objects), HaveField("Change", BeNumerically("~", size, 2e4))))
	}
	all, own := history.Request{Resource: "configmaps"}, history.Request{Resource: "configmaps", LabelSelector: "app=mine"}

	It("have the line that started them", func() {
		const informers = "sigs.k8s.io/controller-runtime/pkg/cache/internal.(*Informers)."
		lazy := watching("ConfigMap", 1e6, all)
		edit := lazy.edit
		lazy.edit = func(t *result.Trial, captures map[string][]byte) {
			edit(t, captures)
			captures[result.SendersFile] = must(senders.Record{
				Holds: []senders.Hold{{Kind: senders.Kind{Verb: "watch", Resource: "configmaps"}, First: true, Weight: 1, Waiting: []int{0, 1}}},
				Stacks: [][]*profiles.Frame{
					{{Function: "net/http.send"}, {Function: "k8s.io/client-go/rest.(*Request).Watch"}, {Function: informers + "makeListWatcher"}, {Function: "k8s.io/client-go/tools/cache.(*Reflector).watch"}},
					{{Function: informers + "Get"}, {Function: plantedFunc, File: module + "/planted/run.go", Line: 12}},
				},
			}.Encode())
		}
		Expect(cachesAt("populate", watching("ConfigMap", 0), lazy)).To(ConsistOf(HaveField("Line", "planted/run.go:12")))
		Expect(cachesAt("populate", lazy, watching("ConfigMap", 0))).To(ConsistOf(HaveField("Line", "planted/run.go:12")))
	})

	DescribeTable("are named with their objects and bytes",
		func(objects int, size float64, watches ...history.Request) {
			Expect(cachesAt("populate", watching("ConfigMap", 1e6, all), watching("ConfigMap", 0, watches...))).To(holds("ConfigMap", objects, size))
		},
		Entry("for a label", -90, -3.7e5, own),
		Entry("for a field", -99, -4.1e5, history.Request{Resource: "configmaps", FieldSelector: "metadata.name=o1"}),
		Entry("for another namespace", -100, -4.1e5, history.Request{Resource: "configmaps", Namespace: "other"}),
		Entry("for metadata only", 0, -4e5, history.Request{Resource: "configmaps", MetadataOnly: true}),
		Entry("for no watch", -100, -4.1e5),
		Entry("for two informers", -80, -3.3e5, own, own),
		Entry("for one informer among others that watched again", -90, -3.7e5, own, own, history.Request{Resource: "pods"}, history.Request{Resource: "nodes"}),
		Entry("for two informers that watched again", -80, -3.3e5, own, own, own, own),
	)

	It("take the size of Secrets from the tap", func() {
		secrets := watching("Secret", 1e6, history.Request{Resource: "secrets"})
		tapped := operator{loaded: 1e6, edit: func(t *result.Trial, captures map[string][]byte) {
			secrets.edit(t, captures)
			t.Phases[1].API.Requests = append(t.Phases[1].API.Requests, result.Requests{Verb: "watch", Resource: "secrets", BytesReceived: 5e5})
		}}
		Expect(cachesAt("churn", watching("Secret", 0), tapped)).To(holds("Secret", 100, 5e5))
		Expect(summarize(record(GinkgoT().TempDir(), 1, 1, tapped)).Opening[0]).To(Equal(
			"a: It watches all secrets in all namespaces, and so gets 90 foreign objects of 450 kB in all."))
	})

	DescribeTable("are not blamed",
		func(phase string, before, after operator) { Expect(cachesAt(phase, before, after)).To(BeEmpty()) },
		Entry("if they hold the same", "populate", watching("ConfigMap", 0, all), watching("ConfigMap", 1e6, all)),
		Entry("before they hold anything", "idle", watching("ConfigMap", 0, own), operator{retained: 1e6, edit: watching("ConfigMap", 0, all).edit}),
		Entry("for what arose before that", "populate", watching("ConfigMap", 0, own), operator{retained: 1e6, edit: watching("ConfigMap", 0, all).edit}),
		Entry("if they went the other way", "populate", watching("ConfigMap", 0, all), watching("ConfigMap", 1e6, own)),
		Entry("if they are far too small", "populate", watching("ConfigMap", 0, own), watching("ConfigMap", 5e7, all)),
		Entry("if the history conceals a selector's value", "populate",
			watching("ConfigMap", 1e6, all), watching("ConfigMap", 0, history.Request{Resource: "configmaps", LabelSelector: "app=[secret 5f0c1e7a9b3d2c41]"})),
		Entry("if a side's history lacks the kind", "populate", watching("Pod", 0, all), watching("ConfigMap", 1e6, all)),
	)
})
