package senders_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("the sender of a request", func() {
	DescribeTable("is named only if nobody else may have sent it", func(other profiles.Stack, want string) {
		r := newRecording(1)
		r.send(update, other, calling("Update", 7))
		Expect(r.trace().Line(all)).To(Equal(want))
	},
		Entry("a worker at the same line", calling("Update", 7), "app/app.go:7"),
		Entry("a worker with another verb", calling("Get", 5), "app/app.go:7"),
		Entry("an event recorder", stack(sending("k8s.io/client-go/kubernetes/typed/core/v1.(*events).UpdateWithEventNamespace", "k8s.io/client-go/tools/record.recordEvent")), "app/app.go:7"),
		Entry("a worker behind the rate limit", stack([]string{"k8s.io/client-go/rest.(*Request).tryThrottle"}, 5), "app/app.go:7"),
		Entry("a worker with the same verb", calling("UpdateSubResource", 5), ""),
		Entry("leader election", stack(sending("k8s.io/client-go/gentype.(*Client[...]).Update")), ""),
		Entry("a plain HTTP client", stack([]string{"net/http.send"}, 5), ""),
	)

	It("is the caller of a helper that several lines share", func() {
		r := newRecording(1).reconcile(4, at(3, 10, 20))
		Expect(r.trace().Line(all)).To(Equal("app/app.go:3"))
		r.send(history.Request{Verb: "update", Resource: "pods", Status: http.StatusOK}, calling("Update", 3, 11, 20))
		unchanged := all
		unchanged.Only = senders.Hold.Unchanged
		Expect(r.trace().Line(unchanged)).To(Equal("app/app.go:11"))
	})

	It("is found late in a long phase, with few holds", func() {
		r := newRecording(1).reconcile(100, at(3)).reconcile(10000, at(4))
		r.trial.Operations = []result.Operation{{Phase: "work"}}
		everything := func(senders.Hold) bool { return true }
		Expect(len(r.Record(r.source).Holds)).To(BeNumerically("<", 100))
		Expect(r.trace().Line(all)).To(Equal("app/app.go:4"))
		Expect(r.trace().IdleLine("work", everything)).To(BeEmpty())
		r.trial.Phases[0].End, r.trial.Phases[0].Steady = r.now.Seconds(), &result.Steady{Seconds: 5000}
		Expect(r.trace().IdleLine("work", everything)).To(Equal("app/app.go:4"))
	})

	It("cannot be read from a damaged record", func() {
		Expect(senders.Read([]byte(`{"holds": [{"waiting": [3]}]}`), result.Trial{}, module)).Error().To(MatchError("it has no stack 3"))
	})
})

var _ = Describe("the starter of a cache", func() {
	list := history.Request{Verb: "list", Resource: "secrets", Status: http.StatusOK}
	informer := stack(sending(controllerRuntime+"cache/internal.(*Informers).makeListWatcher.func5", "k8s.io/client-go/tools/cache.(*Reflector).list.func1"))
	waiting := func(lines ...int64) profiles.Stack {
		return stack([]string{controllerRuntime + "cache/internal.(*Informers).Get"}, lines...)
	}

	It("waits during its first request, and no later one", func() {
		r := newRecording(1)
		r.send(list, informer, waiting(5))
		r.send(history.Request{Verb: "watch", Resource: "secrets"}, informer, waiting(6))
		Expect(r.trace().Starter(anyKind)).To(Equal("app/app.go:5"))
		Expect(r.trace().Line(all)).To(Equal("app/app.go:5"))
	})

	DescribeTable("is unknown", func(stacks ...profiles.Stack) {
		r := newRecording(1)
		r.send(list, stacks...)
		Expect(r.trace().Starter(anyKind)).To(BeEmpty())
	},
		Entry("while a controller starts a cache too", informer, waiting(), waiting(5)),
		Entry("for a live list", calling("List", 4), waiting(5)),
	)
})

var _ = Describe("the line of extra requests", func() {
	// extra gives what several samplings name.
	extra := func(requests float64, base, head func(seed uint64) *recording) []string {
		var lines []string
		for seed := range uint64(20) {
			lines = append(lines, head(seed).trace().ExtraLine(base(seed+100).trace(), all, requests))
		}
		return lines
	}
	version := func(times int, statements []string, chains ...[]int64) func(uint64) *recording {
		return func(seed uint64) *recording { return newRecording(seed, statements...).reconcile(times, chains...) }
	}
	base := []string{"prepare()", "write(a)", "finish()"}

	DescribeTable("is the new one, wherever the old one has moved", func(want string, statements []string, chains ...[]int64) {
		Expect(extra(4, version(4, base, at(4)), version(4, statements, chains...))).To(HaveEach(want))
		Expect(extra(100, version(100, base, at(4)), version(100, statements, chains...))).To(And(ContainElement(want), HaveEach(BeElementOf(want, ""))))
	},
		Entry("at the old one's number", "app/app.go:4", []string{"prepare()", "write(b)", "write(a)", "finish()"}, at(4), at(5)),
		Entry("a copy before it", "app/app.go:3", []string{"write(a)", "prepare()", "write(a)", "finish()"}, at(3), at(5)),
		Entry("a copy after it", "app/app.go:5", []string{"prepare()", "write(a)", "write(a)", "finish()"}, at(4), at(5)),
	)

	It("is the new call of an old helper", func() {
		Expect(extra(4, version(4, []string{"write(a)", "helper(1)"}, at(3, 4)),
			version(4, []string{"write(a)", "helper(2)", "helper(1)"}, at(3, 4), at(3, 5)))).To(HaveEach("app/app.go:4"))
	})

	It("is an old one that runs more often, and not one that was only edited", func() {
		Expect(extra(2, version(2, []string{"write(a)", "write(b)"}, at(3), at(4)),
			version(2, []string{"write(c)", "write(b)"}, at(3), at(4), at(4)))).To(HaveEach("app/app.go:4"))
	})

	It("is either of two without the source", func() {
		Expect(extra(4, version(4, nil, at(4)), version(4, nil, at(4), at(5)))).To(HaveEach("app/app.go:4 or app/app.go:5"))
	})

	It("is never an old one for a rise that the sample may miss", func() {
		named := func(more int) []string {
			head := func(seed uint64) *recording { return version(500, base, at(4))(seed).reconcile(more, at(5)) }
			return extra(float64(more), version(500, base, at(4)), head)
		}
		Expect(named(10)).To(And(ContainElement(""), HaveEach(BeElementOf("", "app/app.go:5"))))
		Expect(named(2000)).To(And(ContainElement("app/app.go:5"), HaveEach(BeElementOf("", "app/app.go:5"))))
	})

	It("is unknown if a side was not traced", func() {
		Expect(version(4, base, at(4))(1).trace().ExtraLine(&senders.Trace{}, all, 4)).To(BeEmpty())
	})
})
