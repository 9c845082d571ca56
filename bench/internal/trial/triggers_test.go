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
