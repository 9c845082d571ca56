package analysis_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("an adaptive run with a budget for requests", func() {
	recorded := func(rounds int, side operator) *result.Folder {
		f := record(GinkgoT().TempDir(), 1, rounds, operator{}, side)
		f.Trials = slices.DeleteFunc(f.Trials, func(t result.Trial) bool { return t.Attribution })
		f.Run.Adaptive, f.Run.Gate = &result.Adaptive{MaxRounds: 12}, &result.Gate{Budgets: []result.Budget{{Metric: "api/requests", Max: 0.1}}}
		return f
	}
	staleIn := func(objects int, rounds ...int) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			if slices.Contains(rounds, t.Round) {
				t.Phases[2].Violations = slices.Repeat([]result.Violation{{Kind: "stale"}}, objects)
			}
		}}
	}

	DescribeTable("is reviewed", func(rounds int, side operator, want analysis.Outlook) {
		Expect(new(analysis.Reviewer).Review(recorded(rounds, side))).To(Equal(want))
	},
		Entry("as done, with nothing to attribute, for equal sides", 3, operator{}, analysis.Outlook{}),
		Entry("as ready for attribution after a clear regression", 3, operator{getsPerReconcile: 1}, analysis.Outlook{Attribute: true}),
		Entry("as done if many objects are always wrong", 3, staleIn(5, 1, 2, 3), analysis.Outlook{}),
		Entry("as pending if one is, which may be a race", 3, staleIn(1, 1, 2, 3), analysis.Outlook{Pending: []string{"stale"}}),
		Entry("as done if one was wrong once in six rounds", 6, staleIn(1, 2), analysis.Outlook{}),
		Entry("as pending if one was wrong twice, which would leave the gate inconclusive", 6, staleIn(1, 2, 5), analysis.Outlook{Pending: []string{"stale"}}),
	)

	It("passes or fails after three rounds, but never passes if it was interrupted", func() {
		equal, worse := recorded(3, operator{}), recorded(3, operator{leakPerReconcile: 1})
		Expect(summarize(equal).Gate.Outcome).To(Equal(result.GateInconclusive))
		equal.Run.Adaptive.Ended, worse.Run.Adaptive.Ended = result.EndedKnown, result.EndedKnown
		Expect(summarize(equal).Gate.Outcome).To(Equal(result.GatePassed))
		Expect(summarize(worse)).To(And(HaveField("Gate.Outcome", result.GateFailed), HaveField("Leaks", ContainElement(HaveField("New", true)))))
	})

	It("is inconclusive if a limit ended it early, with a row over its budget as measured", func() {
		f := recorded(3, operator{delay: 0.04})
		f.Run.Adaptive.Ended, f.Run.Gate.Budgets = result.EndedTimeLimit, []result.Budget{{Metric: "converge/p50", Max: 0.1}}
		Expect(summarize(f).Gate).To(And(HaveField("Outcome", result.GateInconclusive), HaveField("Notes", ConsistOf(ContainSubstring("--max-time")))))
	})

	It("reads a trial's history for the first review only", func() {
		f, reviewer := recorded(3, operator{}), &analysis.Reviewer{}
		var file bytes.Buffer
		writer := history.NewWriter(&file, history.NewSecrets([]byte("key")))
		Expect(errors.Join(writer.Write(history.Event{Header: &history.Header{}}, func(*history.Event) {}), writer.Close())).To(Succeed())
		for _, content := range [][]byte{file.Bytes(), []byte("damaged")} {
			Expect(result.WriteFile(filepath.Join(f.Dir, f.Trials[0].Dir), result.HistoryFile, content)).To(Succeed())
			Expect(reviewer.Review(f)).To(Equal(analysis.Outlook{}))
		}
		Expect(new(analysis.Reviewer).Review(f)).Error().To(MatchError(ContainSubstring("no gzip file")))
	})

	It("warns if a limit ended it", func() {
		f := recorded(3, operator{})
		f.Run.Adaptive.Ended = result.EndedTimeLimit
		Expect(summarize(f).Warnings).To(ContainElement(ContainSubstring("--max-time")))
	})
})
