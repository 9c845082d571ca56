package calibrate

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

const root = "../../.."

func BenchmarkCalibrate(b *testing.B) {
	envtest.DiscardLibraryLogs()
	b.Run("quiet", func(b *testing.B) { falseAlarms(b, false) })
	b.Run("busy", func(b *testing.B) { falseAlarms(b, true) })
	b.Run("planted", plantedRegressions)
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
	o.Plan, err = spec.Plan(1)
	g.Expect(err).NotTo(HaveOccurred())
	folder, err := bench.Run(b.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	return folder
}
