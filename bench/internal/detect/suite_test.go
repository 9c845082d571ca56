package detect_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

func TestDetect(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "detect")
}

// recording is a made-up trial with the phases idle, work and drain. Work begins at 1 s.
type recording struct {
	header history.Header
	events []history.Event
	record result.Trial
	// metrics is the last scrape of work and of drain.
	metrics string
}

func newRecording() *recording {
	r := &recording{events: []history.Event{
		{Start: &history.Start{Process: 1}}, {At: time.Second, Phase: "work"}, {At: time.Second, Operation: &history.Operation{Verb: "create"}},
	}}
	for _, name := range []string{"idle", "work", "drain"} {
		r.record.Phases = append(r.record.Phases, result.Phase{Name: name, End: 1, API: &result.APICost{}, Spans: []result.Span{{First: name + ".first", Last: name + ".last"}}})
	}
	return r
}

// request adds one that reaches the tap at a time, and takes 2 ms.
func (r *recording) request(at time.Duration, q history.Request) {
	q.Status, q.Took = cmp.Or(q.Status, http.StatusOK), 2*time.Millisecond
	r.events = append(r.events, history.Event{At: at + q.Took, Request: &q})
}

// counted adds to the tap's counts for work.
func (r *recording) counted(requests ...result.Requests) {
	r.record.Phases[1].API.Requests = append(r.record.Phases[1].API.Requests, requests...)
}

// drive creates or deletes the first few objects of a name.
func (r *recording) drive(phase, verb, name string, count int) {
	for i := range count {
		r.record.Operations = append(r.record.Operations, result.Operation{Phase: phase, Verb: verb, Object: fmt.Sprintf("default/%s-%d", name, i), Outcome: result.NoEffect})
	}
}

// foreign adds a set of objects of about 4 kB, of which the workload expects nothing.
func (r *recording) foreign(apiVersion, kind string, count int) {
	r.header.Sets = append(r.header.Sets, history.Set{Name: kind, APIVersion: apiVersion, Kind: kind, Namespaced: true})
	r.drive("work", "create", "foreign", count)
	for i := range count {
		name := fmt.Sprint("foreign-", i)
		r.header.Objects = append(r.header.Objects, history.Planned{Set: kind, Namespace: "default", Name: name})
		metadata := map[string]any{"name": name, "namespace": "default", "annotations": map[string]any{"pad": strings.Repeat("x", 4000)}}
		e := history.ChangeOf(history.Object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata}.Unstructured(), false)
		e.At = 2 * time.Second
		r.events = append(r.events, e)
	}
}

func (r *recording) trial() detect.Trial {
	GinkgoHelper()
	var file bytes.Buffer
	writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
	slices.SortStableFunc(r.events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) })
	for _, e := range append([]history.Event{{Header: &r.header}}, r.events...) {
		Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
	}
	Expect(writer.Close()).To(Succeed())
	traffic := &detect.Traffic{}
	for e, err := range history.Read(&file) {
		Expect(err).NotTo(HaveOccurred())
		traffic.Apply(e)
	}
	traffic.End()

	folder, err := result.Create(GinkgoT().TempDir(), result.Run{Sides: []result.Side{{Name: "a"}}})
	Expect(err).NotTo(HaveOccurred())
	r.record.Side, r.record.Round, r.record.Position, r.record.Attempt = "a", 1, 1, 1
	r.record.Phases[1].MemStats = "memstats"
	page := []byte(r.metrics + "\n")
	Expect(folder.AddTrial(r.record, map[string][]byte{
		"idle.first": nil, "idle.last": nil, "work.first": nil, "work.last": page, "drain.first": page, "drain.last": page,
		"memstats": []byte("# runtime.MemStats\n# HeapAlloc = 5000000\n"),
	})).To(Succeed())
	measured, err := measure.Trials(folder, folder.Valid("a"))
	Expect(err).NotTo(HaveOccurred())
	return detect.Trial{Trial: measured[0], Traffic: traffic}
}

// findings returns those of a kind that reach their threshold.
func (r *recording) findings(kind result.FindingKind) []result.SideFinding {
	GinkgoHelper()
	var findings []result.SideFinding
	for _, f := range detect.Findings(r.trial()) {
		if f.Kind == kind && !f.Weak {
			findings = append(findings, f.SideFinding)
		}
	}
	return findings
}
