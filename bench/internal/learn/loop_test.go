package learn_test

import (
	"bytes"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/learn"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = DescribeTable("a Pod template whose variables change places", func(times int, gap time.Duration, between history.Event, want learn.Rewrites) {
	var file bytes.Buffer
	var now time.Duration
	writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
	add := func(e history.Event) {
		e.At = now
		Expect(writer.Write(e, func(*history.Event) {})).To(Succeed())
	}
	add(history.Event{Header: &history.Header{Objects: []history.Planned{{Name: "shop"}}}})
	a, b := map[string]any{"name": "A"}, map[string]any{"name": "B"}
	for range 1 + times {
		a, b, now = b, a, now+gap
		add(between)
		template := map[string]any{"env": []any{a, b}}
		add(history.ChangeOf(history.Object{"kind": "Deployment", "spec": map[string]any{"template": template}}.Unstructured(), false))
	}
	now += time.Minute
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	add(history.Event{Checkpoint: &history.Checkpoint{}})
	Expect(writer.Close()).To(Succeed())

	trial, err := learn.Read(&file, result.Trial{Phases: make([]result.Phase, 2)})
	Expect(err).NotTo(HaveOccurred())
	Expect(trial.Rewrites(0)).To(Equal(want))
	Expect(trial.Rewrites(1)).To(BeZero())
},
	Entry("rolls out without end, though it stopped by luck", 30, time.Second, history.Event{}, learn.Rewrites{Field: "Deployment spec.template.env (its order)", Rollouts: 30}),
	Entry("is no loop a few times", 20, time.Second, history.Event{}, learn.Rewrites{}),
	Entry("is no loop with long pauses", 30, 5*time.Second, history.Event{}, learn.Rewrites{}),
	Entry("is no loop after each operation", 30, time.Second, history.Event{Operation: &history.Operation{Verb: "update"}}, learn.Rewrites{}),
	Entry("is no loop after each fault", 30, time.Second, history.Event{Fault: "restart"}, learn.Rewrites{}),
)
