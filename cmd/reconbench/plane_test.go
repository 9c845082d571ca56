package main

import (
	"context"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
)

const (
	functionNamespace = "fission-function"
	// across puts the workloads in another namespace than their Functions.
	across = ",function-namespace=" + functionNamespace
	// pollFast frees a worker soon after its Function's pods are ready.
	pollFast = ",wait-interval=100ms"
)

// sharedPlane runs the trials of an Ordered container on one control plane. It runs them in this process and draws
// no chart, because a cold start and a report each cost more than a short trial.
type sharedPlane struct{ series envtest.Series }

func sharePlane() *sharedPlane {
	p := &sharedPlane{}
	AfterAll(func() { Expect(p.series.Close()).To(Succeed()) })
	return p
}

// options reads the arguments of `run --quick`, split at spaces. A topology polls fast unless it says otherwise.
func (p *sharedPlane) options(ctx context.Context, args string) bench.Options {
	GinkgoHelper()
	var flags runFlags
	cmd := &cobra.Command{}
	cmd.SetContext(ctx)
	cmd.SetErr(GinkgoWriter)
	flags.register(cmd)
	out := filepath.Join(GinkgoT().TempDir(), "out")
	Expect(cmd.ParseFlags(append([]string{"--quick", tolerateLag, "--set=idle=1ms", "--out", out}, strings.Fields(args)...))).To(Succeed())
	sides := cmd.Flags().Args()
	for i, side := range sides {
		if !isSubjectFile(side) && !strings.Contains(side, "wait-interval=") {
			sides[i] += pollFast
		}
	}
	options, err := flags.runOptions(sides)
	Expect(err).NotTo(HaveOccurred())
	for i := range options.Sides {
		side := &options.Sides[i]
		if !isSubjectFile(sides[i]) {
			side.Name, side.Bin = strings.TrimSuffix(side.Name, pollFast), binary
		}
		// Only sides with the same namespaces can share a plane.
		side.Namespaces = append(side.Namespaces, functionNamespace)
	}
	options.Series = &p.series
	return options
}

// quick runs one trial of each side.
func (p *sharedPlane) quick(ctx context.Context, args string) outcome {
	GinkgoHelper()
	return runInProcess(ctx, p.options(ctx, args))
}

// onlyPhases returns a workload file that has, of a built-in one, only phases that run the routine of their name.
func onlyPhases(workload string, phases ...string) string {
	path := filepath.Join(GinkgoT().TempDir(), "workload.yaml")
	writeFile(path, "{format: 1, linger: 0s, extends: "+workload+", phases: [{name: "+strings.Join(phases, "}, {name: ")+"}]}")
	return path
}

func runInProcess(ctx context.Context, options bench.Options) outcome {
	GinkgoHelper()
	Expect(bench.Run(ctx, options)).Error().NotTo(HaveOccurred())
	folder, err := result.Open(options.Out)
	Expect(err).NotTo(HaveOccurred())
	summary, err := analysis.Summarize(folder)
	Expect(err).NotTo(HaveOccurred())
	return outcome{Summary: *summary, folder: folder}
}
