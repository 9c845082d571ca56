package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// warner collects the warnings of a sweep.
type warner struct{ *result.Sweep }

func (w warner) warn(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

// at names points, as in "rate=10, 20".
func at(key string, points ...point) string {
	return key + "=" + strings.Join(lists.Map(points, func(p point) string { return p.Value }), ", ")
}

func (w warner) ofPoints(points []point) {
	if unfinished := inState(points, result.Unfinished); len(unfinished) > 0 {
		w.warn("The sweep did not finish %s. 'reconbench sweep --resume' with its folder completes it.", at(w.Key, unfinished...))
	}
	for _, p := range inState(points, result.Lagged) {
		w.warn("The machine could not keep to the plan at %s, so that point has no values: %s.", at(w.Key, p), finalLag(p.folder))
	}
	finished := inState(points, result.Finished)
	if len(finished) > 0 && finished[0].folder.Run.Trials == 1 {
		w.warn("With one trial a point, noise cannot be told from a bend, and an interval rests only on the scatter about its line.")
	}
	if slices.ContainsFunc(finished, func(p point) bool { return !slices.Equal(p.folder.Run.Programs, finished[0].folder.Run.Programs) }) {
		w.warn("A side's program was not the same at every point, so a slope may come from that change.")
	}
}

// ofRequests names what was asked for in vain. A misspelt controller or resource would otherwise pass for a cost of zero.
func (w warner) ofRequests(plan result.SweepPlan, trials []*measure.Trial) {
	if len(plan.SizeFor) > 0 && w.Sizing == nil {
		w.warn("There is no sizing, because the number of objects does not rise with %s at the points that finished.", w.Key)
	}
	seen := measure.Names(trials)
	for _, series := range w.Series {
		if !slices.Contains(seen, series.Name) {
			w.warn("No trial has the metric %s: check its name against a point's summary.json.", series.Name)
		}
	}
}

func (w warner) ofCapacities(points []point) {
	for side, c := range w.Capacities {
		var heldAbove []point
		for i, p := range points {
			switch load := c.Loads[i]; {
			case c.Rate != nil && *p.X == *c.Rate:
				if sending, _, _ := spans(p.trials[side][0].Record, load.Phase); sending < c.Bound {
					w.warn("At %s the load on %s lasted %s, less than the bound, so it shows a burst absorbed and not a rate sustained: plan more operations.",
						at(w.Key, p), c.Side, duration(sending))
				}
			case c.BrokeAt != nil && *p.X > *c.BrokeAt && load != nil && load.Held:
				heldAbove = append(heldAbove, p)
			}
		}
		if len(heldAbove) > 0 {
			w.warn("%s held the bound at %s, above a rate at which it did not, so its capacity is uncertain.", c.Side, at(w.Key, heldAbove...))
		}
	}
}

// passOn repeats the faults and the warnings of the finished points, each once.
func (w warner) passOn(points []point, summaries []*result.Summary) {
	var texts []string
	where := map[string][]point{}
	for i, summary := range summaries {
		if summary == nil || points[i].State != result.Finished {
			continue
		}
		rename := sweepNames(points[i].folder.Run.Sides, w.Sides)
		for _, text := range lists.Map(slices.Concat(wording.Faults(summary), summary.Warnings), rename.Replace) {
			if where[text] == nil {
				texts = append(texts, text)
			}
			where[text] = append(where[text], points[i])
		}
	}
	for _, text := range texts {
		w.warn("At %s: %s", at(w.Key, where[text]...), text)
	}
}

// sweepNames calls a point's sides by the sweep's names, which lack the value of a varied knob.
func sweepNames(sides []result.Side, inSweep []string) *strings.Replacer {
	names := map[string]string{}
	for i, name := range inSweep {
		names[sides[i].Name] = name
	}
	var pairs []string
	// Backwards, so that "a,n=1#2" is tried before "a,n=1".
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		pairs = append(pairs, name, names[name])
	}
	return strings.NewReplacer(pairs...)
}
