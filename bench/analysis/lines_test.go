package analysis_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the line of a request", func() {
	// traced has, in each phase of its attribution trial, a Get at line 12 and a needless write at line 30.
	traced := func(gets int) operator {
		return operator{getsPerReconcile: gets, edit: func(t *result.Trial, captures map[string][]byte) {
			t.Phases[2].API.Requests[0].Unchanged = 60
			if !t.Attribution {
				return
			}
			var r senders.Record
			hold := func(kind senders.Kind, line int64) {
				for phase := range t.Phases {
					r.Holds = append(r.Holds, senders.Hold{Kind: kind, Status: http.StatusOK, Phase: phase, Weight: 1, Waiting: []int{len(r.Stacks)}})
				}
				r.Stacks = append(r.Stacks, []*profiles.Frame{{Function: "net/http.send"}, {Function: plantedFunc, File: module + "/planted/run.go", Line: line}})
			}
			hold(senders.Kind{Verb: "update", Resource: "widgets", Subresource: "status"}, 30)
			if gets > 0 {
				hold(senders.Kind{Verb: "get", Resource: "secrets"}, 12)
			}
			captures[result.SendersFile] = must(r.Encode())
		}}
	}

	It("is on the causes of requests and on findings, from the side that sends them", func() {
		for _, sides := range [][]operator{{traced(0), traced(1)}, {traced(1), traced(0)}} {
			s := summarize(record(GinkgoT().TempDir(), 1, 6, sides...))
			for _, metric := range []string{"api/requests", "api/get/secrets"} {
				Expect(leading(value(s, metric, "churn", 1).Cause, "request")).To(And(HaveField("Name", "get/secrets"), HaveField("Line", "planted/run.go:12")))
			}
			Expect(used(s)).To(HaveEach(And(HaveField("Line", "planted/run.go:30"), HaveField("Evidence", HaveSuffix(". The requests come from planted/run.go:30.")))))
		}
	})

	It("is absent from a run that was not traced", func() {
		s := summarize(record(GinkgoT().TempDir(), 1, 6, operator{}, operator{getsPerReconcile: 1}))
		Expect(leading(value(s, "api/requests", "churn", 1).Cause, "request").Line).To(BeEmpty())
		Expect(value(s, "api/get/secrets", "churn", 1).Cause).To(BeNil())
	})
})
