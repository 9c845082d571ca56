package wording

import (
	"fmt"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

var gaps = map[result.GapKind]string{
	result.GapNotBegun:      "the run `{run}` has not begun",
	result.GapIncomplete:    "the run `{run}` is not complete",
	result.GapNotMeasured:   "`{metric}` is not measured at `{phase}` in every trial of `{side}`",
	result.GapTooFewTrials:  "it takes {needed} trials a side, and the run `{run}` has fewer",
	result.GapNoInterval:    "the run `{run}` has too few trials for an interval",
	result.GapZeroReference: "`{metric}` is 0 on `{side}`, so a change has no share of it",
	result.GapUndecided:     "the figures neither confirm nor refute it",
}

// Gap says why the runs of an evidence pack cannot answer a question. It marks names with backticks.
func Gap(g result.Gap) string {
	return strings.NewReplacer("{run}", g.Run, "{side}", g.Side, "{metric}", g.Metric, "{phase}", g.Phase, "{needed}", fmt.Sprint(g.Needed)).Replace(gaps[g.Kind])
}
