package sweep

import (
	"maps"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// population is the objects whose number follows the key.
type population struct {
	// kinds are the kinds of the operations that create them.
	kinds []string
	// points are the finished ones, and counts has the number of objects at each.
	points, counts []int
	// creating names the phases that create them, and resting is a later one that only holds them, if there is one.
	creating []string
	resting  string
}

// population returns nil unless the key adds objects. It goes by what the trials created, and not by the key's name.
func (a *analyzer) population() *population {
	p := &population{points: a.where(func(i int) bool { return a.Points[i].X != nil && len(a.trials[i][0]) > 0 })}
	if len(p.points) < 2 {
		return nil
	}
	// Only the phases that every point reached can be compared.
	records, phases := make([]result.Trial, len(p.points)), a.trials[p.points[0]][0][0].Record.Phases
	for i, point := range p.points {
		records[i] = a.trials[point][0][0].Record
		phases = phases[:min(len(phases), len(records[i].Phases))]
	}
	first, last := records[0], records[len(records)-1]
	from, added := -1, 0
	for phase := range phases {
		kinds := grown(existing(first, phase), existing(last, phase))
		var counts []int
		for _, record := range records {
			counts = append(counts, sum(existing(record, phase), kinds))
		}
		// Churn adds a few objects by chance, so a later phase counts only if it adds half as many again.
		switch rise := counts[len(counts)-1] - counts[0]; {
		case a.followsKey(p.points, counts) && 2*rise >= 3*added:
			if from < 0 {
				from = phase
			}
			p.kinds, p.counts, p.creating, p.resting, added = kinds, counts, phaseNames(phases[from:phase+1]), "", rise
		case from >= 0 && p.resting == "" && isQuiet(last, phase) && 2*sum(existing(last, phase), p.kinds) > slices.Max(p.counts):
			p.resting = phases[phase].Name
		}
	}
	if from < 0 {
		return nil
	}
	return p
}

// followsKey asks for an object or more for each unit of the key, which the creates among a churn's operations do not give.
func (a *analyzer) followsKey(points, counts []int) bool {
	for i := 1; i < len(points); i++ {
		if float64(counts[i]-counts[i-1]) < *a.Points[points[i]].X-*a.Points[points[i-1]].X {
			return false
		}
	}
	return true
}

// names are the sets of the objects, unless the workload gave their creation a name of its own.
func (p *population) names() []string {
	var names []string
	for _, kind := range p.kinds {
		names = append(names, strings.TrimPrefix(kind, "create-"))
	}
	return names
}

// existing counts the objects at the end of a phase, by the kind of operation that created them.
func existing(t result.Trial, phase int) map[string]int {
	counts := map[string]int{}
	for _, created := range measure.Existing(t, phase) {
		counts[created.Kind]++
	}
	return counts
}

func grown(before, after map[string]int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(kind string) bool { return after[kind] <= before[kind] })
}

func sum(counts map[string]int, kinds []string) (total int) {
	for _, kind := range kinds {
		total += counts[kind]
	}
	return total
}

// isQuiet says whether a phase after the first has no operation and no fault.
func isQuiet(t result.Trial, index int) bool {
	phase := t.Phases[index]
	return !phase.Down &&
		!slices.ContainsFunc(t.Operations, func(o result.Operation) bool { return o.Phase == phase.Name }) &&
		!slices.ContainsFunc(t.Faults, func(f result.Fault) bool { return f.At > t.Phases[index-1].End && f.At <= phase.End })
}

func phaseNames(phases []result.Phase) []string {
	var names []string
	for _, phase := range phases {
		names = append(names, phase.Name)
	}
	return names
}
