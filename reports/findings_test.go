package reports_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

var _ = Describe("findings", func() {
	cache := func(side, resource string) result.SideFinding {
		return result.SideFinding{Side: side, Kind: result.FindingUnfilteredCache, About: resource, Advisory: true, Trials: 1, Objects: 100, Bytes: 450e3}
	}

	It("stand before the costs if they are new or fixed, and are left out otherwise", func() {
		e := newExample(6, "base", "head")
		fixed, fresh := cache("base", "pods"), cache("head", "secrets")
		fixed.MendedBy, fresh.New = []string{"head"}, true
		e.summary.Findings = []result.SideFinding{{Side: "base", Kind: result.FindingConflicts, About: "update widgets", Advisory: true, Trials: 6}, fixed, fresh}
		Expect(flat(e.terminal())).To(MatchRegexp(`^Against base, head has 1 new finding, fixes 1 fault, .* ` +
			`- New finding: It watches all secrets .* - Fixed: unfiltered-cache of base\. It watches all pods .* - Worse: API requests`))
		Expect(e.terminal()).NotTo(ContainSubstring("widgets"))
	})

	It("are the whole of a check, with one remedy for those that share it", func() {
		e := newExample(1, "operator")
		e.summary.Violations, e.summary.Warnings = nil, nil
		check := func() string {
			var out strings.Builder
			Expect(reports.Check(&out, e.folder, e.summary, reports.TerminalOptions{})).To(Succeed())
			return out.String()
		}
		e.summary.Findings = []result.SideFinding{{Side: "operator", Kind: result.FindingNotExercised, Advisory: true, Unused: []string{"gadget"}}}
		Expect(check()).To(And(HavePrefix("operator has no violation and no finding.\n"), ContainSubstring("These controllers never ran: gadget.")))

		e.summary.Findings = append(e.summary.Findings, cache("operator", "pods"), cache("operator", "secrets"))
		Expect(check()).To(HavePrefix(`operator has 2 findings.

unfiltered-cache
- It watches all pods in all namespaces, and so gets 100 foreign objects of 450 kB in all.
- It watches all secrets in all namespaces, and so gets 100 foreign objects of 450 kB in all.
Give the cache a label selector, as with cache.Options.ByObject.
`))
	})
})
