package state_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/internal/state"
)

func pod(name string, deleted bool, metadata map[string]any) history.Event {
	return history.Event{Change: &history.Change{
		Ref: history.Ref{APIVersion: "v1", Kind: "Pod", Namespace: "trial-default", Name: name}, Deleted: deleted,
		Object: history.Object{"metadata": metadata, "spec": map[string]any{"hostname": "web-0123456789ab", "priority": int64(2)}},
	}}
}

func made(name string) history.Event {
	return history.Event{Request: &history.Request{Verb: "create", Resource: "pods", Namespace: "trial-default", Name: name, Status: 500, LostStatus: 201, Changed: true}}
}

// after has the Pods web, which was replaced in this phase, two that the subject made, and one that is terminating.
func after() *state.State {
	s, generated := state.New("trial-", nil), map[string]any{"generateName": "job-"}
	for _, e := range []history.Event{
		pod("web", false, nil), pod("job-aaaaa", false, generated), made("job-aaaaa"), {Phase: "second"},
		pod("web", true, nil), pod("web", false, nil), made("job-ooooo"), pod("job-ooooo", false, generated),
		pod("old", false, map[string]any{"deletionTimestamp": "2026-01-01T00:00:00Z"}),
	} {
		s.Apply(e)
	}
	return s
}

var _ = DescribeTable("An expectation", func(e history.Expectation, violation, found string) {
	e.Kind = "Pod"
	Expect(after().Check(e)).To(Equal(state.Unmet{Expectation: e, Violation: violation, Found: found}))
},
	Entry("finds an object without its namespace's prefix", history.Expectation{Name: "default/web", Check: history.AtLeast, Count: 1}, "", ""),
	Entry("misses one", history.Expectation{Name: "default/db", Check: history.AtLeast, Count: 1}, "missing", "there is none"),
	Entry("counts generated names together", history.Expectation{Name: "default/job-<random>", Check: history.AtLeast, Count: 2}, "", ""),
	Entry("counts what the subject made, also if it never got the reply", history.Expectation{Check: history.AtMost, Count: 1},
		"leaked", "there are 2: default/job-aaaaa, default/job-ooooo"),
	Entry("tells one that is stuck from one that leaked", history.Expectation{Name: "default/old", Check: history.AtMost}, "stuck", "one is still being deleted"),
	Entry("compares a field", history.Expectation{Name: "default/web", Check: history.HasField, Field: "spec.priority", Value: "3"}, "stale", "it is 2"),
	Entry("wants a field with no value absent", history.Expectation{Name: "default/web", Check: history.HasField, Field: "spec.priority"}, "stale", "it is 2"),
	Entry("takes a mask for any hash", history.Expectation{Name: "default/web", Check: history.HasField, Field: "spec.hostname", Value: "web-<hash>"}, "", ""),
	Entry("takes a hash for no other", history.Expectation{Name: "default/web", Check: history.HasField, Field: "spec.hostname", Value: "web-ba9876543210"},
		"stale", "it is web-<hash>"),
	Entry("sees a field that has not changed in the phase", history.Expectation{Name: "default/web", Check: history.Changed, Field: "spec.priority"}, "stale", "it is as before"),
	Entry("and takes that if it is to stay", history.Expectation{Name: "default/web", Check: history.Unchanged, Field: "spec.priority"}, "", ""),
	Entry("sees one that has changed", history.Expectation{Name: "default/old", Check: history.Unchanged, Field: "spec.priority"}, "stale", "it has changed"),
	Entry("sees that an object was replaced", history.Expectation{Name: "default/web", Check: history.Kept}, "missing", "it was deleted"),
	Entry("and that one was not", history.Expectation{Name: "default/job-<random>", Check: history.Kept}, "", ""),
)

var _ = It("A phase waits for its expectations, but not for one that can never hold again", func() {
	s := after()
	s.Apply(history.Event{Expect: &history.Expectation{Kind: "Pod", Name: "default/web", Check: history.Kept}})
	Expect(s.Met()).To(BeTrue())
	s.Apply(history.Event{Expect: &history.Expectation{Kind: "Pod", Name: "default/db", Check: history.AtLeast, Count: 1}})
	Expect(s.Met()).To(BeFalse())
	Expect(s.Unmet()).To(HaveLen(2))
	s.Apply(history.Event{Phase: "third"})
	Expect(s.Unmet()).To(BeEmpty())
})
