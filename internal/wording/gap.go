package wording

import (
	"fmt"

	"github.com/reconbench/reconbench/bench/result"
)

// Gap says why the runs of an evidence pack cannot answer a question. It marks names with backticks.
func Gap(g result.Gap) string {
	switch g.Kind {
	case result.GapNotBegun:
		return fmt.Sprintf("the run `%s` has not begun", g.Run)
	case result.GapIncomplete:
		return fmt.Sprintf("the run `%s` is not complete", g.Run)
	case result.GapNotMeasured:
		return fmt.Sprintf("`%s` is not measured at `%s` in every trial of `%s`", g.Metric, g.Phase, g.Side)
	case result.GapTooFewTrials:
		return fmt.Sprintf("it takes %d trials a side, and the run `%s` has fewer", g.Needed, g.Run)
	case result.GapNoInterval:
		return fmt.Sprintf("the run `%s` has too few trials for an interval", g.Run)
	case result.GapZeroReference:
		return fmt.Sprintf("`%s` is 0 on `%s`, so a change has no share of it", g.Metric, g.Side)
	case result.GapUndecided:
		return "the figures neither confirm nor refute it"
	}
	return string(g.Kind)
}
