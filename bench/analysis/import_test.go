package analysis_test

import (
	"os"
	"path/filepath"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

func diff(before, after string) *result.Summary {
	GinkgoHelper()
	f := must(analysis.Import(before, after, filepath.Join(GinkgoT().TempDir(), "out")))
	return summarize(must(result.Open(f.Dir)))
}

func medians(s *result.Summary, name string) [2]float64 {
	GinkgoHelper()
	return [2]float64{*value(s, name, "capture", 0).Median, *value(s, name, "capture", 1).Median}
}

var _ = Describe("Import", func() {
	var dir string
	BeforeEach(func() { dir = GinkgoT().TempDir() })
	write := func(name string, data []byte) string {
		file := filepath.Join(dir, name)
		Expect(os.MkdirAll(filepath.Dir(file), 0o755)).To(Succeed())
		Expect(os.WriteFile(file, data, 0o644)).To(Succeed())
		return file
	}
	goroutines := func(n int) []byte { return encode([]string{profiles.Goroutines}, stack(plantedFunc, n)) }

	It("judges folders of samples", func() {
		for i := range 4 {
			write("old/"+strconv.Itoa(i)+"/dump", goroutines(10))
			write("new/"+strconv.Itoa(i)+"/dump", goroutines(12))
		}
		write("new/4/dump", goroutines(12))
		write("new/4/second", goroutines(99))
		s := diff(filepath.Join(dir, "old"), filepath.Join(dir, "new"))
		Expect(s.Sides).To(Equal([]string{"old", "new"}))
		Expect(s.Trials).To(Equal([]int{4, 5}))
		Expect(headlines(s, result.Worse)).To(ConsistOf("goroutines/total@capture"))
		Expect(s.Warnings).To(ConsistOf(ContainSubstring("was used and not second")))
	})

	DescribeTable("refuses bad input and leaves no folder", func(after func() []byte, cause string) {
		out, file := filepath.Join(dir, "out"), write("after", after())
		_, err := analysis.Import(write("before", goroutines(1)), file, out)
		Expect(err).To(MatchError(analysis.ErrBadInput))
		Expect(err).To(MatchError(And(ContainSubstring(file), ContainSubstring(cause))))
		Expect(out).NotTo(BeADirectory())
	},
		Entry("an error page", func() []byte { return []byte("<html>502</html>") }, "HTML"),
		Entry("another kind", func() []byte {
			return encode([]string{profiles.InuseObjects, profiles.InuseSpace}, stack(plantedFunc, 1, 8))
		}, "a heap profile"),
	)

	Context("on captures of Fission's executor", func() {
		var before, after string
		BeforeEach(func() {
			reference := os.Getenv("RECONBENCH_REFERENCE_DIR")
			if reference == "" {
				Skip("RECONBENCH_REFERENCE_DIR is not set")
			}
			before, after = filepath.Join(reference, "profiles", "4395fbefb"), filepath.Join(reference, "profiles", "c579ec554-w1")
		})

		DescribeTable("gives the RFC's rows and warns of the upgrade", func(file string) {
			s := diff(filepath.Join(before, file), filepath.Join(after, file))
			for name, want := range map[string][2]float64{
				"rfc/machinery": {27, 18}, "rfc/workers": {9, 6}, "rfc/workqueue": {34, 7}, "rfc/reflectors": {24, 20},
				"rfc/processors": {12, 10}, "rfc/listeners": {22, 20}, "rfc/sources": {9, 6},
				"goroutines/total": {229, 220}, "goroutines/worker": {9, 6}, "goroutines/controller": {18, 12}, "goroutines/queue": {24, 36},
				"goroutines/listener": {22, 20}, "goroutines/informer": {66, 58}, "goroutines/watch": {24, 20},
			} {
				Expect(medians(s, name)).To(Equal(want), name)
			}
			var sum float64
			for _, class := range profiles.Classes("") {
				sum += medians(s, "goroutines/"+class)[1]
			}
			Expect(sum).To(Equal(220.0))
			Expect(s.Warnings).To(ContainElements(
				ContainSubstring("controller-runtime version (v0.23.1 and v0.24.1)"),
				ContainSubstring("queue implementation (classic and priority)"),
			))
		},
			Entry("protobuf", "goroutine.pb.gz"),
			Entry("debug=1", "goroutine.debug1.txt"),
			Entry("debug=2", "goroutine.debug2.txt"),
			Entry("folders", ""),
		)

		It("names the same functions in every format", func() {
			for _, file := range []string{"goroutine.debug1.txt", "goroutine.debug2.txt"} {
				s := diff(filepath.Join(after, "goroutine.pb.gz"), filepath.Join(after, file))
				Expect(s.Breakdowns).NotTo(BeEmpty())
				for _, part := range s.Breakdowns[0].Parts {
					Expect(*part.Values[1]).To(Equal(*part.Values[0]), part.Name)
				}
			}
		})

		It("takes a folder as one sample, with its heap's sampling error and only the levels of its metrics", func() {
			s := diff(before, after)
			Expect(s.Trials).To(Equal([]int{1, 1}))
			Expect(s.Warnings).To(ContainElement(MatchRegexp(`sampling error of ±[\d.]+ MB`)))
			Expect(medians(s, "controllers/count")).To(Equal([2]float64{9, 6}))
			Expect(s.Metrics).NotTo(ContainElement(HaveField("Name", "reconciles/total")))
		})
	})
})
