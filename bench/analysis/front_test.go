package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("The front", func() {
	shapes := []string{"t", "t,x=1,y.z=a", "t,x=1,y.z=b", "t,x=2,y.z=a", "t,x=2,y.z=b"}
	frontOf := func(names []string, sides ...operator) *result.Front {
		f := record(GinkgoT().TempDir(), 1, 4, sides...)
		for i, t := range f.Trials {
			f.Trials[i].Side = names[t.Position-1]
		}
		for i, name := range names {
			f.Run.Sides[i].Name = name
		}
		return summarize(f).Front
	}
	writes := func(n int64) func(*result.Trial, map[string][]byte) {
		return everyPhase(func(p *result.Phase) { p.API.Requests[0].Count += n })
	}

	It("has the shapes that trade one cost for another, and never a wrong one", func() {
		wrong := operator{edit: everyPhase(func(p *result.Phase) { p.Violations = []result.Violation{{Kind: "stale", Object: "w"}} })}
		front := frontOf(shapes, operator{goroutines: 20, retained: 2e6}, operator{goroutines: 20}, operator{retained: 4e6}, wrong, operator{goroutines: 20})
		Expect(front.Keys).To(Equal([]string{"x", "y.z"}))
		Expect(front.Rows).To(HaveLen(4))
		Expect(front.Shapes).To(Equal([]result.FrontShape{
			{Side: "t", Standing: result.Beaten, BeatenBy: []string{shapes[1], shapes[4]}},
			{Side: shapes[1], Values: []string{"1", "a"}, Standing: result.OnFront},
			{Side: shapes[2], Values: []string{"1", "b"}, Standing: result.OnFront},
			{Side: shapes[3], Values: []string{"2", "a"}, Standing: result.WrongShape},
			{Side: shapes[4], Values: []string{"2", "b"}, Standing: result.OnFront},
		}), "the second and the last shape differ by noise alone")
	})

	It("marks a shape that is better than the reference in every row", func() {
		costly := operator{goroutines: 20, retained: 2e6, delay: 1, edit: writes(50)}
		Expect(frontOf(shapes, costly, costly, operator{}, operator{delay: 1}, costly).Shapes).To(HaveExactElements(
			HaveField("BetterInAll", false), HaveField("BetterInAll", false), HaveField("BetterInAll", true), HaveField("BetterInAll", false), HaveField("BetterInAll", false)))
	})

	DescribeTable("is absent from a run that is no search", func(names ...string) {
		Expect(frontOf(names, make([]operator, len(names))...)).To(BeNil())
	},
		Entry("of one key", "t", "t,x=1", "t,x=2", "t,x=3"),
		Entry("of one shape", "t", "t,x=1,y=1"),
		Entry("with another topology", "t", "t,x=1,y=1", "t,x=1,y=2", "t,x=2,y=1", "u,x=2,y=2"),
	)
})
