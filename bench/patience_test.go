package bench

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("the patience with a broken side", func() {
	It("comes only from the phases that a valid trial got right", func() {
		right := result.Trial{
			Phases: []result.Phase{{Name: "idle"}, {Name: "populate"}, {Name: "outage", Violations: []result.Violation{{Kind: "stale"}}}},
			Operations: []result.Operation{
				{Phase: "populate", Outcome: result.Converged, Latency: 1.5},
				{Phase: "populate", Outcome: result.Converged, Latency: 0.2},
				{Phase: "outage", Outcome: result.Converged, Latency: 4},
			},
		}
		invalid := result.Trial{Invalid: "lag", Phases: []result.Phase{{Name: "outage"}}}
		Expect(patienceOf([]result.Trial{right, invalid})).To(Equal(map[string]time.Duration{"idle": leastPatience, "populate": 3 * time.Second}))
	})
})
