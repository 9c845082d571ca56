package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
)

// topContributors is how many contributors of each kind a cause lists.
const topContributors = 5

// contributorKinds is the order of a cause's contributors: those that name a place in the code come first.
var contributorKinds = []string{"function", "caller", "package", "class", "request", "controller", "process", "queue", "operation", "violation"}

// prepareCauses reads the heap and CPU profiles. It uses attribution trials only if every side has one, since sampling
// rates should match.
func (a *analyzer) prepareCauses() (err error) {
	fine := map[string]result.Trial{}
	for _, t := range a.folder.Trials {
		if t.Attribution && slices.ContainsFunc(slices.Concat(t.ByProcess()...), func(p result.Phase) bool { return p.Heap != "" }) {
			if earlier, ok := fine[t.Side]; !ok || earlier.Invalid != "" {
				fine[t.Side] = t
			}
		}
	}
	a.withCauses, a.fineHeap = true, len(fine) == len(a.sides)
	for _, side := range a.sides {
		records := side.records
		if a.fineHeap {
			records = []result.Trial{fine[side.Name]}
		}
		if side.sampled, err = measure.Sampled(a.folder, records); err != nil {
			return err
		}
	}
	return nil
}

// needsCause picks significant differences, and any difference where the trials are too few for a test.
func (a *analyzer) needsCause(side *side, v result.Value) bool {
	if !a.withCauses || v.Change == nil || v.Change.Estimate == 0 || v.Verdict == result.Same || v.ReasonCode == result.ScrapeCost {
		return false
	}
	return stats.Significant(v.Change.P) || !a.design.CanDecide(2, len(a.reference.trials), len(side.trials)) // The test is two-sided.
}

// doesLess reports whether a change is one that may account for a saving.
func doesLess(c result.BehaviourChange) bool {
	return c.Verb != "" || c.Example.Value == "absent" || c.Example.Value == "missing"
}

// view is a row as one side measured it.
type view struct {
	side *side
	result.Row
}

func (s *side) view(metric, phase string) view {
	return view{s, result.Row{Metric: metric, Phase: phase}}
}

// trials returns those that hold the row's parts, and how to average them. Counts take the median, which ignores
// jitter. Sampled figures take the mean, because most trials miss most of the small parts.
func (v view) trials() (trials []*measure.Trial, center func([]float64) float64) {
	if v.Metric == measure.LiveHeap || v.Metric == measure.Allocated || v.Metric == measure.CPU {
		return v.side.sampled, stats.Mean
	}
	return v.side.trials, stats.Median
}

// parts splits the row, or is nil if nothing splits it.
func (v view) parts() map[measure.Part]float64 { return v.partsOf(v.trials()) }

func (v view) partsOf(trials []*measure.Trial, center func([]float64) float64) map[measure.Part]float64 {
	var splits []map[measure.Part]float64
	for _, t := range trials {
		split := t.Parts(v.Metric, v.Phase)
		if _, measured := t.Value(v.Metric, v.Phase); measured || split != nil {
			splits = append(splits, split)
		}
	}
	if len(splits) == 0 {
		return nil
	}
	parts := map[measure.Part]float64{}
	for _, split := range splits {
		for part := range split {
			if _, done := parts[part]; !done {
				parts[part] = center(lists.Map(splits, func(s map[measure.Part]float64) float64 { return s[part] }))
			}
		}
	}
	return parts
}

// subtract is nil if either split is unknown.
func subtract(after, before map[measure.Part]float64) map[measure.Part]float64 {
	if after == nil || before == nil {
		return nil
	}
	changes := maps.Clone(after)
	for part, amount := range before {
		changes[part] -= amount
	}
	return changes
}

// explain says where a side's difference in a row arose, and from what. A level is split at the checkpoint that first
// showed the difference, since what ran later cannot have caused it.
func (a *analyzer) explain(side *side, pair result.Row, difference float64) (*result.Cause, []string) {
	phases, kind := a.phasesOf(side, pair, difference), measure.FamilyOf(pair.Metric).Kind
	if kind == measure.Level && !measure.IsPeak(pair.Metric) && phases[0] != pair.Phase {
		pair = result.Row{Metric: atEveryCheckpoint(pair.Metric), Phase: phases[0]}
	}
	before, after := view{a.reference, pair}, view{side, pair}
	changes := subtract(after.parts(), before.parts())
	// A row of one kind of request has nothing to split, so only a line makes a cause for it.
	if part, ok := measure.RequestPart(pair.Metric); ok && lineOf(before, after, part, difference) != "" {
		changes = map[measure.Part]float64{part: difference}
	}
	// These cuts of a latency come from other metrics, and one that a side lacks would pass for a saving.
	for by, source := range map[string]string{"controller": measure.ReconcileTime, "queue": measure.QueueWait} {
		if _, both := side.shift(a.reference, source, pair.Phase); !both && kind == measure.Latency {
			maps.DeleteFunc(changes, func(part measure.Part, _ float64) bool { return part.By == by })
		}
	}
	// The parts of a side with other processes would all pass for changes.
	processes := max(1, len(side.Processes)) - max(1, len(a.reference.Processes))
	maps.DeleteFunc(changes, func(part measure.Part, _ float64) bool { return part.By == "process" && processes != 0 })
	cause := a.withCaches(newCause(before, after, changes, difference), side, pair, difference)
	// What a process costs by itself is there from the first checkpoint on.
	if kind == measure.Level && float64(processes)*difference > 0 && phases[0] == a.summary.Phases[0] {
		cause = cmp.Or(cause, &result.Cause{})
		cause.Contributors = slices.Insert(cause.Contributors, 0, result.Contributor{By: "processes", Name: "their number", Change: difference, Objects: processes})
	}
	return cause, phases
}

// lineOf gives the line of a part that changed by some amount, in the view where it is larger, or "".
func lineOf(before, after view, part measure.Part, change float64) string {
	larger, smaller := after, before
	if change < 0 {
		larger, smaller = before, after
	}
	if part.By == "request" {
		return larger.side.senders.LineOfExtra(smaller.side.senders, after.Metric, after.Phase, part, math.Abs(change))
	}
	trials, _ := larger.trials()
	for _, t := range trials {
		if line := t.Line(after.Metric, part, change); line != "" {
			return line
		}
	}
	return ""
}

// netOfMoves shares each function's net change among the callers that changed the same way. What a library sets up on
// first use is then no saving of one caller because another now comes first.
func netOfMoves(changes map[measure.Part]float64) map[measure.Part]float64 {
	net := map[measure.Part]float64{}
	var callers []measure.Part
	for part, change := range changes {
		if part.By == "caller" {
			callers = append(callers, part)
		} else {
			net[part] = change
		}
	}
	slices.SortFunc(callers, func(a, b measure.Part) int { // Sums of fractions depend on their order.
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Callee, b.Callee), cmp.Compare(a.Charged, b.Charged))
	})
	for _, same := range lists.GroupBy(callers, func(p measure.Part) string { return p.Charged }) {
		whole := changes[measure.Part{By: "function", Name: same[0].Charged}]
		var along, against float64
		for _, part := range same {
			if changes[part]*whole > 0 {
				along += math.Abs(changes[part])
			} else {
				against += math.Abs(changes[part])
			}
		}
		// The function may also have changed under no caller of the subject's.
		kept := math.Abs(whole) / max(along, math.Abs(whole)+against)
		for _, part := range same {
			if change := changes[part]; change*whole > 0 {
				part.Charged = ""
				net[part] += kept * change
			}
		}
	}
	return net
}

// newCause lists the largest changes of each kind, those in the direction of the whole first.
func newCause(before, after view, changes map[measure.Part]float64, direction float64) *result.Cause {
	cause, changes := &result.Cause{Command: pprofCommand(after.Metric, before.profile(), after.profile())}, netOfMoves(changes)
	// Callers cover only a part of the whole, so theirs are measured against the functions.
	largest := map[string]float64{}
	for part, change := range changes {
		largest[part.By] = max(largest[part.By], math.Abs(change))
	}
	largest["caller"] = max(largest["caller"], largest["function"])
	var all []result.Contributor
	for part, change := range changes {
		// A part under a fiftieth of the largest explains nothing.
		if change != 0 && 50*math.Abs(change) >= largest[part.By] {
			all = append(all, result.Contributor{By: part.By, Name: part.Name, Change: change, Line: lineOf(before, after, part, change)})
		}
	}
	slices.SortFunc(all, largestFirst)
	for _, by := range contributorKinds {
		for _, sign := range []float64{direction, -direction} {
			alike := lists.Filter(all, func(c result.Contributor) bool { return c.By == by && c.Change*sign > 0 })
			cause.Contributors = append(cause.Contributors, lists.First(alike, topContributors)...)
		}
	}
	if len(cause.Contributors) == 0 {
		return nil
	}
	return cause
}

func largestFirst(a, b result.Contributor) int {
	return cmp.Or(cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Objects, b.Objects))
}

// profile returns the path of a pprof file that shows the row, from a trial whose value is in the middle, or "".
func (v view) profile() string {
	trials, _ := v.trials()
	trials = lists.Filter(trials, func(t *measure.Trial) bool { return t.Profile(v.Metric, v.Phase) != "" })
	if len(trials) == 0 {
		return ""
	}
	slices.SortStableFunc(trials, func(a, b *measure.Trial) int {
		x, _ := a.Value(v.Metric, v.Phase)
		y, _ := b.Value(v.Metric, v.Phase)
		return cmp.Compare(x, y)
	})
	return trials[(len(trials)-1)/2].Profile(v.Metric, v.Phase)
}

func pprofCommand(metric, base, profile string) string {
	if base == "" || profile == "" {
		return ""
	}
	flag, sampled := map[string]string{measure.LiveHeap: "-sample_index=inuse_space ", measure.Allocated: "-sample_index=alloc_space ", measure.CPU: ""}[metric]
	if !sampled {
		flag = "-hide='^runtime[.]' " // Otherwise every parked goroutine is charged to runtime.gopark.
	}
	return "go tool pprof " + flag + "-diff_base " + wording.ShellCommand([]string{base, profile})
}
