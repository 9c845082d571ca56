// This suite shows a comparison inside an operator's own Ginkgo tests. Run it with `go test ./examples/suite -ginkgo.v`.
package suite_test

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/reports"
	"github.com/reconbench/reconbench/workloads"
)

func TestOperator(t *testing.T) {
	RegisterFailHandler(Fail)
	envtest.DiscardLibraryLogs()
	// The operator is then built from the packages that `go test` has compiled already.
	t.Setenv("GOFLAGS", "-trimpath=false "+os.Getenv("GOFLAGS"))
	RunSpecs(t, "operator")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

// operator is the program under test, with some flags. bench.LoadSubject reads the same from a subject file.
func operator(name string, flags ...string) bench.Subject {
	return bench.Subject{
		Name:    name,
		Package: "../greeter/cmd/planted",
		Run:     append([]string{"{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", "--pprof-bind-address={{.PprofAddr}}"}, flags...),
	}
}

var _ = It("spares the apiserver a read in each reconcile by using its cache", func(ctx context.Context) {
	workload, err := workloads.Load("../greeter/.reconbench/workload.yaml", map[string]string{"greetings": "4", "operations": "4", "timeout": "1m"})
	Expect(err).NotTo(HaveOccurred())
	plan, err := workload.Plan(1)
	Expect(err).NotTo(HaveOccurred())

	folder, err := bench.Run(ctx, bench.Options{
		Sides: []bench.Subject{operator("live", "--extra-get"), operator("cached")},
		Plan:  plan,
		Out:   GinkgoT().TempDir(),
		Log:   GinkgoWriter,
		// One trial a side is enough for counts. For verdicts leave both out, and assert on a Value's
		// Verdict, or set Gate to bench.DefaultGate() and assert on the summary's Gate.
		Quick:  true,
		MaxLag: time.Minute,
	})
	Expect(err).NotTo(HaveOccurred())
	summary, err := analysis.Summarize(folder)
	Expect(err).NotTo(HaveOccurred())
	Expect(reports.Terminal(GinkgoWriter, folder, summary, reports.TerminalOptions{})).To(Succeed())

	Expect(summary.Violations).To(BeEmpty())
	reads, found := summary.Metric("api/get/greetings", result.AllPhases)
	Expect(found).To(BeTrue())
	live, cached := reads.Values[0], reads.Values[1]
	Expect(live.Median).To(HaveValue(BeNumerically(">=", 4)))
	Expect(cached.Median).To(HaveValue(BeZero()))
})
