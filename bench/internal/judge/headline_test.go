package judge

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

func TestLevelPhases(t *testing.T) {
	for middle, want := range map[string]string{"rest": "rest", "other": "populate"} {
		loaded, last := LevelPhases(result.Trial{
			Phases:     []result.Phase{{Name: "idle"}, {Name: "populate"}, {Name: middle}, {Name: "drain"}},
			Operations: []result.Operation{{Phase: "populate"}, {Phase: "drain"}},
		})
		NewWithT(t).Expect([]string{loaded, last}).To(HaveExactElements(want, "drain"))
	}
}
