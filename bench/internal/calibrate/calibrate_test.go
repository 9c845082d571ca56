package calibrate

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

const (
	root            = "../../.."
	greeterWorkload = root + "/examples/greeter/.reconbench/workload.yaml"
	// subjectVariable names a subject file, with a workload.yaml beside it, that is to be calibrated too.
	subjectVariable = "RECONBENCH_CALIBRATE_SUBJECT"
)

func BenchmarkCalibrate(b *testing.B) {
	envtest.DiscardLibraryLogs()
	subjects := map[string]func(*testing.B) (bench.Subject, string){"model": model, "example": example}
	if os.Getenv(subjectVariable) != "" {
		subjects["own"] = own
	}
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		b.Run(name+"-quiet", func(b *testing.B) { calibrate(b, subjects[name], false, 0) })
		b.Run(name+"-busy", func(b *testing.B) { calibrate(b, subjects[name], true, 0) })
		b.Run(name+"-untimed", func(b *testing.B) { calibrate(b, subjects[name], false, judge.FirstLook) })
	}
	b.Run("planted", plantedRegressions)
	b.Run("hunt-planted", plantedBugs)
	b.Run("hunt-sound", soundOperator)
}

// model, example and own each return a subject and its workload.
func model(b *testing.B) (bench.Subject, string) {
	return bench.Subject{
		Name: "rfc0004", Bin: build(b, "cmd/reconbench"), Ready: bench.Endpoint{URL: "http://{{.MetricsAddr}}/readyz"},
		Run: []string{"{{.Bin}}", "serve", "rfc0004", "--kubeconfig={{.Kubeconfig}}",
			"--metrics-bind-address={{.MetricsAddr}}", "--pprof-bind-address={{.PprofAddr}}"},
	}, "mixed"
}

func example(b *testing.B) (bench.Subject, string) {
	return bench.Subject{
		Name: "reference", Bin: build(b, "examples/greeter/cmd/planted"),
		Run: []string{"{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", "--pprof-bind-address={{.PprofAddr}}"},
	}, greeterWorkload
}

func own(b *testing.B) (bench.Subject, string) {
	file := os.Getenv(subjectVariable)
	subject, err := bench.LoadSubject(file)
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	return subject, filepath.Join(filepath.Dir(file), "workload.yaml")
}

// capture returns the benchmark's result folder, which run fills unless the last one is to be judged again.
func capture(b *testing.B, run func(out string)) *result.Folder {
	g := NewWithT(b)
	out := filepath.Join(root, "results", "calibrate", filepath.Base(b.Name()))
	if os.Getenv("RECONBENCH_REJUDGE") == "" {
		g.Expect(os.RemoveAll(out)).To(Succeed())
		run(out)
	}
	folder, err := result.Open(out)
	g.Expect(err).NotTo(HaveOccurred())
	return folder
}

func build(b *testing.B, pkg string) string {
	bin := filepath.Join(b.TempDir(), "subject")
	output, err := exec.CommandContext(b.Context(), "go", "build", "-o", bin, filepath.Join(root, pkg)).CombinedOutput()
	NewWithT(b).Expect(err).NotTo(HaveOccurred(), string(output))
	return bin
}

func run(b *testing.B, workload string, o bench.Options) *result.Folder {
	g := NewWithT(b)
	spec, err := workloads.Load(workload, nil)
	g.Expect(err).NotTo(HaveOccurred())
	spec.InferRules(o.Sides[0].CRDs)
	o.Parallel = bench.AutoParallel
	o.Plan, err = spec.Plan(1)
	g.Expect(err).NotTo(HaveOccurred())
	folder, err := bench.Run(b.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	return folder
}
