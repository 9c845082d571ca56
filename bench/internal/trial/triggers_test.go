package trial

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/fault"
	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/lists"
)

var _ = DescribeTable("a fault that waits for a request", func(when fault.Trigger, want ...int) {
	var waiting triggers
	f := fault.Fault{Kind: fault.KillSubject, When: when}
	waiting.add(f)
	var fired []int
	for i, r := range []history.Request{
		{Verb: "list", Group: "apps", Resource: "deployments"},
		{Verb: "update", Group: "apps", Resource: "deployments", Subresource: "status", Name: "a"},
		{Verb: "create", Group: "apps", Resource: "deployments", Name: "a"},
		{Verb: "create", Group: "example.test", Resource: "deployments", Name: "b"},
		{Verb: "create", Group: "apps", Resource: "deployments", Name: "c"},
	} {
		waiting.fire(r, func(fault.Fault) { fired = append(fired, i) })
	}
	Expect(fired).To(HaveExactElements(want))
	Expect(waiting.cancel()).To(HaveLen(1-len(want)), "one that never came is reported")
},
	Entry("comes once, at the first for its resource", fault.Trigger{Resource: "deployments"}, 0),
	Entry("goes by verb", fault.Trigger{Verb: "create", Resource: "deployments"}, 2),
	Entry("goes by name", fault.Trigger{Resource: "deployments", Name: "c"}, 4),
	Entry("goes by group", fault.Trigger{Resource: "deployments.example.test"}, 3),
	Entry("goes by subresource", fault.Trigger{Resource: "deployments.apps/status"}, 1),
	Entry("skips only those that match", fault.Trigger{Verb: "create", Resource: "deployments.apps", Skip: 1}, 4),
	Entry("does not take a subresource for its resource", fault.Trigger{Verb: "update", Resource: "deployments"}),
)

var _ = Describe("a fault of a write", func() {
	update := func(status int, changed bool) history.Request {
		return history.Request{Verb: "update", Resource: "pods", Status: status, Changed: changed}
	}
	second := fault.Trigger{Resource: "pods", Skip: 1, Stored: true}

	DescribeTable("meets the second that is stored, whatever conflicts come between", func(kind fault.Kind, want history.Request) {
		var waiting triggers
		waiting.add(fault.Fault{Kind: kind, When: second})
		for _, r := range []history.Request{update(409, false), update(200, false), update(200, true)} {
			_, before := waiting.takeForWrite(update(0, false))
			_, after := waiting.takeForWrite(r)
			Expect(before || after).To(BeFalse())
			waiting.fire(r, func(fault.Fault) { Fail("the tap carries it out") })
		}
		var met []history.Request
		for _, r := range []history.Request{update(0, false), update(200, true), update(0, false), update(200, true)} {
			if _, due := waiting.takeForWrite(r); due {
				met = append(met, r)
			}
		}
		Expect(met).To(HaveExactElements(want))
	},
		Entry("before it goes on, if it is a refusal", fault.RefuseWrite, update(0, false)),
		Entry("and otherwise after", fault.FailWrite, update(200, true)),
	)
})

var _ = It("A cut refuses the later writes about its text, by name or by body, and no others, until it ends", func() {
	var waiting triggers
	waiting.add(fault.Fault{Kind: fault.CutWrite, When: fault.Trigger{Resource: "secrets", About: "web"}})
	later := []history.Request{{Resource: "pods", Name: "web-0"}, {Resource: "pods", Body: []byte(`{"owner":"web"}`)}, {Resource: "pods", Name: "db-0"}}
	refused := func() []bool { return lists.Map(later, waiting.isCut) }

	waiting.fire(history.Request{Resource: "secrets", Name: "db", Status: 201}, func(fault.Fault) {})
	Expect(waiting.awaitsCut()).To(BeTrue())
	Expect(refused()).To(HaveEach(BeFalse()))
	waiting.fire(history.Request{Resource: "secrets", Name: "web", Status: 201}, func(fault.Fault) {})
	Expect(waiting.awaitsCut()).To(BeFalse())
	Expect(refused()).To(HaveExactElements(true, true, false))
	waiting.endCuts()
	Expect(refused()).To(HaveEach(BeFalse()))
})
