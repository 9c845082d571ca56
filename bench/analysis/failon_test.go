package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = DescribeTable("A workload's failOn", func(on result.Failure, trial result.Trial, sides []string, fails bool) {
	trial.Side = "a"
	f := &result.Folder{Dir: GinkgoT().TempDir(), Run: result.Run{Workload: result.Workload{FailOn: []result.Failure{on}}}, Trials: []result.Trial{trial}}
	for _, name := range sides {
		f.Run.Sides = append(f.Run.Sides, result.Side{Name: name})
	}
	var want []result.Failed
	if fails {
		want = []result.Failed{{Side: "a", On: on, Trials: 1}}
	}
	Expect(summarize(f).Failures).To(Equal(want))
},
	Entry("fails the only side", result.FailViolation, withViolation(), []string{"a"}, true),
	Entry("fails a later side", result.FailViolation, withViolation(), []string{"b", "a"}, true),
	Entry("spares a reference", result.FailViolation, withViolation(), []string{"a", "b"}, false),
	Entry("goes only by what it names", result.FailLoop, withViolation(), []string{"a"}, false),
	Entry("takes an exit for a panic", result.FailPanic, result.Trial{SetUp: 1, Invalid: "it died", Exits: []result.Exit{{Status: "exit status 1"}}}, []string{"a"}, true),
	Entry("but not a subject that never started", result.FailPanic, result.Trial{Invalid: "it died", Exits: []result.Exit{{Status: "exit status 1"}}}, []string{"a"}, false),
	Entry("sees a loop", result.FailLoop, result.Trial{Phases: []result.Phase{{Steady: &result.Steady{Seconds: 1, Reconciles: 50}}}}, []string{"a"}, true),
	Entry("but not polling", result.FailLoop, result.Trial{Phases: []result.Phase{{Steady: &result.Steady{Seconds: 2, Reconciles: 4}}}}, []string{"a"}, false),
)

func withViolation() result.Trial {
	return result.Trial{Phases: []result.Phase{{Violations: []result.Violation{{Kind: "stuck"}}}}}
}
