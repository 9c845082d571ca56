package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
)

func (a *analyzer) caveats(summaries []*result.Summary) []result.SweepCaveat {
	var caveats []result.SweepCaveat
	if points := a.where(func(i int) bool { return a.Points[i].State == result.Unfinished }); len(points) > 0 {
		caveats = append(caveats, result.SweepCaveat{Kind: result.SweepUnfinished, Points: a.values(points...)})
	}
	for _, i := range a.where(func(i int) bool { return a.Points[i].State == result.Lagged }) {
		caveats = append(caveats, result.SweepCaveat{Kind: result.SweepLagged, Points: a.values(i), Detail: finalLaggedTrial(a.folder.Points[i]).Invalid})
	}
	if finished := a.where(func(i int) bool { return a.Points[i].State == result.Finished }); len(finished) > 0 {
		first := a.folder.Points[finished[0]].Run
		if first.Trials == 1 {
			caveats = append(caveats, result.SweepCaveat{Kind: result.SweepSingleTrial})
		}
		if slices.ContainsFunc(finished, func(i int) bool { return !slices.Equal(a.folder.Points[i].Run.Programs, first.Programs) }) {
			caveats = append(caveats, result.SweepCaveat{Kind: result.SweepProgramChanged})
		}
	}
	if len(a.folder.Plan.SizeFor) > 0 && a.Sizing == nil {
		caveats = append(caveats, result.SweepCaveat{Kind: result.SweepNoSizing})
	}
	return slices.Concat(caveats, a.unknownMetrics(), a.capacityCaveats(), a.pointWarnings(summaries))
}

// unknownMetrics catches a misspelt controller or resource, which would otherwise pass for a cost of zero.
func (a *analyzer) unknownMetrics() []result.SweepCaveat {
	var caveats []result.SweepCaveat
	seen := measure.Names(slices.Concat(slices.Concat(a.trials...)...))
	for _, series := range a.Series {
		if !slices.Contains(seen, series.Name) {
			caveats = append(caveats, result.SweepCaveat{Kind: result.SweepUnknownMetric, Metric: series.Name})
		}
	}
	return caveats
}

func (a *analyzer) capacityCaveats() []result.SweepCaveat {
	var caveats []result.SweepCaveat
	for side, c := range a.Capacities {
		above := a.where(func(i int) bool {
			return c.BrokeAt != nil && *a.Points[i].X > *c.BrokeAt && c.Loads[i] != nil && c.Loads[i].Held
		})
		if len(above) > 0 {
			caveats = append(caveats, result.SweepCaveat{Kind: result.SweepHeldAbove, Side: c.Side, Points: a.values(above...)})
		}
		for _, i := range a.where(func(i int) bool { return c.Rate != nil && *a.Points[i].X == *c.Rate }) {
			if sending, _, _ := spans(a.trials[i][side][0].Record, c.Loads[i].Phase); sending < c.Bound {
				caveats = append(caveats, result.SweepCaveat{Kind: result.SweepShortLoad, Side: c.Side, Points: a.values(i), Seconds: sending})
			}
		}
	}
	return caveats
}

// pointWarnings passes on the faults and the warnings of the finished points, each once.
func (a *analyzer) pointWarnings(summaries []*result.Summary) []result.SweepCaveat {
	var caveats []result.SweepCaveat
	for i, summary := range summaries {
		if summary == nil || a.Points[i].State != result.Finished {
			continue
		}
		rename := a.sweepNames(a.folder.Points[i].Run.Sides)
		for _, text := range slices.Concat(wording.Faults(summary), summary.Warnings) {
			text = rename.Replace(text)
			same := slices.IndexFunc(caveats, func(c result.SweepCaveat) bool { return c.Detail == text })
			if same < 0 {
				same, caveats = len(caveats), append(caveats, result.SweepCaveat{Kind: result.SweepPointWarning, Detail: text})
			}
			caveats[same].Points = append(caveats[same].Points, a.Points[i].Value)
		}
	}
	return caveats
}

// sweepNames calls a point's sides by the sweep's names, which lack the value of a varied knob.
func (a *analyzer) sweepNames(sides []result.Side) *strings.Replacer {
	names := map[string]string{}
	for i, name := range a.Sides {
		names[sides[i].Name] = name
	}
	var pairs []string
	// Backwards, so that "a,n=1#2" is tried before "a,n=1".
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		pairs = append(pairs, name, names[name])
	}
	return strings.NewReplacer(pairs...)
}
