package bench

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/workloads"
)

var _ = Describe("the schedule", func() {
	It("alternates the order, and ends with attribution", func() {
		Expect(schedule(2, 3, true)).To(Equal([]slot{
			{0, 1, 1}, {1, 1, 2}, {1, 2, 1}, {0, 2, 2}, {0, 3, 1}, {1, 3, 2}, {0, 0, 1}, {1, 0, 2},
		}))
	})

	It("gives any number of sides the same mean position over an even number of rounds", func() {
		for sides := 1; sides <= 8; sides++ {
			positions := make([]int, sides)
			for _, s := range schedule(sides, 6, false) {
				positions[s.side] += s.position
			}
			Expect(positions).To(HaveEach(3 * (sides + 1)))
		}
	})

	It("forecasts from a side's own stages, and else from another's", func() {
		f := newForecast(&workloads.Plan{Phases: []workloads.Phase{{Name: "only"}}})
		f.record(0, 0, 3*time.Second)
		f.record(0, 1, 10*time.Second)
		f.record(1, 0, 5*time.Second)
		Expect(f.left(schedule(2, 2, false)[1:], 1)).To(Equal((10 + 15 + 13) * time.Second))
	})
})

var _ = It("numbers repeated names, whatever was typed", func() {
	var names []string
	for _, side := range withDistinctNames([]Subject{{Name: "a"}, {Name: "a#2"}, {Name: "a"}, {Name: "b"}, {Name: "a"}}) {
		names = append(names, side.Name)
	}
	Expect(names).To(Equal([]string{"a", "a#2", "a#3", "b", "a#4"}))
})

var _ = It("advises a higher lag limit only after trials that lagged", func() {
	Expect(errGaveUp("a", result.Trial{Invalid: "the driver lagged", Lagged: true})).To(MatchError(HaveSuffix("raise --max-lag")))
	Expect(errGaveUp("a", result.Trial{Invalid: "it hangs"})).To(MatchError(
		"a: a trial was invalid 3 times in a row: it hangs. Each attempt's subject.log may say more"))
})
