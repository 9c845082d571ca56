package analysis

import (
	"maps"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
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
				trials, _ := side.sourceTrials(metric)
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
				flame.Root, flame.Own = callTree(paths, flame.Trials), a.ownAmounts(judge.Pair{Metric: metric, Phase: phase})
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

// ownAmounts lists the functions of a row, with the amounts that its causes have.
func (a *analyzer) ownAmounts(pair judge.Pair) []result.Frame {
	values := map[string][]float64{}
	for i, side := range a.sides {
		for part, amount := range side.parts(pair) {
			if part.By != "function" || amount == 0 {
				continue
			}
			if values[part.Name] == nil {
				values[part.Name] = make([]float64, len(a.sides))
			}
			values[part.Name][i] = amount
		}
	}
	var frames []result.Frame
	for _, function := range slices.Sorted(maps.Keys(values)) {
		frames = append(frames, result.Frame{Function: function, Values: values[function]})
	}
	return frames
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
