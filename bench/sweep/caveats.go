package sweep

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

func pointCaveats(s *result.Sweep, points []point) (caveats []result.Caveat) {
	unfinished := lists.Map(inState(points, result.Unfinished), func(p point) string { return p.Value })
	if len(unfinished) > 0 {
		caveats = append(caveats, result.Caveat{Kind: result.SweepUnfinished, Points: unfinished})
	}
	for _, p := range inState(points, result.Lagged) {
		caveats = append(caveats, result.Caveat{Kind: result.SweepLagged, Points: []string{p.Value}, Detail: finalLag(p.folder)})
	}
	finished := inState(points, result.Finished)
	timings := s.Sizing != nil || slices.ContainsFunc(s.Series, func(series result.Series) bool { return measure.IsTiming(series.Name) })
	if len(finished) > 0 && (finished[0].folder.Run.Trials == 1 || timings && len(measure.Able(finished[0].trials[0], measure.CPU)) == 1) {
		caveats = append(caveats, result.Caveat{Kind: result.SweepSingleTrial})
	}
	if slices.ContainsFunc(finished, func(p point) bool { return !slices.Equal(p.folder.Run.Programs, finished[0].folder.Run.Programs) }) {
		caveats = append(caveats, result.Caveat{Kind: result.SweepProgramChanged})
	}
	return caveats
}

// requestCaveats names what was asked for in vain. A misspelt controller or resource would otherwise pass for a cost of zero.
func requestCaveats(s *result.Sweep, plan result.SweepPlan, trials []*measure.Trial) (caveats []result.Caveat) {
	if len(plan.SizeFor) > 0 && s.Sizing == nil {
		caveats = append(caveats, result.Caveat{Kind: result.SweepNoSizing})
	}
	seen := measure.Names(trials)
	for _, series := range s.Series {
		if !slices.Contains(seen, series.Name) {
			caveats = append(caveats, result.Caveat{Kind: result.SweepUnknownMetric, Metric: series.Name})
		}
	}
	return caveats
}

func capacityCaveats(capacities []result.Capacity, points []point) (caveats []result.Caveat) {
	for side, c := range capacities {
		var heldAbove []string
		for i, p := range points {
			if c.BrokeAt != nil && *p.X > *c.BrokeAt && c.Loads[i] != nil && c.Loads[i].Held {
				heldAbove = append(heldAbove, p.Value)
			}
		}
		if len(heldAbove) > 0 {
			caveats = append(caveats, result.Caveat{Kind: result.SweepHeldAbove, Side: c.Side, Points: heldAbove})
		}
		if i := slices.IndexFunc(points, func(p point) bool { return ptr.Equal(p.X, c.Rate) }); i >= 0 {
			if sending, _, _ := spans(points[i].trials[side][0].Record, c.Loads[i].Phase); sending < c.Bound {
				caveats = append(caveats, result.Caveat{Kind: result.SweepShortLoad, Side: c.Side, Points: []string{points[i].Value}, Seconds: sending})
			}
		}
	}
	return caveats
}

// pointWarnings passes on the faults and the warnings of the finished points, each once.
func pointWarnings(sides []string, points []point, summaries []*result.Summary) (caveats []result.Caveat) {
	for i, summary := range summaries {
		if summary == nil || points[i].State != result.Finished {
			continue
		}
		rename := sweepNames(points[i].folder.Run.Sides, sides)
		for _, text := range slices.Concat(wording.Faults(summary), summary.Warnings) {
			text = rename.Replace(text)
			same := slices.IndexFunc(caveats, func(c result.Caveat) bool { return c.Detail == text })
			if same < 0 {
				same, caveats = len(caveats), append(caveats, result.Caveat{Kind: result.SweepPointWarning, Detail: text})
			}
			caveats[same].Points = append(caveats[same].Points, points[i].Value)
		}
	}
	return caveats
}

// sweepNames calls a point's sides by the sweep's names, which lack the value of a varied knob.
func sweepNames(sides []result.Side, inSweep []string) *strings.Replacer {
	var pairs [][]string
	for i, name := range inSweep {
		pairs = append(pairs, []string{sides[i].Name, name})
	}
	// Backwards, so that "a,n=1#2" is tried before "a,n=1".
	slices.SortFunc(pairs, func(a, b []string) int { return slices.Compare(b, a) })
	return strings.NewReplacer(slices.Concat(pairs...)...)
}
