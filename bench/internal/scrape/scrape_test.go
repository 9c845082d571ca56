package scrape_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/scrape"
)

func TestScrape(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "scrape")
}

const page = `# TYPE depth gauge
depth{name="a",priority="0"} 2
depth{name="a",priority="-100"} 3
depth{name="b",priority="0"} 4
# TYPE wait histogram
wait_bucket{name="a",le="+Inf"} 3
wait_sum{name="a"} 1.5
wait_count{name="a"} 3
untyped 7
broken NaN
`

var _ = Describe("Parse", func() {
	It("sums a family, whole and by label", func() {
		m, err := scrape.Parse([]byte(page))
		Expect(err).NotTo(HaveOccurred())
		for name, want := range map[string]float64{"depth": 9, "wait_sum": 1.5, "wait_count": 3, "untyped": 7} {
			sum, ok := m.Sum(name)
			Expect(ok).To(BeTrue(), name)
			Expect(sum).To(Equal(want), name)
		}
		Expect(m.By("depth", "name")).To(Equal(map[string]float64{"a": 5, "b": 4}))
		for _, name := range []string{"absent", "broken"} {
			_, ok := m.Sum(name)
			Expect(ok).To(BeFalse(), name)
		}
	})

	It("passes over a histogram's buckets alone, and still counts their lines", func() {
		m, err := scrape.Parse([]byte(page + "token_bucket{le=\"1\"} 5\n"))
		Expect(m.By("token_bucket", "le"), err).To(Equal(map[string]float64{"1": 5}))
		_, err = scrape.Parse([]byte(page + "<html>\n"))
		Expect(err).To(MatchError(ContainSubstring("line 11")))
	})

	It("reads a summary's sum and count, and not its quantiles", func() {
		Expect(scrape.Parse([]byte("# TYPE pause summary\npause{quantile=\"1\"} 2\npause_sum 3\npause_count 4\n"))).To(Equal(scrape.Metrics{
			"pause_sum": {{Labels: map[string]string{}, Value: 3}}, "pause_count": {{Labels: map[string]string{}, Value: 4}},
		}))
	})

	It("gives the same values when asked for a few families only", func() {
		all, err := scrape.Parse([]byte(page))
		Expect(err).NotTo(HaveOccurred())
		Expect(scrape.ParsePrefixed([]byte(page+"  indented\t2\nmax_depth 8\n"), "depth", "wait_count", "indented", "absent")).To(Equal(scrape.Metrics{
			"depth": all["depth"], "wait_count": all["wait_count"], "indented": {{Labels: map[string]string{}, Value: 2}},
		}))
	})

	It("refuses what is not a scrape", func() {
		_, err := scrape.Parse([]byte("<html>502</html>\n"))
		Expect(err).To(MatchError(ContainSubstring("line 1")))
	})
})
