package explore

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

// restarted is a trial in which one Shop is created in the first ten seconds, and taken over in the next ten.
func restarted(log, invalid string) *observation {
	GinkgoHelper()
	var file bytes.Buffer
	writer, record := history.NewWriter(&file, history.NewSecrets([]byte("key"))), result.Trial{Started: time.Unix(0, 0), Invalid: invalid}
	object := history.Object{"apiVersion": "v1", "kind": "Shop", "metadata": map[string]any{"name": "shop-0", "namespace": "default", "resourceVersion": "1"}}
	for _, e := range []history.Event{
		{Header: &history.Header{
			Sets:    []history.Set{{Name: "shop", APIVersion: "v1", Kind: "Shop", Namespaced: true, Learned: true}},
			Objects: []history.Planned{{Set: "shop", Namespace: "default", Name: "shop-0"}},
		}},
		{Phase: "create"}, history.ChangeOf(object.Unstructured(), false), {Checkpoint: &history.Checkpoint{}},
		{Phase: "takeover"}, {Start: &history.Start{Process: 2}}, {Checkpoint: &history.Checkpoint{}},
	} {
		Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
	}
	Expect(writer.Close()).To(Succeed())
	record.Phases = []result.Phase{{Name: "create", End: 10}, {Name: "takeover", Start: 10, End: 20}}
	run := result.Run{Sides: []result.Side{{}}, Workload: result.Workload{Phases: []string{"create", "takeover"}}}
	o, err := read(record, file.Bytes(), []byte(log), run)
	Expect(err).NotTo(HaveOccurred())
	return o
}

// ends has a reconcile end so at a second, and retries has several fail with an error.
func ends(second int, outcome string) string {
	return fmt.Sprintf("reconbench reconcile %d %s shop shop-0\n", second*int(time.Second), outcome)
}

func retries(second int, text string) string {
	return failing("shop-0", text) + strings.Repeat(ends(second, "retry"), leastErrors)
}

var _ = DescribeTable("What fails after a takeover", func(logs [takeovers]string, want ...string) {
	var trials [takeovers]*observation
	for i, log := range logs {
		if log == "dies" {
			trials[i] = restarted("", "the subject died")
		} else {
			trials[i] = restarted(ends(1, "0s")+log, "")
		}
	}
	var found []string
	for i, groups := range judgeTakeovers(trials) {
		found = append(found, lists.Map(groups, func(same []learn.Sign) string { return fmt.Sprint(stageOf[i], ": ", same[0].Value) })...)
	}
	Expect(found).To(ConsistOf(want))
},
	Entry("an error that lasts", [takeovers]string{upgrade: retries(12, "immutable")}, "upgrade: immutable"),
	Entry("one that lasts and looks like a race", [takeovers]string{upgrade: retries(12, "it already exists")}, "upgrade: it already exists"),
	Entry("one that passes", [takeovers]string{upgrade: retries(12, "not ready") + ends(15, "0s")}),
	Entry("one that lasts, where the base has one that passes",
		[takeovers]string{baseRestart: retries(2, "not ready") + ends(5, "0s"), upgrade: retries(12, "immutable")}, "upgrade: immutable"),
	Entry("one that any restart brings", [takeovers]string{baseRestart: retries(12, "lost"), upgrade: retries(12, "lost")}),
	Entry("one of a process that is being stopped", [takeovers]string{rollback: retries(11, "context canceled")}),
	Entry("one that the head's own restart brings", [takeovers]string{headRestart: retries(12, "lost"), upgrade: retries(12, "lost")}, "restart: lost"),
	Entry("one that the head has before it restarts", [takeovers]string{headRestart: retries(2, "lost") + retries(12, "lost")}),
	Entry("a head that dies whenever it finds objects", [takeovers]string{headRestart: "dies", upgrade: "dies", rollback: "dies"}, "restart: the subject died"),
)

var _ = It("An upgrade counts objects of one name in two namespaces apart", func() {
	// recorded has a Deployment for each Shop, which gets an image as it is taken over.
	recorded := func(image string) *observation {
		var file bytes.Buffer
		writer, header := history.NewWriter(&file, history.NewSecrets([]byte("key"))), &history.Header{
			Sets:    []history.Set{{Name: "shop", APIVersion: "v1", Kind: "Shop", Namespaced: true, Learned: true}},
			Objects: []history.Planned{{Set: "shop", Namespace: "east", Name: "shop"}, {Set: "shop", Namespace: "west", Name: "shop"}},
		}
		store := func(kind, image string) (events []history.Event) {
			for _, o := range header.Objects {
				metadata := map[string]any{"name": o.Name, "namespace": o.Namespace, "resourceVersion": image}
				object := history.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": map[string]any{"template": map[string]any{"image": image}}}
				write := &history.Request{Resource: "deployments", Namespace: o.Namespace, Name: o.Name, Status: http.StatusCreated, Changed: kind == "Deployment"}
				events = append(events, history.ChangeOf(object.Unstructured(), false), history.Event{Request: write})
			}
			return events
		}
		for _, e := range slices.Concat(
			[]history.Event{{Header: header}, {Phase: "create"}}, store("Shop", "old"), store("Deployment", "old"),
			[]history.Event{{Checkpoint: &history.Checkpoint{}}, {Phase: "takeover"}, {Start: &history.Start{Process: 2}}}, store("Deployment", image),
			[]history.Event{{Checkpoint: &history.Checkpoint{}}},
		) {
			Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
		}
		Expect(writer.Close()).To(Succeed())
		run := result.Run{Sides: []result.Side{{}}, Workload: result.Workload{Phases: []string{"create", "takeover"}}}
		o, err := read(result.Trial{Phases: []result.Phase{{Name: "create"}, {Name: "takeover"}}}, file.Bytes(), nil, run)
		Expect(err).NotTo(HaveOccurred())
		return o
	}
	same, upgraded := recorded("old"), recorded("new")
	Expect(upgraded.existing).To(HaveLen(2))
	Expect(judgeTakeovers([takeovers]*observation{same, same, upgraded, same})[upgrade]).To(ConsistOf(ConsistOf(
		And(HaveField("Object", "Shop east/shop"), HaveField("Effect", result.EffectRestarted)), HaveField("Object", "Shop west/shop"),
	)))
})
