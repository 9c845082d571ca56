package trial

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

var _ = DescribeTable("a fault that waits for a request", func(when workloads.Trigger, want ...int) {
	var waiting triggers
	f := workloads.Fault{Kind: workloads.KillSubject, When: when}
	waiting.add(f)
	var fired []int
	for i, r := range []history.Request{
		{Verb: "list", Group: "apps", Resource: "deployments"},
		{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "status", Name: "a"},
		{Verb: "create", Group: "apps", Resource: "deployments", Name: "a"},
		{Verb: "create", Group: "example.test", Resource: "deployments", Name: "b"},
		{Verb: "create", Group: "apps", Resource: "deployments", Name: "c"},
	} {
		waiting.fire(r, func(workloads.Fault) { fired = append(fired, i) })
	}
	Expect(fired).To(HaveExactElements(want))
	Expect(waiting.cancel()).To(HaveLen(1-len(want)), "one that never came is reported")
},
	Entry("comes once, at the first for its resource", workloads.Trigger{Resource: "deployments"}, 0),
	Entry("goes by verb", workloads.Trigger{Verb: "create", Resource: "deployments"}, 2),
	Entry("goes by name", workloads.Trigger{Resource: "deployments", Name: "c"}, 4),
	Entry("goes by group", workloads.Trigger{Resource: "deployments.example.test"}, 3),
	Entry("goes by subresource", workloads.Trigger{Resource: "deployments.apps/status"}, 1),
	Entry("skips only those that match", workloads.Trigger{Verb: "create", Resource: "deployments.apps", Skip: 1}, 4),
	Entry("does not take a subresource for its resource", workloads.Trigger{Verb: "update", Resource: "deployments"}),
)

var _ = Describe("a fault of a write", func() {
	update := func(status int, changed bool) history.Request {
		return history.Request{Verb: "update", Resource: "pods", Status: status, Changed: changed}
	}
	second := workloads.Trigger{Resource: "pods", Skip: 1, Stored: true}

	DescribeTable("meets the second that is stored, whatever conflicts come between", func(kind workloads.FaultKind, want history.Request) {
		var waiting triggers
		waiting.add(workloads.Fault{Kind: kind, When: second})
		for _, r := range []history.Request{update(409, false), update(200, false), update(200, true)} {
			_, before := waiting.takeForWrite(update(0, false))
			_, after := waiting.takeForWrite(r)
			Expect(before || after).To(BeFalse())
			waiting.fire(r, func(workloads.Fault) { Fail("the tap carries it out") })
		}
		var met []history.Request
		for _, r := range []history.Request{update(0, false), update(200, true), update(0, false), update(200, true)} {
			if _, due := waiting.takeForWrite(r); due {
				met = append(met, r)
			}
		}
		Expect(met).To(HaveExactElements(want))
	},
		Entry("before it goes on, if it is a refusal", workloads.RefuseWrite, update(0, false)),
		Entry("and otherwise after", workloads.FailWrite, update(200, true)),
	)
})
