package evidence_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

func TestEvidence(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "evidence")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

const header = `
title: Fewer requests
runs:
  main: {sides: [old, new, broken], trials: 6}
let:
  change: main.pair('old', 'new')
`

// claim returns a claims file with one claim, which has these further keys.
func claim(keys string) string {
	return header + "claims:\n  - {id: 1, published: It is cheaper, " + keys + "}\n"
}

func parse(text string) *evidence.File {
	GinkgoHelper()
	return must(evidence.Parse("claims.yaml", []byte(text)))
}

// judged judges a file by the first rounds of a run of six. In each, old makes about 100 GETs and 10 LISTs, new and
// broken make 50 GETs fewer, and broken loses a Service. Once, it also leaves one stale.
func judged(text string, rounds int) *result.Evidence {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(evidence.Start(dir, parse(text), false, nil)).To(Succeed())
	sides := []result.Side{{Name: "old"}, {Name: "new"}, {Name: "broken"}}
	var folder *result.Folder
	if rounds > 0 {
		folder = must(result.Create(evidence.RunDir(dir, "main"), result.Run{Trials: 6, Sides: sides, Workload: result.Workload{Phases: []string{"populate"}}}))
	}
	for round := 1; round <= rounds; round++ {
		for i, side := range sides {
			phase := result.Phase{Name: "populate", End: 1, API: &result.APICost{Requests: []result.Requests{
				{Verb: "get", Resource: "pods", Status: 200, Count: int64(100 + round%2*2 - 50*min(i, 1))},
				{Verb: "list", Resource: "pods", Status: 200, Count: 10},
			}}}
			if side.Name == "broken" {
				phase.Violations = []result.Violation{{Kind: "missing", Object: "Service of default/a"}}
			}
			if side.Name == "broken" && round == 1 {
				phase.Violations = append(phase.Violations, result.Violation{Kind: "stale", Object: "Service of default/b"})
			}
			Expect(folder.AddTrial(result.Trial{Side: side.Name, Round: round, Position: i + 1, Attempt: 1, Phases: []result.Phase{phase}}, nil)).To(Succeed())
		}
	}
	return must(evidence.Judge(dir))
}

const (
	yes     = `"change.change('api/requests', 'all') < 0"`
	no      = `"change.change('api/requests', 'all') > 0"`
	unknown = `"change.change('heap/live', 'populate') < 0"`
)

var _ = Describe("A claim", func() {
	DescribeTable("gets its verdict from its checks", func(keys string, verdict result.Finding, reason string) {
		c := judged(claim("measured: x, "+keys), 6).Claims[0]
		Expect(c.Verdict).To(Equal(verdict))
		Expect(c.Reason).To(MatchRegexp(reason))
		Expect(c.Runs).To(Equal([]string{"main"}))
	},
		Entry(nil, "check: "+yes, result.Confirmed, "^$"),
		Entry(nil, "check: "+yes+", confounded: "+no, result.Confirmed, "^$"),
		Entry(nil, "check: "+yes+", confounded: "+yes, result.Confounded, "^$"),
		Entry(nil, "check: "+no, result.Refuted, "^$"),
		Entry(nil, "check: "+no+", confounded: "+yes, result.Refuted, "^$"),
		Entry(nil, "check: "+no+", refute: "+yes, result.Refuted, "^$"),
		Entry(nil, "check: "+no+", refute: "+no, result.Inconclusive, "neither confirm nor refute"),
		Entry(nil, "check: "+unknown, result.Inconclusive, "`heap/live` is not measured"),
		Entry(nil, "check: "+yes+", confounded: "+unknown, result.Inconclusive, "not measured"),
		Entry(nil, "check: "+no+", refute: "+unknown, result.Inconclusive, "not measured"),
	)

	DescribeTable("is inconclusive while a trial is missing", func(rounds int, reason string) {
		c := judged(claim(`measured: "${change.show('api/requests', 'all')}", check: `+yes), rounds).Claims[0]
		Expect(c.Verdict).To(Equal(result.Inconclusive))
		Expect(c.Reason).To(ContainSubstring(reason))
		Expect(c.Measured).To(Equal("unknown"))
	}, Entry(nil, 0, "has not begun"), Entry(nil, 5, "is not complete"))

	DescribeTable("may call a list function on figures that are not there yet", func(call, want string) {
		text := claim(`measured: "${change.medians('api/requests', 'all').` + call + `}", check: ` + yes)
		Expect(judged(text, 0).Claims[0].Measured).To(Equal("unknown"))
		Expect(judged(text, 6).Claims[0].Measured).To(Equal(want))
	},
		Entry(nil, "sort()", "61 and 111"),
		Entry(nil, "sortBy(n, -n)", "111 and 61"),
		Entry(nil, "distinct()", "111 and 61"),
		Entry(nil, "reverse().slice(0, 1)", "61"),
		Entry(nil, "map(n, [n]).flatten()", "111 and 61"),
	)

	DescribeTable("shows what was measured", func(expression, want string) {
		Expect(judged(claim(fmt.Sprintf(`measured: "${%s}", check: %s`, expression, yes)), 6).Claims[0].Measured).To(Equal(want))
	},
		Entry(nil, "change.show('api/get/pods', 'populate')", "101 → 51"),
		Entry(nil, "change.medians('api/*/pods', 'all')", "111 and 61"),
		Entry(nil, "change.showChange('api/requests', 'all')", "-50 (better)"),
		Entry(nil, "change.verdict('api/list/pods', 'all')", "same"),
		Entry(nil, "change.interval('api/requests', 'all').map(b, percent(b))", "-47% and -43%"),
		Entry(nil, "change.headlines('better')", "`api/requests`"),
		Entry("never a win for a side that is wrong", "main.pair('old', 'broken').headlines('better')", "none"),
		Entry(nil, "main.side('broken').violations('all')", "missing Service and stale Service"),
		Entry("no regression that could be chance", "main.steps().map(s, s.regressions())", "none and missing Service at `populate`"),
		Entry(nil, "{'a': '${'}['a']", "${"),
	)
})

var _ = Describe("A section", func() {
	section := claim("measured: x, check: "+yes) + `
sections:
  - title: Steps
    text: ["It saves ${-change.change('api/requests', 'all')} requests."]
    table:
      columns: [Step, Requests]
      each: main.steps()
      rows: [["${row.after().name()}", "${row.show('api/requests', 'all')}"]]
`
	It("has a row for each item", func() {
		s := judged(section, 6).Sections[0]
		Expect(s.Paragraphs).To(Equal([]string{"It saves 50 requests."}))
		Expect(s.Table).To(Equal([][]string{{"Step", "Requests"}, {"new", "111 → 61"}, {"broken", "61 → 61"}}))
	})

	It("leaves out what lacks a figure, and says why", func() {
		s := judged(section, 0).Sections[0]
		Expect(s.Paragraphs).To(HaveExactElements(HavePrefix("A paragraph is left out: the run"), HavePrefix("A table is left out: the run")))
		Expect(s.Table).To(BeEmpty())
	})
})

var _ = DescribeTable("A mistake is found before anything runs", func(text, want string) {
	file, err := evidence.Parse("claims.yaml", []byte(text))
	if err == nil {
		plan := must(must(workloads.Load("mixed", nil)).Plan(1))
		_, err = file.Prepare(func(run evidence.Run) (bench.Options, error) {
			options := bench.Options{Plan: plan, Out: "unused"}
			for _, name := range run.Sides {
				options.Sides = append(options.Sides, bench.Subject{Name: name, Run: []string{"true"}})
			}
			return options, nil
		})
	}
	Expect(err).To(MatchError(MatchRegexp(`claims\.yaml:\d+.*` + want)))
},
	func(_, want string) string { return want },
	Entry(nil, header+"claims: []", "no claim"),
	Entry(nil, "format: 2\n"+claim("measured: x, check: "+yes), "newer reconbench"),
	Entry(nil, claim("measured: x, check: "+yes+", verdict: confirmed"), "verdict"),
	Entry(nil, claim("measured: x, check: 'true'"), "must come from a measurement"),
	Entry(nil, claim("measured: x, check: "+yes)+"  - {id: 1, published: p, measured: m, check: "+yes+"}", "here twice"),
	Entry(nil, claim(`measured: x, check: "change.change('api/requests', 'all')"`), "true or false"),
	Entry(nil, claim(`measured: x, check: "main.side('nwe').median('api/requests', 'all') > 0"`), `"nwe"`),
	Entry(nil, claim(`measured: x, check: "change.change('api/requests', 'chrun') > 0"`), `"chrun"`),
	Entry(nil, claim(`measured: x, check: "change.change('api/requests', 'all') < 0 || change.change('heep/live', 'idle') > 0"`), `"heep/live"`),
	Entry(nil, claim(`measured: x, check: "change.change('heap/live', 'all') > 0"`), "has no phase all"),
	Entry(nil, claim(`measured: "${change", check: `+yes), "no closing"),
	Entry(nil, claim(`measured: "${change}", check: `+yes), "gives a Pair"),
	Entry(nil, claim("measured: x, let: {change: '1'}, check: "+yes), "cannot be defined"),
	Entry(nil, claim(`measured: "${lists.range(1000).map(a, lists.range(1000).size())}", check: `+yes), "cost limit"),
	Entry(nil, claim(`measured: "${lists.range(1000).sort()}", check: `+yes), "cost limit"),
	Entry(nil, claim("measured: x, check: "+yes)+"sections: [{title: t, charts: [other/forest]}]", "a run's name"),
	Entry(nil, "title: t\nruns: {../up: {sides: [a]}}\nclaims: [{id: 1, published: p, measured: m, check: c}]", "cannot name a run"),
)

var _ = Describe("A pack", func() {
	It("is taken up only by the same claims, and never replaces another folder", func() {
		dir, claims := GinkgoT().TempDir(), parse(claim("measured: x, check: "+yes))
		Expect(evidence.Start(dir, claims, false, nil)).To(Succeed())
		Expect(evidence.Start(dir, claims, false, nil)).To(Succeed())
		Expect(evidence.Start(dir, claims, true, nil)).To(MatchError(result.ErrNotResumable))
		Expect(evidence.Start(dir, parse(claim("measured: x, check: "+no)), false, nil)).To(MatchError(ContainSubstring("other claims")))

		other := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(other, "notes.txt"), nil, 0o644)).To(Succeed())
		Expect(evidence.Start(other, claims, false, nil)).To(MatchError(result.ErrOccupied))
	})

	It("records the command that began its first run", func() {
		dir, claims := GinkgoT().TempDir(), parse(claim("measured: x, check: "+yes))
		Expect(evidence.Start(dir, claims, false, []string{"failed"})).To(Succeed())
		Expect(evidence.Start(dir, claims, false, []string{"began"})).To(Succeed())
		must(result.Create(evidence.RunDir(dir, "main"), result.Run{
			Trials: 6, Sides: []result.Side{{Name: "old"}, {Name: "new"}}, Workload: result.Workload{Phases: []string{"populate"}},
		}))
		Expect(evidence.Start(dir, claims, false, []string{"resumed"})).To(Succeed())
		Expect(evidence.Judge(dir)).To(HaveField("Command", []string{"began"}))
	})

	It("names a format that is too new", func() {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "pack.json"), []byte(`{"command": 1, "format": 99}`), 0o644)).To(Succeed())
		Expect(evidence.Judge(dir)).Error().To(MatchError(ContainSubstring("format 99")))
	})
})
