package main

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/google/pprof/profile"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a trial", Ordered, ContinueOnFailure, long, func() {
	plane := sharePlane()

	It("takes the optional profiles", func(ctx context.Context) {
		o := plane.quick(ctx, "rfc0004 --profile cpu,block,mutex --workload "+onlyPhases("mixed", "idle", "populate")+small)
		Expect(o.Trials).To(Equal([]int{1}))

		attribution := o.folder.Trials[slices.IndexFunc(o.folder.Trials, func(t result.Trial) bool { return t.Attribution })]
		read := func(name string) *profile.Profile {
			data, err := o.folder.ReadCapture(attribution, name)
			Expect(err).NotTo(HaveOccurred())
			p, err := profile.ParseData(data)
			Expect(err).NotTo(HaveOccurred())
			return p
		}
		populate := attribution.Phases[1]
		Expect(read(populate.Heap).Period).To(BeEquivalentTo(512))
		Expect(read(populate.CPU).PeriodType.Type).To(Equal("cpu"))
		Expect(read(populate.Block).Sample).NotTo(BeEmpty())
		Expect(read(populate.Mutex).PeriodType.Type).To(Equal("contentions"))
	})

	DescribeTable("of a subject that fails ends the run with its cause", func(ctx context.Context, subject, want string) {
		path := filepath.Join(GinkgoT().TempDir(), "s.yaml")
		writeFile(path, subject)
		_, err := bench.Run(ctx, plane.options(ctx, path))
		Expect(err).To(MatchError(MatchRegexp(want)))
		Expect(exitCode(err)).To(Equal(exitFailed))
	},
		Entry("it crashes", `run: [sh, -c, "echo out of cheese; exit 7"]`, `died \(exit status 7\). The end of its log:\nout of cheese`),
		Entry("it never gets ready", "run: [sleep, 600]\nready: {timeout: 1s}", `not ready after 1s \(it opened no watch`),
	)

	It("gets the control plane of the run before, unless --fresh-planes is given", func(ctx context.Context) {
		args := "rfc0004 --workload " + onlyPhases("mixed", "idle")
		plane.quick(ctx, args)
		Expect(plane.quick(ctx, args).folder.Trials).To(ConsistOf(HaveField("Plane.Reused", true)))
		Expect(plane.quick(ctx, args+" --fresh-planes").folder.Trials).To(ConsistOf(HaveField("Plane.Reused", false)))
	})
})
