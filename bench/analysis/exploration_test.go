package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the gate of an explored comparison", func() {
	judged := func(e *result.Exploration, edit func(*result.Gate)) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 6, operator{}, operator{})
		if f.Run.Gate, f.Run.Explores = bench.DefaultGate(), true; edit != nil {
			edit(f.Run.Gate)
		}
		if e != nil {
			Expect(result.ExplorationManifest.Write(f.Dir, e)).To(Succeed())
		}
		return summarize(f)
	}
	reached := func(reached, of int, findings ...result.CaseFinding) *result.Exploration {
		changed := &result.ChangedReach{Statements: of, Reached: reached}
		if reached < of {
			changed.Missed = []string{"pkg/shop.go:7"}
		}
		return &result.Exploration{Cases: 40, Findings: findings, Reach: &result.Reach{Statements: 200, Reached: 100, Changed: changed}}
	}
	asking := func(share float64) func(*result.Gate) { return func(g *result.Gate) { g.Reach = &share } }
	accepting := func(g *result.Gate) { g.Accept = []string{"*"} }
	input := []result.CaseInput{{Field: "spec.expose", Value: "true"}}
	stale := result.CaseFinding{Kind: "stale", Name: "Service spec.type", Input: input, Step: result.StepUnset, Reference: "ClusterIP", Value: "NodePort"}
	panics := result.CaseFinding{Kind: result.CasePanic, Name: "panic at main.go:212", Input: input, Value: "nil map"}
	differs := result.CaseFinding{Name: "Service spec.type", Input: input, Reference: "ClusterIP", Value: "NodePort"}

	DescribeTable("ends", func(e *result.Exploration, edit func(*result.Gate), want result.GateVerdict, says string) {
		s := judged(e, edit)
		Expect(s.Gate.Outcome).To(Equal(want))
		Expect(s.Opening).To(ContainElement(ContainSubstring(says)))
	},
		Entry("if some of the change ran", reached(1, 4), nil, result.GatePassed, "1 of 4 changed statements ran under the workload and 40 cases"),
		Entry("and names the rest", reached(1, 4), nil, result.GatePassed, "the changes at pkg/shop.go:7, which did not run"),
		Entry("if none of it did", reached(0, 4), nil, result.GateInconclusive, "None of the changed code ran"),
		Entry("if the gate asks for none", reached(0, 4), asking(0), result.GatePassed, "0 of 4 changed"),
		Entry("if it asks for more", reached(3, 4), asking(0.8), result.GateInconclusive, "asks for 80%"),
		Entry("if it gets just that", reached(7, 10), asking(0.7), result.GatePassed, "7 of 10 changed"),
		Entry("if no statement changed", reached(0, 0), asking(1), result.GatePassed, "alters no statement, and 50% of its 200 statements ran"),
		Entry("if the subject has no coverage", &result.Exploration{Unmeasured: "it is a script"}, nil, result.GatePassed, "not known which of its code ran, because it is a script"),
		Entry("if the search never ended", nil, nil, result.GateInconclusive, "The search for cases has not ended"),
		Entry("with a violation", reached(1, 1, stale), nil, result.GateFailed, "With `spec.expose: true` set and then undone, "),
		Entry("with one that is accepted", reached(1, 1, stale), accepting, result.GatePassed, "The gate accepts it"),
		Entry("with a panic, which cannot be accepted", reached(1, 1, panics), accepting, result.GateFailed, "panics at main.go:212: nil map"),
		Entry("with a behaviour change", reached(1, 1, differs), nil, result.GatePassed, "Changed: With `spec.expose: true`, Service spec.type: ClusterIP → NodePort"),
		Entry("with one that is forbidden", reached(1, 1, differs), func(g *result.Gate) { g.FailOnBehaviour = true }, result.GateFailed, "behaves differently"),
	)

	It("prints the line that accepts a violation", func() {
		Expect(judged(reached(1, 1, stale), nil).Gate.ToAccept.Names).To(ConsistOf("Service spec.type"))
	})

	It("asks for as much reach as the base's does", func() {
		none, most := &result.Gate{Reach: new(0.0)}, &result.Gate{Reach: new(0.8)}
		Expect(bench.PullRequestGate(most, none)).To(And(HaveField("Reach", most.Reach), HaveField("Edited", true)))
		Expect(bench.PullRequestGate(&result.Gate{}, none).Reach).To(BeNil())
		Expect(bench.PullRequestGate(none, most).Reach).To(Equal(most.Reach))
	})
})
