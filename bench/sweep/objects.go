package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// population is the objects whose number follows the key.
type population struct {
	// names are the sets of the objects, unless the workload gave their creation a name of its own.
	names []string
	// counts has their number at each point.
	counts []int
	// creating names the phases that create them, and resting is a later one that only holds them, if there is one.
	creating []string
	resting  string
}

// record is the trial that stands for a finished point's plan.
func (p point) record() result.Trial { return p.trials[0][0].Record }

// populationOf returns nil unless the key adds objects. It goes by what the trials created, and not by the key's name.
func populationOf(finished []point) *population {
	if len(finished) < 2 || finished[0].X == nil {
		return nil
	}
	first, last := finished[0].record(), finished[len(finished)-1].record()
	// Only the phases that every point reached can be compared.
	phases := first.Phases
	for _, point := range finished {
		phases = phases[:min(len(phases), len(point.record().Phases))]
	}
	var p *population
	from, added := len(phases), 0
	for phase := range phases {
		names := grown(existing(first, phase), existing(last, phase))
		counts := lists.Map(finished, func(at point) int { return sum(existing(at.record(), phase), names) })
		// Churn adds a few objects by chance, so a later phase counts only if it adds half as many again.
		switch rise := counts[len(counts)-1] - counts[0]; {
		case followsKey(finished, counts) && 2*rise >= 3*added:
			from, added = min(from, phase), rise
			p = &population{names: names, counts: counts, creating: phaseNames(phases[from : phase+1])}
		case p != nil && p.resting == "" && isQuiet(last, phase) && 2*sum(existing(last, phase), p.names) > slices.Max(p.counts):
			p.resting = phases[phase].Name
		}
	}
	return p
}

// followsKey asks for an object or more for each unit of the key, which the creates among a churn's operations do not give.
func followsKey(points []point, counts []int) bool {
	for i := 1; i < len(points); i++ {
		if float64(counts[i]-counts[i-1]) < *points[i].X-*points[i-1].X {
			return false
		}
	}
	return true
}

// existing counts the objects at the end of a phase, by the names that a [population] has.
func existing(t result.Trial, phase int) map[string]int {
	counts := map[string]int{}
	for _, created := range measure.Existing(t, phase) {
		counts[strings.TrimPrefix(created.Kind, "create-")]++
	}
	return counts
}

func grown(before, after map[string]int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(kind string) bool { return after[kind] <= before[kind] })
}

func sum(counts map[string]int, kinds []string) int {
	return lists.Sum(kinds, func(kind string) int { return counts[kind] })
}

// isQuiet says whether a phase after the first has no operation and no fault.
func isQuiet(t result.Trial, index int) bool {
	phase := t.Phases[index]
	return !phase.Down &&
		!slices.ContainsFunc(t.Operations, func(o result.Operation) bool { return o.Phase == phase.Name }) &&
		!slices.ContainsFunc(t.Faults, func(f result.Fault) bool { return f.At > t.Phases[index-1].End && f.At <= phase.End })
}

func phaseNames(phases []result.Phase) []string {
	return lists.Map(phases, func(phase result.Phase) string { return phase.Name })
}
