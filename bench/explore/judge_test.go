package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

func TestExplore(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "explore")
}

// shop is a made-up operator that copies a Shop's banner into a ConfigMap. Its zero value is sound.
type shop struct {
	keepsBanner, rejects, busy, vanishes bool
	// rewrites is how often it writes the ConfigMap in vain, and token is a value that is not the spec's.
	rewrites       int
	token, refusal string
	log            string
}

// trial has case1 created with a banner, which is then unset, beside two plain Shops.
func (s shop) trial() *observation {
	var file bytes.Buffer
	writer, version := history.NewWriter(&file, history.NewSecrets([]byte("key"))), 0
	add := func(events ...history.Event) {
		for _, e := range events {
			version++
			e.At = time.Duration(version) * time.Second
			Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
		}
	}
	store := func(kind string, object int, content history.Object) {
		content["apiVersion"], content["kind"] = "v1", kind
		content["metadata"] = map[string]any{"name": fmt.Sprint("case", object+1), "namespace": "default", "resourceVersion": fmt.Sprint(version)}
		add(history.ChangeOf(content.Unstructured(), false))
	}
	reconcile := func(object int, verb string, banner any) {
		add(history.Event{Operation: &history.Operation{Object: object, Verb: verb}})
		if s.refusal != "" && object == 0 {
			add(history.Event{Sent: &history.Sent{Object: object, Refused: s.refusal}})
			return
		}
		ready, spec := "True", map[string]any{}
		if banner != nil {
			spec["banner"] = banner
		} else if verb == "update" && s.keepsBanner {
			banner, ready = "sale", map[bool]string{false: "True", true: "False"}[s.rejects]
		}
		store("Shop", object, history.Object{"spec": spec, "status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": ready}}}})
		add(history.Event{Request: &history.Request{Verb: verb, Resource: "configmaps", Namespace: "default", Name: fmt.Sprint("case", object+1), Status: http.StatusCreated, Changed: true}})
		for i := s.rewrites * (1 - min(1, object)); i >= 0; i-- {
			data := map[string]any{"token": cmp.Or(s.token, "same") + strings.Repeat("!", i%2)}
			if banner != nil {
				data["banner"] = banner
			}
			store("ConfigMap", object, history.Object{"data": data})
		}
	}
	header := &history.Header{Sets: []history.Set{{Name: "shop", APIVersion: "v1", Kind: "Shop", Namespaced: true, Learned: true}}}
	for i := range 3 {
		header.Objects = append(header.Objects, history.Planned{Set: "shop", Namespace: "default", Name: fmt.Sprint("case", i+1)})
	}
	header.Objects = append(header.Objects, history.Planned{Set: "shop", Namespace: "default", Name: "case02"})
	add(history.Event{Header: header}, history.Event{Phase: "create"})
	for i, banner := range []any{"sale", nil, nil} {
		reconcile(i, "create", banner)
	}
	add(history.Event{Checkpoint: &history.Checkpoint{}}, history.Event{Phase: "unset"})
	reconcile(0, "update", nil)
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	Expect(writer.Close()).To(Succeed())
	record := result.Trial{Started: time.Unix(0, 0), Phases: []result.Phase{{Name: "create", End: 10}, {Name: "unset", End: 40}}}
	if s.vanishes {
		record.Phases[1].Violations = []result.Violation{{Kind: "missing", Object: "Shop default/case1", Resource: "Shop"}}
	}
	if s.busy {
		record.Phases[1].Outstanding = []string{"a worker is active"}
	}
	o, err := read(record, file.Bytes(), []byte(s.log), result.Run{Sides: []result.Side{{}}})
	Expect(err).NotTo(HaveOccurred())
	return o
}

func failing(name, text string) string {
	return strings.Repeat(`{"msg":"Reconciler error","name":"`+name+`","error":"`+text+`"}`+"\n", leastErrors)
}

// asking is a log of reconciles in the first step, and of the delay that each asks for.
func asking(delays ...string) (log string) {
	for _, delay := range delays {
		log += "reconbench reconcile 1000 " + delay + " shop case1\n"
	}
	return log
}

const panicking = `{"msg":"Observed a panic","name":"case1","panic":"closed","stacktrace":"goroutine 1:\nmain.page()\n\t/src/main.go:7 +0x1"}`

var _ = DescribeTable("What a case shows", func(want []string, sides ...[]shop) {
	var trials [][]*observation
	for _, side := range sides {
		trials = append(trials, nil)
		for _, s := range side {
			trials[len(trials)-1] = append(trials[len(trials)-1], s.trial())
		}
	}
	var shown []string
	for _, sign := range judge(trials)["case1"] {
		shown = append(shown, strings.TrimSpace(fmt.Sprintf("%s %s: %s → %s", sign.Kind, sign.Name, sign.Reference, sign.Value)))
	}
	Expect(shown).To(ConsistOf(want))
},
	Entry("of a sound side alone", nil, []shop{{}}),
	Entry("of one that keeps what was unset", []string{"stale ConfigMap data.banner: absent → sale"}, []shop{{keepsBanner: true}}),
	Entry("unless its status says that it rejects the change", nil, []shop{{keepsBanner: true, rejects: true}}),
	Entry("or its log does", nil, []shop{{keepsBanner: true, log: failing("case1", "it cannot be unset")}}),
	Entry("or it cannot reach its application", nil, []shop{{keepsBanner: true, log: failing("case1", "dial tcp 10.0.0.1:80")}}),
	Entry("or only one trial of two has that", nil, []shop{{keepsBanner: true}, {}}),
	Entry("of one that deletes an object when it is done", nil, []shop{{vanishes: true}}),
	Entry("of one that panics", []string{"panic panic at main.go:7:  → closed"}, []shop{{log: panicking}}),
	Entry("of one that loops", []string{"loop loop in ConfigMap:  → ConfigMap data.token"}, []shop{{rewrites: 14}}),
	Entry("of one that writes a few times", nil, []shop{{rewrites: 4}}),

	Entry("of two sound sides", nil, []shop{{}}, []shop{{}}),
	Entry("of a head that keeps what was unset", []string{"stale ConfigMap data.banner: absent → sale"}, []shop{{}}, []shop{{keepsBanner: true}}),
	Entry("of two sides that both do", nil, []shop{{keepsBanner: true}}, []shop{{keepsBanner: true}}),
	Entry("of a head with another value", []string{"ConfigMap data.token: same → other"}, []shop{{}, {}}, []shop{{token: "other"}, {token: "other"}}),
	Entry("unless the base's trials disagree on it", nil, []shop{{token: "a"}, {token: "b"}}, []shop{{token: "c"}, {token: "d"}}),
	Entry("of a head that fails, and not what follows from that", []string{"error errors:  → no <name>"}, []shop{{}}, []shop{{keepsBanner: true, log: failing("case1", "no case1")}}),
	Entry("of two that both fail, at different points", nil, []shop{{log: failing("case1", "no")}}, []shop{{keepsBanner: true, log: failing("case1", "no")}}),
	Entry("of one that fails, though the base cannot reach its application", []string{"error errors:  → no"}, []shop{{log: failing("case1", "dial tcp")}}, []shop{{log: failing("case1", "no")}}),
	Entry("of one that polls more often", []string{"requeue requeue delay: 1h0m0s → 2m0s"}, []shop{{log: asking("1s", "1h")}}, []shop{{log: asking("2m")}}),
	Entry("of one whose reconcile hangs", []string{"error hang:  → the reconcile does not return"}, []shop{{}}, []shop{{busy: true, log: "reconbench reconcile 11000000000 running shop case1"}}),
	Entry("of one whose reconcile has only just begun", nil, []shop{{}}, []shop{{busy: true, log: "reconbench reconcile 39000000000 running shop case1"}}),
	Entry("of one that begins to poll", []string{"requeue delay: none → 30s"}, []shop{{log: asking("0s")}}, []shop{{log: asking("30s")}}),
	Entry("of one that only waited on the way", nil, []shop{{log: asking("0s")}}, []shop{{log: asking("5s", "0s")}}),
	Entry("of one whose delay has jitter", nil, []shop{{log: asking("66m")}}, []shop{{log: asking("54m")}}),
	Entry("of one that fails as a plain copy does", nil, []shop{{}}, []shop{{log: failing("case1", "no case1") + failing("case02", "no case02")}}),
	Entry("of one that fails on another case", nil, []shop{{}}, []shop{{log: failing("case12", "no")}}),
	Entry("of one that only loses races", nil, []shop{{}}, []shop{{log: failing("case1", "the object has been modified")}}),
	Entry("of one that no longer panics", []string{"panic at main.go:7: closed → none"}, []shop{{log: panicking}}, []shop{{}}),
	Entry("of one that refuses the input", []string{"Shop admission: accepted → denied"}, []shop{{}}, []shop{{refusal: "denied"}}),
	Entry("of a sound one with a new field", nil, []shop{{refusal: `unknown field "spec.banner"`}}, []shop{{}}),
	Entry("of a faulty one with a new field", []string{"stale ConfigMap data.banner: absent → sale"}, []shop{{refusal: `unknown field "spec.banner"`}}, []shop{{keepsBanner: true}}),
)

var _ = It("A candidate with only an event is confirmed with that event, at whatever step it showed", func() {
	for _, step := range []result.CaseStep{"", result.StepCreate, result.StepEvent} {
		c := candidate{of: cases.Case{Event: result.EventScale}}
		c.Step = step
		Expect(c.variants()).To(HaveExactElements(c.of))
	}
})
