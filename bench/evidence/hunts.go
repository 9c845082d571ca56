package evidence

import (
	"slices"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// hunted gives a hunt's figures to expressions.
type hunted result.EvidenceHunt

func (h hunted) checkFinished() error {
	switch {
	case h.Hunt == nil:
		return gapError{Kind: result.GapNotBegun, Run: h.Name}
	case !h.Hunt.Finished:
		return gapError{Kind: result.GapIncomplete, Run: h.Name}
	}
	return nil
}

func (h hunted) findings() ([]string, error) {
	if err := h.checkFinished(); err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(lists.Map(h.Hunt.Findings, wording.HuntFinding))), nil
}

// counting returns a method that gives one count of a kind of fault, or of all.
func counting(pick func(result.Tally) int) func(hunted, string) (float64, error) {
	return func(h hunted, name string) (float64, error) {
		if valid := append(result.FaultNames(), "all"); !slices.Contains(valid, name) {
			return 0, yamlfile.Unknown("fault", name, valid)
		}
		if err := h.checkFinished(); err != nil {
			return 0, err
		}
		kinds := result.FaultKinds()
		if name != "all" {
			kinds = []result.FaultKind{result.FaultKind(name)}
		}
		return float64(pick(h.Hunt.Tally(kinds...))), nil
	}
}
