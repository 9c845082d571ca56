package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("obstacles", func() {
	compare := func(reference, side operator) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Gate = bench.DefaultGate()
		return summarize(f)
	}
	forbidding := func(rounds int, verb, resource string) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			if t.Round <= rounds {
				t.Obstacles = []result.Obstacle{{Cause: result.Forbidden, Verb: verb, Group: "apps", Resource: resource, Count: 2}}
			}
		}}
	}
	dialing := operator{edit: func(t *result.Trial, captures map[string][]byte) {
		violating(1, 2, 3, 4, 5, 6)(t, captures)
		t.Obstacles = []result.Obstacle{{Cause: result.NoContainer, Verb: "dial", Dialed: "the Pod app on port 80", Count: 1}}
	}}

	It("fail the gate when a request is newly forbidden, and keep a cheaper side from being better", func() {
		s := compare(operator{goroutines: 100}, forbidding(6, "create", "deployments"))
		Expect(used(s)).To(ConsistOf(And(
			HaveField("Kind", result.FindingRBAC), HaveField("New", true),
			HaveField("Evidence", ContainSubstring("create deployments.apps: 12 refusals in 6 of 6 trials")),
			HaveField("Remedy", ContainSubstring(`{apiGroups: ["apps"], resources: [deployments], verbs: [create]}`)),
		)))
		Expect(s.Gate.Failed).To(BeTrue())
		Expect(headlines(s, result.Better)).To(BeEmpty())
		Expect(value(s, "goroutines/total", "populate", 1).ReasonCode).To(Equal(result.LowerButForbidden))
	})

	It("do not fail it when the reference has them too", func() {
		s := compare(forbidding(5, "list", "daemonsets"), forbidding(6, "list", "daemonsets"))
		Expect(used(s)).To(And(HaveLen(2), HaveEach(HaveField("New", false))))
		Expect(s.Gate.Failed).To(BeFalse())
	})

	It("fail it on one refusal only if the reference was allowed the same", func() {
		allowed := operator{edit: everyPhase(func(p *result.Phase) {
			p.API.Requests = append(p.API.Requests, result.Requests{Verb: "delete", Group: "apps", Resource: "deployments", Status: 200, Count: 1})
		})}
		Expect(compare(allowed, forbidding(1, "delete", "deployments")).Gate.Failed).To(BeTrue())
		Expect(compare(operator{}, forbidding(1, "delete", "deployments")).Gate.Failed).To(BeFalse())
	})

	It("are not held against a side that waits for its application, which does not pass either", func() {
		s := compare(operator{goroutines: 100}, dialing)
		Expect(s.Gate).To(And(HaveField("Failed", false), HaveField("Limited", true)))
		Expect(headlines(s, result.Better)).To(BeEmpty())
		Expect(s.Opening).To(And(ContainElement(ContainSubstring("No real application runs here")), Not(ContainElement(ContainSubstring("is wrong")))))
	})

	It("are not taken from the log", func() {
		logging := operator{edit: func(t *result.Trial, captures map[string][]byte) {
			violating(1, 2, 3, 4, 5, 6)(t, captures)
			captures[result.LogFile] = []byte("dial tcp: lookup traces.observability.svc: no such host")
		}}
		Expect(compare(operator{}, logging).Gate).To(And(HaveField("Failed", true), HaveField("Limited", false)))
	})

	It("leave the gate to judge two sides that both wait", func() {
		heavier := dialing
		heavier.goroutines = 100
		Expect(compare(dialing, heavier).Gate).To(And(HaveField("Failed", true), HaveField("Limited", false)))
	})
})
