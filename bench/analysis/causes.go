package analysis

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
)

// topContributors is how many contributors of each kind a cause lists.
const topContributors = 5

// contributorKinds is the order of a cause's contributors: those that name a place in the code come first.
var contributorKinds = []string{"function", "caller", "package", "class", "request", "controller", "queue", "operation", "violation"}

// readSampledProfiles uses attribution trials only if every side has one, since sampling rates should match.
func (a *analyzer) readSampledProfiles() error {
	fine := map[string]result.Trial{}
	for _, t := range a.folder.Trials {
		if t.Attribution && slices.ContainsFunc(t.Phases, func(p result.Phase) bool { return p.Heap != "" }) {
			if earlier, ok := fine[t.Side]; !ok || earlier.Invalid != "" {
				fine[t.Side] = t
			}
		}
	}
	a.fineHeap = len(fine) == len(a.sides)
	for _, side := range a.sides {
		records := a.folder.Valid(side.Name)
		if a.fineHeap {
			records = []result.Trial{fine[side.Name]}
		}
		var err error
		if side.cpu, err = measure.CPUParts(a.folder, records); err != nil {
			return err
		}
		if side.heap, err = measure.HeapParts(a.folder, records); err != nil {
			return err
		}
	}
	return nil
}

// needsCause picks significant differences, and any difference where the trials are too few for a test.
func (a *analyzer) needsCause(side *side, v result.Value) bool {
	if a.withoutCauses || v.Change == nil || v.Change.Estimate == 0 || v.Verdict == result.Same {
		return false
	}
	return v.Change.P <= stats.Alpha || !side.comparison.CanTest()
}

// doesLess reports whether a change is one that may account for a saving.
func doesLess(c result.BehaviourChange) bool {
	return c.Verb != "" || c.Example.Value == "absent" || c.Example.Value == "missing"
}

// sourceTrials returns the trials that hold a metric's parts, and whether those come from sampling.
func (s *side) sourceTrials(metric string) (trials []*measure.Trial, sampled bool) {
	switch metric {
	case measure.LiveHeap, measure.Allocated:
		return s.heap, true
	case measure.CPU:
		return s.cpu, true
	}
	return s.trials, false
}

// parts splits a row for a side, or is nil if nothing splits it. Counts take the median over the trials, which
// ignores jitter. Sampled figures take the mean, because most trials miss most of the small parts.
func (s *side) parts(pair judge.Pair) map[measure.Part]float64 {
	trials, sampled := s.sourceTrials(pair.Metric)
	var splits []map[measure.Part]float64
	for _, t := range trials {
		split := t.Parts(pair.Metric, pair.Phase)
		if _, measured := t.Value(pair.Metric, pair.Phase); measured || split != nil {
			splits = append(splits, split)
		}
	}
	if len(splits) == 0 {
		return nil
	}
	center := stats.Median
	if sampled {
		center = stats.Mean
	}
	parts, amounts := map[measure.Part]float64{}, make([]float64, len(splits))
	for _, split := range splits {
		for part := range split {
			if _, done := parts[part]; done {
				continue
			}
			for i := range splits {
				amounts[i] = splits[i][part]
			}
			parts[part] = center(amounts)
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
func (a *analyzer) explain(side *side, pair judge.Pair, difference float64) (*result.Cause, []string) {
	phases := a.phasesOf(a.sides[0], side, pair, difference)
	if measure.FamilyOf(pair.Metric).Kind == measure.Level && pair.Metric != measure.PeakRSS && phases[0] != pair.Phase {
		pair = judge.Pair{Metric: atEveryCheckpoint(pair.Metric), Phase: phases[0]}
	}
	return a.withCaches(a.cause(side, pair, difference), side, pair, difference), phases
}

func (a *analyzer) cause(side *side, pair judge.Pair, direction float64) *result.Cause {
	reference := a.sides[0]
	lineOf := linesOf(pair, reference, side)
	changes := subtract(side.parts(pair), reference.parts(pair))
	// A row of one kind of request has nothing to split, so only a line makes a cause for it.
	if part, ok := measure.RequestPart(pair.Metric); ok && lineOf(part, direction) != "" {
		changes = map[measure.Part]float64{part: direction}
	}
	if measure.FamilyOf(pair.Metric).Kind == measure.Latency {
		// These cuts come from other metrics, and one that a side lacks would pass for a saving.
		for by, source := range map[string]string{"controller": measure.ReconcileTime, "queue": measure.QueueWait} {
			if len(measure.Samples(reference.trials, source, pair.Phase)) == 0 || len(measure.Samples(side.trials, source, pair.Phase)) == 0 {
				maps.DeleteFunc(changes, func(part measure.Part, _ float64) bool { return part.By == by })
			}
		}
	}
	return newCause(changes, direction, pprofCommand(pair.Metric, reference.profile(pair), side.profile(pair)), lineOf)
}

// lineFinder gives the line of a part that changed by some amount, or "".
type lineFinder func(part measure.Part, change float64) string

func linesOf(pair judge.Pair, before, after *side) lineFinder {
	return func(part measure.Part, change float64) string {
		larger, smaller := after, before
		if change < 0 {
			larger, smaller = before, after
		}
		if part.By == "request" {
			return larger.senders.LineOfExtra(smaller.senders, pair.Metric, pair.Phase, part, math.Abs(change))
		}
		trials, _ := larger.sourceTrials(pair.Metric)
		for _, t := range trials {
			if line := t.Line(pair.Metric, part, change); line != "" {
				return line
			}
		}
		return ""
	}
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
	for _, same := range partition.By(callers, func(p measure.Part) string { return p.Charged }) {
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
func newCause(changes map[measure.Part]float64, direction float64, command string, lineOf lineFinder) *result.Cause {
	cause, changes := &result.Cause{Command: command}, netOfMoves(changes)
	// Callers cover only a part of the whole, so theirs are measured against the functions.
	largest := map[string]float64{}
	for part, change := range changes {
		largest[part.By] = max(largest[part.By], math.Abs(change))
	}
	largest["caller"] = max(largest["caller"], largest["function"])
	for _, by := range contributorKinds {
		var all []result.Contributor
		for part, change := range changes {
			if part.By == by && change != 0 {
				all = append(all, result.Contributor{By: by, Name: part.Name, Change: change, Line: lineOf(part, change)})
			}
		}
		slices.SortFunc(all, func(a, b result.Contributor) int {
			return cmp.Or(cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Change, b.Change))
		})
		for _, sign := range []float64{direction, -direction} {
			listed := 0
			for _, c := range all {
				// A part under a fiftieth of the largest explains nothing.
				if c.Change*sign > 0 && listed < topContributors && 50*math.Abs(c.Change) >= largest[by] {
					cause.Contributors = append(cause.Contributors, c)
					listed++
				}
			}
		}
	}
	if len(cause.Contributors) == 0 {
		return nil
	}
	return cause
}

// profile returns the path of a pprof file that shows a row, from a trial whose value is in the middle, or "".
func (s *side) profile(pair judge.Pair) string {
	trials, _ := s.sourceTrials(pair.Metric)
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *measure.Trial) bool { return profileOf(t.Record, pair) == "" })
	if len(trials) == 0 {
		return ""
	}
	slices.SortStableFunc(trials, func(a, b *measure.Trial) int {
		x, _ := a.Value(pair.Metric, pair.Phase)
		y, _ := b.Value(pair.Metric, pair.Phase)
		return cmp.Compare(x, y)
	})
	record := trials[(len(trials)-1)/2].Record
	return path.Join(record.Dir, profileOf(record, pair))
}

func profileOf(t result.Trial, pair judge.Pair) string {
	for _, p := range slices.Backward(t.Phases) {
		switch {
		case pair.Metric == measure.Allocated && pair.Phase == result.AllPhases && p.Heap != "":
			return p.Heap // It counts every allocation since the process started.
		case p.Name != pair.Phase:
		case pair.Metric == measure.LiveHeap || pair.Metric == measure.Allocated:
			return p.Heap
		case pair.Metric == measure.CPU:
			return p.CPU
		case measure.FamilyOf(pair.Metric).Unit == "goroutines":
			return p.Goroutines
		}
	}
	return ""
}

func pprofCommand(metric, base, profile string) string {
	if base == "" || profile == "" {
		return ""
	}
	flag := ""
	switch {
	case metric == measure.LiveHeap:
		flag = "-sample_index=inuse_space "
	case metric == measure.Allocated:
		flag = "-sample_index=alloc_space "
	case metric != measure.CPU:
		// Otherwise every parked goroutine is charged to runtime.gopark.
		flag = "-hide='^runtime[.]' "
	}
	return "go tool pprof " + flag + "-diff_base " + shellWord(base) + " " + shellWord(profile)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
