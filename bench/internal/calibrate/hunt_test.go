package calibrate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/hunt"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads"
)

// plantedBugs hunts with every kind of fault in each version of the fragile operator.
func plantedBugs(b *testing.B) {
	bin := build(b, "examples/greeter/cmd/fragile")
	wanted := map[result.FaultKind]string{
		result.FaultCrash: "missing", result.FaultError: "leaked", result.FaultTimeout: "rebuilt", result.FaultRefusal: "leaked",
		result.FaultDowntime: "leaked", result.FaultRelist: "missing", result.FaultLag: "leaked", result.FaultNeverReady: "stale",
	}
	for _, fault := range result.FaultKinds() {
		b.Run(string(fault), func(b *testing.B) {
			h := huntIn(b, bin, string(fault), 1, hunt.Options{NoPairs: true})
			if !slices.ContainsFunc(h.Findings, func(f result.HuntFinding) bool { return f.Kind == wanted[fault] && slices.Contains(f.ReachedBy, fault) }) {
				b.Errorf("no %s was reached by %s", wanted[fault], fault)
			}
		})
	}
}

func soundOperator(b *testing.B) {
	bin := build(b, "examples/greeter/cmd/fragile")
	for seed := uint64(1); seed <= 3; seed++ {
		b.Run(fmt.Sprint("seed", seed), func(b *testing.B) {
			h := huntIn(b, bin, "", seed, hunt.Options{})
			NewWithT(b).Expect(h.Findings).To(BeEmpty())
			NewWithT(b).Expect(h.PairTally().Tried).To(BeNumerically(">", 0))
		})
	}
}

func huntIn(b *testing.B, bin, bug string, seed uint64, o hunt.Options) *result.Hunt {
	g := NewWithT(b)
	spec, err := workloads.Load(greeterWorkload, nil)
	g.Expect(err).NotTo(HaveOccurred())
	side := bench.Subject{Name: "fragile", Bin: bin, Run: []string{"{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", "--bug=" + bug}}
	o.Run = bench.Options{Sides: []bench.Subject{side}, Parallel: bench.AutoParallel, Out: filepath.Join(root, "results", "calibrate", filepath.FromSlash(b.Name())[len("BenchmarkCalibrate/"):])}
	o.Run.Plan, err = spec.Plan(seed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.RemoveAll(o.Run.Out)).To(Succeed())
	h, err := hunt.Run(b.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	b.Logf("%.0f s; points %+v, pairs %+v", h.Seconds, h.Tally(result.FaultKinds()...), h.PairTally())
	for _, f := range h.Findings {
		b.Logf("%s, in %d of %d runs; %d plans, by %s", wording.HuntFinding(f), f.Repeats, f.Runs, f.Plans, f.ReachedBy)
	}
	return h
}
