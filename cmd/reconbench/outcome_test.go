package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/bisect"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/bench/sweep"
	"github.com/reconbench/reconbench/docs/schemas"
	"github.com/reconbench/reconbench/internal/history"
)

// madeUp is an operator that keeps a ConfigMap for a Widget. No written rule checks it.
type madeUp struct {
	name, log string
	// leaks leaves the ConfigMap behind, and gets is how many GETs a phase makes.
	leaks bool
	gets  int64
	// forbidden has its list of Secrets refused.
	forbidden bool
}

func (m madeUp) history() []byte {
	var file bytes.Buffer
	writer, version := history.NewWriter(&file, history.NewSecrets([]byte("key"))), 0
	add := func(events ...history.Event) {
		for _, e := range events {
			version++
			e.At = time.Duration(version) * time.Second
			Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
		}
	}
	change := func(kind string, deleted bool) history.Event {
		metadata := map[string]any{"name": "widget-0", "namespace": "default", "uid": kind, "resourceVersion": fmt.Sprint(version)}
		return history.ChangeOf(history.Object{"apiVersion": "v1", "kind": kind, "metadata": metadata}.Unstructured(), deleted)
	}
	add(history.Event{Header: &history.Header{
		Sets:    []history.Set{{Name: "widget", APIVersion: "v1", Kind: "Widget", Namespaced: true, Learned: true}},
		Objects: []history.Planned{{Set: "widget", Namespace: "default", Name: "widget-0"}},
	}})
	if m.forbidden {
		add(history.Event{Request: &history.Request{Verb: "list", Resource: "secrets", Status: http.StatusForbidden, Forbidden: "list"}})
	}
	add(history.Event{Phase: "populate"}, history.Event{Operation: &history.Operation{Verb: "create"}}, change("Widget", false),
		history.Event{Request: &history.Request{Verb: "create", Resource: "configmaps", Namespace: "default", Name: "widget-0", Status: http.StatusCreated, Changed: true}},
		change("ConfigMap", false), history.Event{Checkpoint: &history.Checkpoint{}})
	add(history.Event{Phase: "drain"}, history.Event{Operation: &history.Operation{Verb: "delete"}}, change("Widget", true))
	if !m.leaks {
		add(change("ConfigMap", true))
	}
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	Expect(writer.Close()).To(Succeed())
	return file.Bytes()
}

// recordMadeUp writes six rounds, and returns their summary.
func recordMadeUp(dir string, run result.Run, sides ...madeUp) *result.Summary {
	GinkgoHelper()
	run.Trials, run.Workload.Phases, run.Workload.Unchecked, run.Workload.Learned = 6, []string{"populate", "drain"}, true, true
	for _, side := range sides {
		run.Sides = append(run.Sides, result.Side{Name: side.name})
	}
	folder, err := result.Create(dir, run)
	Expect(err).NotTo(HaveOccurred())
	for round := 1; round <= run.Trials; round++ {
		for i, side := range sides {
			api := &result.APICost{Requests: []result.Requests{{Verb: "get", Resource: "pods", Status: http.StatusOK, Count: side.gets}}}
			t := result.Trial{Side: side.name, Round: round, Position: i + 1, Attempt: 1, Phases: []result.Phase{{Name: "populate", End: 1, API: api}, {Name: "drain", End: 2, API: api}}}
			Expect(folder.AddTrial(t, map[string][]byte{result.HistoryFile: side.history(), result.LogFile: []byte(side.log)})).To(Succeed())
		}
	}
	folder, err = result.Open(dir)
	Expect(err).NotTo(HaveOccurred())
	Expect(folder.SetAside).To(BeEmpty())
	summary, err := analysis.Summarize(folder)
	Expect(err).NotTo(HaveOccurred())
	return summary
}

// answers are what each command makes of one side that is cheaper than a sound reference.
type answers struct {
	compare, failOn, check int
	evidence               result.Finding
	sweep                  bool
	bisect                 result.TargetKind
	// init exits 0 if the operator starts, and warns of a panic.
	init      int
	initWarns bool
}

// initOn runs init in a project that has all its files, with a record in place of the trial. It returns the log.
func initOn(record string) (string, error) {
	GinkgoT().Chdir(newOperator().dir)
	var log strings.Builder
	err := scaffold.Init(context.Background(), scaffold.Options{Tried: true}, scaffold.Host{
		Out: GinkgoWriter, Log: &log, Schemas: schemas.Files(),
		Run: func(bench.Options) (*result.Folder, error) { return result.Open(record) },
	})
	return log.String(), err
}

var _ = DescribeTable("Every command gives the same answer for a record", func(side madeUp, want answers) {
	side.name, side.gets = "new", 50
	reference, scratch := madeUp{name: "old", gets: 100}, GinkgoT().TempDir()
	code := func(err error) int {
		if err == nil {
			return 0
		}
		return exitCode(err)
	}
	var got answers

	gated := result.Run{Gate: &result.Gate{Budgets: []result.Budget{{Metric: "api/requests"}}}}
	compared := recordMadeUp(filepath.Join(scratch, "compare"), gated, reference, side)
	got.compare, got.bisect = code(runOutcome(gated, compared)), bisect.Differences(compared)[0].Kind

	strict := result.Run{Workload: result.Workload{FailOn: []result.Failure{result.FailViolation, result.FailPanic}}}
	got.failOn = code(runOutcome(strict, recordMadeUp(filepath.Join(scratch, "run"), strict, side)))
	got.check = code(checkOutcome(recordMadeUp(filepath.Join(scratch, "check"), result.Run{}, side)))

	log, err := initOn(filepath.Join(scratch, "check"))
	got.init, got.initWarns = code(err), strings.Contains(log, "boom")

	claims, err := evidence.Parse("claims.yaml", []byte(`{title: Cheaper, runs: {main: {sides: [old, new], trials: 6}},
  claims: [{id: 1, published: It is cheaper, measured: x, check: "main.pair('old', 'new').verdict('api/requests', 'all') == 'better'"}]}`))
	Expect(err).NotTo(HaveOccurred())
	pack := filepath.Join(scratch, "pack")
	Expect(evidence.Start(pack, claims, false, nil)).To(Succeed())
	recordMadeUp(evidence.RunDir(pack, "main"), result.Run{}, reference, side)
	judged, err := evidence.Judge(pack)
	Expect(err).NotTo(HaveOccurred())
	got.evidence = judged.Claims[0].Verdict

	dir := filepath.Join(scratch, "sweep")
	err = result.SweepManifest.Write(dir, &result.SweepPlan{Key: "objects", Values: []string{"1", "2"}, Sides: []string{"new"}, PlanHashes: []string{"", ""}})
	Expect(err).NotTo(HaveOccurred())
	point := recordMadeUp(filepath.Join(dir, result.PointDir(0)), result.Run{}, side)
	points, err := result.OpenSweep(dir)
	Expect(err).NotTo(HaveOccurred())
	swept, err := sweep.Summarize(points, []*result.Summary{point})
	Expect(err).NotTo(HaveOccurred())
	named, _ := ContainElement(MatchRegexp("panic: boom|never started")).Match(swept.Warnings)
	got.sweep = swept.Points[0].Violations[0] > 0 || named

	Expect(got).To(Equal(want))
},
	Entry("that is sound", madeUp{}, answers{0, 0, 0, result.Confirmed, false, result.TargetMetric, 0, false}),
	Entry("with a violation that no rule names", madeUp{leaks: true}, answers{exitGate, exitGate, exitGate, result.Refuted, true, result.TargetViolation, 0, false}),
	Entry("with a panic", madeUp{log: "Observed a panic: boom"}, answers{exitGate, exitGate, exitGate, result.Refuted, true, result.TargetCrash, 0, true}),
	Entry("whose controller never starts", madeUp{log: `it should be installed before calling Start: no matches for kind "Issuer" in version "example.test/v1"`},
		answers{exitFailed, exitFailed, exitFailed, result.Refuted, true, result.TargetFinding, exitFailed, false}),
	// The gate fails first, for a refusal that the reference does not get.
	Entry("whose roles keep its cache from syncing", madeUp{forbidden: true, log: "failed to list *v1.Secret: secrets is forbidden"},
		answers{exitGate, exitFailed, exitFailed, result.Refuted, true, result.TargetFinding, exitFailed, false}),
)

var _ = It("init judges the phases that a trial finished, if the operator died in a later one", func() {
	dir := filepath.Join(GinkgoT().TempDir(), "record")
	folder, err := result.Create(dir, result.Run{Trials: 1, Sides: []result.Side{{Name: "new"}}, Workload: result.Workload{Phases: []string{"populate", "drain", "restart"}}})
	Expect(err).NotTo(HaveOccurred())
	died := result.Trial{Side: "new", Round: 1, Position: 1, Attempt: 1, SetUp: 1, Invalid: "the subject exited", Phases: []result.Phase{{Name: "populate", End: 1}}}
	Expect(folder.AddTrial(died, map[string][]byte{result.HistoryFile: madeUp{}.history(), result.LogFile: nil})).To(Succeed())
	Expect(initOn(dir)).To(And(ContainSubstring("served no metrics"), ContainSubstring("served no profiles")))
})

var _ = DescribeTable("A hunt that finds nothing", func(unrunnable int, want OmegaMatcher) {
	h := &result.Hunt{Finished: true}
	for i := range 4 {
		attempt := result.Attempt{Faults: []result.HuntFault{{Kind: result.FaultCrash}}, Outcome: result.Survived}
		if i < unrunnable {
			attempt.Outcome = result.Unrunnable
		}
		h.Attempts = append(h.Attempts, attempt)
	}
	Expect(huntOutcome(h)).To(want)
},
	Entry("passes if half of its plans ran", 2, Succeed()),
	Entry("cannot judge if fewer did", 3, And(MatchError(ContainSubstring("most of its plans")), WithTransform(exitCode, Equal(exitFailed)))),
)
