package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// The bounds of a call tree. What they cut off stays in its caller's amount.
const (
	// smallestFrame is the share of the largest side's total that a frame needs on some side.
	smallestFrame = 0.001
	maxFrames     = 2000
	maxDepth      = 128
)

// flames returns the call trees of the rows that have profiles.
func (a *analyzer) flames() []result.Flame {
	var flames []result.Flame
	for _, metric := range []string{measure.LiveHeap, measure.Allocated, measure.Goroutines} {
		for _, phase := range slices.Concat(a.summary.Phases, []string{result.AllPhases}) {
			flame := result.Flame{Metric: metric, Phase: phase, Unit: measure.FamilyOf(metric).Unit, Trials: make([]int, len(a.sides))}
			var paths []sidePath
			for i, side := range a.sides {
				trials, _ := side.view(metric, phase).trials()
				for _, t := range trials {
					own, profiled := t.Paths(metric, phase)
					if profiled {
						flame.Trials[i]++
					}
					for _, path := range own {
						paths = append(paths, sidePath{path, i})
					}
				}
			}
			if slices.Max(flame.Trials) > 0 {
				flame.Root, flame.Own = callTree(paths, flame.Trials), amountsBy("function", a.splits(metric, phase))
				flames = append(flames, flame)
			}
		}
	}
	return flames
}

type sidePath struct {
	profiles.Path
	side int
}

// callTree merges paths. It takes the mean over each side's trials, since medians would not add up.
func callTree(paths []sidePath, trials []int) result.Frame {
	root := result.Frame{Values: means(paths, trials)}
	least := smallestFrame * max(1, slices.Max(root.Values))
	root.Children = callees(paths, trials, 0, least)
	for prune(&root, least) > maxFrames {
		least *= 1.25
	}
	return root
}

// splits has each side's parts of a row.
func (a *analyzer) splits(metric, phase string) []map[measure.Part]float64 {
	return lists.Map(a.sides, func(s *side) map[measure.Part]float64 { return s.view(metric, phase).parts() })
}

// amountsBy lists one kind of part in order of name, with the amounts that causes have.
func amountsBy(by string, splits []map[measure.Part]float64) []result.Frame {
	values := map[string][]float64{}
	for i, split := range splits {
		for part, amount := range split {
			if part.By != by || amount == 0 {
				continue
			}
			if values[part.Name] == nil {
				values[part.Name] = make([]float64, len(splits))
			}
			values[part.Name][i] = amount
		}
	}
	return lists.Map(slices.Sorted(maps.Keys(values)), func(name string) result.Frame { return result.Frame{Function: name, Values: values[name]} })
}

func means(paths []sidePath, trials []int) []float64 {
	values := make([]float64, len(trials))
	for _, path := range paths {
		values[path.side] += path.Amount
	}
	for side, n := range trials {
		values[side] /= float64(max(1, n))
	}
	return values
}

// callees returns, in order of name, the frames at a depth of paths that agree above it.
func callees(paths []sidePath, trials []int, depth int, least float64) []result.Frame {
	groups := map[string][]sidePath{}
	for _, path := range paths {
		if depth < min(len(path.Functions), maxDepth) {
			groups[path.Functions[depth]] = append(groups[path.Functions[depth]], path)
		}
	}
	var frames []result.Frame
	for _, function := range slices.Sorted(maps.Keys(groups)) {
		if values := means(groups[function], trials); slices.Max(values) >= least {
			frames = append(frames, result.Frame{Function: function, Values: values, Children: callees(groups[function], trials, depth+1, least)})
		}
	}
	return frames
}

// prune drops the frames that reach least on no side, and counts those that remain.
func prune(f *result.Frame, least float64) int {
	f.Children = slices.DeleteFunc(f.Children, func(child result.Frame) bool { return slices.Max(child.Values) < least })
	count := 1
	for i := range f.Children {
		count += prune(&f.Children[i], least)
	}
	return count
}

// breakdowns split the headlines by process, and list the largest packages and functions of the rows that have profiles.
func (a *analyzer) breakdowns() []result.Breakdown {
	var all []result.Breakdown
	for _, m := range a.summary.Metrics {
		if m.Headline {
			splits := lists.Map(a.sides, func(s *side) map[measure.Part]float64 { return s.view(m.Name, m.Phase).partsOf(s.trials, stats.Median) })
			for i, side := range a.sides {
				if len(side.Processes) < 2 {
					splits[i] = nil
				}
			}
			if parts := largestParts("process", splits); len(parts) > 0 {
				all = append(all, result.Breakdown{Metric: m.Name, Phase: m.Phase, Unit: m.Unit, By: "process", Parts: parts})
			}
		}
		if !slices.Contains([]string{"goroutines/own", measure.LiveHeap, measure.Allocated, measure.CPU}, m.Name) {
			continue
		}
		splits := a.splits(m.Name, m.Phase)
		for _, by := range []string{"package", "function"} {
			if parts := largestParts(by, splits); len(parts) > 0 {
				all = append(all, result.Breakdown{Metric: m.Name, Phase: m.Phase, Unit: m.Unit, By: by, Fine: a.fineHeap, Parts: parts})
			}
		}
	}
	return all
}

// largestParts ranks parts by the side on which each is largest, and also keeps those in which the sides differ most.
func largestParts(by string, splits []map[measure.Part]float64) (parts []result.Part) {
	const most = 15
	ranked := lists.Filter(amountsBy(by, splits), func(f result.Frame) bool { return slices.Max(f.Values) > 0 })
	slices.SortStableFunc(ranked, func(x, y result.Frame) int { return cmp.Compare(slices.Max(y.Values), slices.Max(x.Values)) })
	spread := func(f result.Frame) float64 { return slices.Max(f.Values) - slices.Min(f.Values) }
	differing := lists.First(slices.SortedStableFunc(slices.Values(ranked), func(x, y result.Frame) int { return cmp.Compare(spread(y), spread(x)) }), most)
	for i, f := range ranked {
		if i >= most && !slices.ContainsFunc(differing, func(d result.Frame) bool { return d.Function == f.Function }) {
			continue
		}
		part := result.Part{Name: f.Function, Values: make([]*float64, len(splits))}
		for i, split := range splits {
			if split != nil {
				part.Values[i] = &f.Values[i]
			}
		}
		parts = append(parts, part)
	}
	return parts
}
