package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

func TestCommand(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(10 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	// Some specs run trials in this process, which then does as the command does.
	envtest.DiscardLibraryLogs()
	collectLazily()
	RunSpecs(t, "reconbench")
}

// Long specs start first, so that no process is left with one at the end. Ginkgo orders top-level containers only.
const (
	long    = SpecPriority(1)
	longest = SpecPriority(2)
)

// slow marks the specs that `make test` leaves to `make test-slow`.
var slow = Label("slow")

var binary string

var _ = SynchronizedBeforeSuite(func() []byte {
	// `make test` has linked the command already.
	if path := os.Getenv("RECONBENCH_TEST_BINARY"); path != "" {
		return []byte(path)
	}
	path, err := gexec.Build("github.com/reconbench/reconbench/cmd/reconbench", "-ldflags=-w")
	Expect(err).NotTo(HaveOccurred())
	return []byte(path)
}, func(path []byte) {
	binary = string(path)
	// Specs build operators, and debug information is most of the cost of a link.
	// With -trimpath, every library that the suite was compiled with would be compiled again.
	flags, err := exec.Command("go", "env", "GOFLAGS").Output()
	Expect(err).NotTo(HaveOccurred())
	GinkgoT().Setenv("GOFLAGS", strings.TrimSpace("-ldflags=-w -trimpath=false "+string(flags)))
})

var _ = SynchronizedAfterSuite(func() {}, gexec.CleanupBuildArtifacts)

// start runs the command in dir, as a user would.
func start(dir string, args ...string) *gexec.Session {
	GinkgoHelper()
	cmd := exec.Command(binary, args...)
	cmd.Dir = dir
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

// succeed runs the command in an empty folder and returns its stdout.
func succeed(args ...string) string {
	GinkgoHelper()
	session := start(GinkgoT().TempDir(), args...)
	Eventually(session).Should(gexec.Exit(0))
	return string(session.Out.Contents())
}

// tolerateLag keeps trials valid while other specs load the machine. No spec here judges speed.
const tolerateLag = "--max-lag=1m"

// noSearch keeps a comparison to its workload.
const noSearch = " --explore=0 --no-upgrade "

// outcome is a finished run.
type outcome struct {
	result.Summary
	folder *result.Folder
	stdout string
}

// quick runs one trial of each side. The arguments are split at spaces.
func quick(args string) outcome {
	GinkgoHelper()
	out := filepath.Join(GinkgoT().TempDir(), "out")
	stdout := succeed(append([]string{"run", "--quick", tolerateLag, "--out", out}, strings.Fields(args)...)...)
	o := open(out)
	o.stdout = stdout
	return o
}

func open(dir string) outcome {
	GinkgoHelper()
	var o outcome
	data, err := os.ReadFile(filepath.Join(dir, "summary.json"))
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal(data, &o.Summary)).To(Succeed())
	o.folder, err = result.Open(dir)
	Expect(err).NotTo(HaveOccurred())
	return o
}

// medians returns a metric for each side.
func (o outcome) medians(name, phase string) []float64 {
	GinkgoHelper()
	m, ok := o.Metric(name, phase)
	Expect(ok).To(BeTrue(), "no %s at %s", name, phase)
	var medians []float64
	for _, v := range m.Values {
		Expect(v.Median).NotTo(BeNil(), "%s at %s of %s", name, phase, v.Side)
		medians = append(medians, *v.Median)
	}
	return medians
}

// reconciles adds up, for each side, the reconciles of the controllers for a kind, such as "function".
func (o outcome) reconciles(kind, phase string) []float64 {
	GinkgoHelper()
	sums := make([]float64, len(o.Sides))
	for _, m := range o.Metrics {
		if m.Phase == phase && strings.HasPrefix(m.Name, "reconciles/") && strings.HasSuffix(m.Name, "-"+kind) {
			for side, n := range o.medians(m.Name, phase) {
				sums[side] += n
			}
		}
	}
	return sums
}

// violations returns the distinct sorts of a side's violations at a phase, as in "missing Deployment".
func (o outcome) violations(side int, phase string) []string {
	var sorts []string
	for _, v := range o.Violations {
		if v.Side == o.Sides[side] && v.Phase == phase {
			sorts = append(sorts, v.Kind+" "+strings.Fields(v.Object)[0])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(sorts)))
}

// faults returns the findings that are more than advice.
func (o outcome) faults() []result.SideFinding {
	return slices.DeleteFunc(slices.Clone(o.Findings), func(f result.SideFinding) bool { return f.Advisory })
}

// operations returns a side's operations in a phase.
func (o outcome) operations(side int, phase string) []result.Operation {
	all := o.folder.Valid(o.Sides[side])[0].Operations
	return slices.DeleteFunc(slices.Clone(all), func(op result.Operation) bool { return op.Phase != phase })
}
