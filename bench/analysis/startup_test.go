package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a controller that never starts", func() {
	const (
		missingKind = `ERROR if kind is a CRD, it should be installed before calling Start {"error": "no matches for kind \"Issuer\" in version \"certs.example.test/v1\""}`
		cacheSync   = "k8s.io/client-go/tools/cache.WaitForCacheSync"
	)
	logging := func(log string, obstacles ...result.Obstacle) operator {
		return operator{edit: func(t *result.Trial, captures map[string][]byte) {
			captures[result.LogFile], t.Obstacles = []byte(log), obstacles
		}}
	}
	waitingIn := func(function string, phases ...string) operator {
		return operator{edit: func(_ *result.Trial, captures map[string][]byte) {
			for _, phase := range phases {
				captures[phase+".goroutine"] = encode([]string{profiles.Goroutines}, stack(function, 1))
			}
		}}
	}
	only := func(q result.Requests) operator {
		return operator{edit: func(t *result.Trial, captures map[string][]byte) {
			for _, p := range t.Phases {
				p.API.Requests, captures[p.Name+".first"], captures[p.Name+".last"] = []result.Requests{q}, operator{}.scrape(0), operator{}.scrape(0)
			}
		}}
	}
	compare := func(reference, side operator) *result.Summary {
		f := record(GinkgoT().TempDir(), 1, 6, reference, side)
		f.Run.Gate = bench.DefaultGate()
		return summarize(f)
	}
	forbidden := logging(`failed to list *v1.Secret: secrets is forbidden`, result.Obstacle{Cause: result.Forbidden, Verb: "list", Resource: "secrets", Count: 4})

	DescribeTable("is named, and does not pass", func(blocked operator, cause string, onHeadAlone result.GateVerdict) {
		both := compare(blocked, blocked)
		Expect(both.Gate.Outcome).To(Equal(result.GateInconclusive))
		Expect(both.Opening).To(ContainElement(ContainSubstring(cause)))
		Expect(compare(operator{}, blocked).Gate.Outcome).To(Equal(onHeadAlone))
		Expect(compare(blocked, operator{}).Gate.Outcome).To(Equal(result.GateInconclusive))
	},
		Entry("for a missing CRD, beside one that works", logging(missingKind), "does not serve Issuer in certs.example.test/v1", result.GateInconclusive),
		Entry("for a forbidden list, which is the change's fault if it is new", forbidden, "never started, in 6 of 6 trials: its roles forbid it to list secrets", result.GateFailed),
		Entry("for a cache", waitingIn(cacheSync, phaseNames...), "a cache that never syncs", result.GateInconclusive),
		Entry("for a lease", waitingIn("k8s.io/client-go/tools/leaderelection.(*LeaderElector).acquire", phaseNames...), "the leader's lease", result.GateInconclusive),
		Entry("for a lease that it only reads", only(result.Requests{Verb: "get", Resource: "leases", Status: 200, Count: 1}), "the leader's lease", result.GateInconclusive),
		Entry("with no known cause", only(result.Requests{Verb: "list", Resource: "pods", Status: 200, Count: 1}), "No controller of it ran", result.GateInconclusive),
	)

	DescribeTable("is not seen in a subject", func(side operator) {
		_, never := compare(side, side).NeverStarted("b")
		Expect(never).To(BeFalse())
	},
		Entry("that waits for a cache at one checkpoint", waitingIn(cacheSync, "idle")),
		Entry("that asks for a kind and does without", logging(`no matches for kind "Issuer" in version "certs.example.test/v1"`)),
		Entry("whose own list is forbidden", logging("", result.Obstacle{Cause: result.Forbidden, Verb: "list", Resource: "secrets", Count: 4})),
	)
})
