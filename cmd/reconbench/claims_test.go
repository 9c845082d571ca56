package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/evidence"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/reports"
)

// Before a run, an expression is evaluated only as far as its first figure. So the
// claims are also judged on complete runs, made of copies of one recorded phase. The verdicts mean nothing.
var _ = Describe("the built-in claims", Ordered, ContinueOnFailure, func() {
	var pack string
	summaries := map[string]*result.Summary{}
	gap := regexp.MustCompile(`.*(unknown|is not measured|is left out|has no chart|too few trials|has fewer).*`)

	prepare := func(ctx context.Context, text string) (*evidence.File, []evidence.Comparison, error) {
		claims, err := evidence.Parse("claims.yaml", []byte(text))
		if err != nil {
			return nil, nil, err
		}
		var flags evidenceFlags
		newEvidenceCommand(&flags).SetContext(ctx)
		flags.claims, flags.out = filepath.Join(repositoryRoot, "claims.yaml"), "unused"
		comparisons, err := claims.Prepare(flags.describe)
		return claims, comparisons, err
	}
	// mistakeIn returns what keeps the page of these claims from being whole.
	mistakeIn := func(ctx context.Context, text string) error {
		if _, _, err := prepare(ctx, text); err != nil {
			return err
		}
		Expect(result.WriteFile(pack, "claims.yaml", []byte(text))).To(Succeed())
		judged, err := evidence.Judge(pack)
		if err != nil {
			return err
		}
		for _, run := range judged.Runs {
			if summaries[run.Name] == nil && strings.Contains(text, run.Name+"/") { // only charts need one
				summaries[run.Name], err = analysis.Summarize(run.Folder)
				Expect(err).NotTo(HaveOccurred())
			}
		}
		written, err := reports.Evidence(judged, summaries)
		Expect(err).NotTo(HaveOccurred())
		if gaps := gap.FindAll(written.Files[0].Data, -1); gaps != nil {
			return fmt.Errorf("the page has gaps: %q", gaps)
		}
		return nil
	}

	BeforeAll(func(ctx context.Context) {
		programs := GinkgoT().TempDir()
		for _, commit := range []string{"2e45f84dd", "c579ec554", "027f824e7", "4d291127d", "4d291127d-merged"} {
			Expect(os.WriteFile(filepath.Join(programs, "fission-bundle-"+commit), nil, 0o755)).To(Succeed())
		}
		GinkgoT().Setenv("PATH", programs+":"+os.Getenv("PATH"))
		claims, comparisons, err := prepare(ctx, string(rfcClaims))
		Expect(err).NotTo(HaveOccurred())
		pack = GinkgoT().TempDir()
		Expect(evidence.Start(pack, claims, false, nil)).To(Succeed())
		trial, captures := recordedTrial()
		for _, c := range comparisons {
			replicateTrial(evidence.RunDir(pack, c.Name), c.Options, trial, captures)
		}
		for _, h := range claims.Hunts {
			Expect(result.HuntManifest.Write(evidence.HuntDir(pack, h.Name), &result.Hunt{Finished: true})).To(Succeed())
		}
	})

	It("are free of mistakes", func(ctx context.Context) {
		Expect(mistakeIn(ctx, string(rfcClaims))).To(Succeed())
	})

	DescribeTable("would not be with a misspelt", func(ctx context.Context, right, wrong, want string) {
		Expect(string(rfcClaims)).To(ContainSubstring(right))
		Expect(mistakeIn(ctx, strings.Replace(string(rfcClaims), right, wrong, 1))).To(MatchError(ContainSubstring(want)))
	},
		Entry("side", "baseline, env-merged,", "baseline, env-mreged,", "env-mreged"),
		Entry("workload", "workload: mixed", "workload: mxied", "mxied"),
		Entry("parameter", "{functions: 18,", "{fuctions: 18,", "fuctions"),
		Entry("chart", "ladder/waterfall", "ladder/watrefall", `unknown chart "watrefall" (did you mean "waterfall"?)`),
		Entry("fault", "faults_design.tried('all')", "faults_design.tried('lal')", "lal"),
		Entry("phase behind a figure", "best.showChange('heap/live', 'populate')", "best.showChange('heap/live', 'popluate')", "popluate"),
	)

	It("would not be with a misspelt controller, which only leaves gaps in the page", func(ctx context.Context) {
		text := strings.ReplaceAll(string(rfcClaims), "reconciles/*-function", "reconciles/*-fuction")
		Expect(mistakeIn(ctx, text)).To(MatchError(MatchRegexp("-fuction.* is not measured")))
	})
})

// recordedTrial returns a trial of rfc0004 with one phase. It is read some hundred times, so it has no heap profile,
// and of its scrapes only the controllers' totals.
func recordedTrial() (result.Trial, map[string][]byte) {
	GinkgoHelper()
	fixture, err := result.Open("testdata/format1/result")
	Expect(err).NotTo(HaveOccurred())
	trial, captures := fixture.Valid("rfc0004")[0], map[string][]byte{}
	phase := &trial.Phases[0]
	span := &phase.Spans[0]
	phase.Heap, span.First = "", ""
	for _, name := range []string{"wiring.json", phase.Goroutines, phase.MemStats, span.Last} {
		captures[name] = []byte(readFile(filepath.Join(fixture.Dir, trial.Dir, name)))
	}

	unpacked, err := gzip.NewReader(bytes.NewReader(captures[span.Last]))
	Expect(err).NotTo(HaveOccurred())
	scrape, err := io.ReadAll(unpacked)
	Expect(err).NotTo(HaveOccurred())
	totals := regexp.MustCompile(`(?m)^(controller_runtime_(reconcile_total|active_workers|max_concurrent_reconciles)|go_goroutines)\b.*\n`)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	Expect(w.Write(slices.Concat(totals.FindAll(scrape, -1)...))).Error().NotTo(HaveOccurred())
	Expect(w.Close()).To(Succeed())
	captures[span.Last] = packed.Bytes()
	return trial, captures
}

// replicateTrial stores the run that options describe, with the same recorded phase as every phase of every trial.
func replicateTrial(dir string, options bench.Options, recorded result.Trial, captures map[string][]byte) {
	GinkgoHelper()
	run, trial := result.Run{Trials: max(1, options.Trials)}, result.Trial{Attempt: 1}
	phase := recorded.Phases[0]
	for _, planned := range options.Plan.Phases {
		phase.Name = planned.Name
		run.Workload.Phases, trial.Phases = append(run.Workload.Phases, phase.Name), append(trial.Phases, phase)
		op := result.Operation{Phase: phase.Name, Kind: "update-function", Latency: 1, Outcome: result.Converged}
		trial.Operations = append(trial.Operations, slices.Repeat([]result.Operation{op}, planned.Operations)...)
	}
	for _, name := range options.SideNames() {
		run.Sides = append(run.Sides, result.Side{Name: name})
	}
	folder, err := result.Create(dir, run)
	Expect(err).NotTo(HaveOccurred())
	for round := range run.Trials {
		for position, side := range run.Sides {
			trial.Side, trial.Round, trial.Position = side.Name, round+1, position+1
			Expect(folder.AddTrial(trial, captures)).To(Succeed())
		}
	}
}
