package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = Describe("A hunt's report", func() {
	crash := []result.HuntFault{{Kind: result.FaultCrash, Operations: []string{"create-widget"}, Write: "create pods web"}}
	invented := func(findings ...result.HuntFinding) *result.Hunt {
		return &result.Hunt{
			Side: "widgets", Rerun: []string{"reconbench", "run"}, Finished: true, Patience: 35, Points: map[result.FaultKind]int{result.FaultCrash: 5}, Findings: findings,
			Attempts: []result.Attempt{{Faults: crash, Outcome: result.Survived}, {Faults: crash, Outcome: result.NotInjected}, {Faults: crash, Outcome: result.Unconfirmed}},
			Stories:  []result.Story{{Object: "default/w", Operations: []string{"create-widget", "grow-widget"}, Searched: 1, Limit: "the trial fails"}},
		}
	}

	It("never takes nothing found for correct, and counts only the faults that came", func() {
		var out strings.Builder
		Expect(reports.HuntTerminal(&out, invented(), "out", reports.TerminalOptions{})).To(Succeed())
		Expect(strings.Join(strings.Fields(out.String()), " ")).To(And(
			ContainSubstring("Of 5 points, 2 had their fault injected"), ContainSubstring("does not show it to be correct"), ContainSubstring("Not reached: 2 points"),
			ContainSubstring("crash 5 2 1 0"), ContainSubstring("Not searched: grow-widget of default/w, because the trial fails")))
	})

	It("claims no more than that a finding outlasted the patience, and says what only rules judged", func() {
		h := invented(result.HuntFinding{Kind: "missing", Signs: []string{"Pod"}, Faults: crash, Repeats: 2, Runs: 2})
		h.Stories[0].StatusIgnored, h.Stories[0].Unsettled = true, []string{"create-widget"}
		var out strings.Builder
		Expect(reports.HuntTerminal(&out, h, "out", reports.TerminalOptions{})).To(Succeed())
		Expect(strings.Join(strings.Fields(out.String()), " ")).To(And(
			ContainSubstring("not repaired within the patience of 35s"), ContainSubstring("only the workload's rules judged its status"),
			ContainSubstring("Judged only by the workload's rules: create-widget of default/w")))
	})

	It("tells of a panic in a shared cluster, unless that became a finding", func() {
		panics := func(frame string) result.HuntFinding {
			return result.HuntFinding{Kind: "panic", Signs: []string{frame}, Differences: []result.Difference{{Actual: "a panic in " + frame}}}
		}
		h := invented(panics("keep"))
		h.SeenShared = []result.HuntFinding{panics("keep"), panics("drop")}
		Expect(string(reports.HuntFiles(h, "out")[0].Data)).To(And(ContainSubstring("alone: a panic in drop"), Not(ContainSubstring("alone: a panic in keep"))))
	})

	It("keeps the subject's text as text, and asks for more trials of a finding that comes and goes", func() {
		const text = "<img src=x> | `a`"
		files := reports.HuntFiles(invented(result.HuntFinding{
			Kind: "stale", Signs: []string{"Pod spec.a"}, Faults: crash, Workload: "findings/1/workload.yaml", Repeats: 2, Runs: 6, Error: text,
			Differences: []result.Difference{{Object: "Pod web", Expected: text, Actual: text}}, Timeline: []result.HuntEvent{{By: "subject", What: text, Count: 1}},
		}), "my results")
		Expect(string(files[1].Data)).To(And(Not(ContainSubstring("<img src=x>")), ContainSubstring("&lt;img src=x&gt;")))
		Expect(string(files[0].Data)).To(ContainSubstring("reconbench run --workload 'my results/findings/1/workload.yaml' --trials 9"))
	})
})
