package calibrate

import (
	"math"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/judge"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/process"
	"github.com/reconbench/reconbench/internal/wording"
)

const (
	rounds         = bench.DefaultMaxRounds
	maxHeapScatter = 0.01
)

// calibrate runs one side against itself, where every better or worse is false, and replays the stopping rule over
// those trials. With a number of timed rounds, the later ones fill the machine.
func calibrate(b *testing.B, subject func(*testing.B) (bench.Subject, string), busy bool, timed int) {
	g := NewWithT(b)
	folder := capture(b, func(out string) {
		side, workload := subject(b)
		if busy {
			load, err := process.Start(process.Options{Command: []string{"/bin/sh", "-c", "while :; do :; done"}})
			g.Expect(err).NotTo(HaveOccurred())
			defer load.Stop(0)
		}
		run(b, workload, bench.Options{Sides: []bench.Subject{side, side}, Trials: rounds, Timed: timed, Out: out})
	})
	records := slices.DeleteFunc(slices.Clone(folder.Trials), func(t result.Trial) bool { return t.Attribution })
	attempts := len(records)
	trials, err := measure.Trials(folder, slices.DeleteFunc(records, func(t result.Trial) bool { return t.Invalid != "" }))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(trials).To(HaveLen(2 * rounds))
	b.Logf("invalid trials that were run again: %d; trials beside the last: %d", attempts-len(trials), trials[len(trials)-1].Record.Beside)
	checkEqualStarts(b, trials)

	headlines := judge.Headlines(trials)
	p := newPool(folder, trials)
	p.checkFalseAlarms(b)
	p.checkWholeRuns(b)
	p.checkBudgets(b)
	var places [2][]*measure.Trial
	for _, t := range trials {
		places[t.Record.Position-1] = append(places[t.Record.Position-1], t)
	}
	checkBias(b, "first against second place", alarms(places[0], places[1], headlines))
	checkBias(b, "early against late trials", alarms(trials[:rounds], trials[rounds:], headlines))
	if timed > 0 {
		g.Expect(trials[len(trials)-1].Record.Untimed).To(BeTrue(), "no trial was untimed: %+v", folder.Run.Serial)
		checkBias(b, "timed against untimed trials", alarms(trials[:2*timed], trials[2*timed:], headlines))
	}
	checkHeapScatter(b, trials, folder.Run.Workload.Phases)
}

func checkEqualStarts(b *testing.B, trials []*measure.Trial) {
	reused, first := 0, trials[0].Record.Plane.State
	for _, t := range trials {
		if t.Record.Plane.Reused {
			reused++
		}
		if state := t.Record.Plane.State; state != first || state == "" {
			b.Errorf("%s started from the state %q, and the first trial from %q", t.Record.Dir, state, first)
		}
	}
	b.Logf("trials on a reused control plane: %d of %d", reused, len(trials))
	if reused < len(trials)/2 {
		b.Error("that is under half, so reuse was not put to the test")
	}
}

// alarms returns the headline rows that are called better or worse.
func alarms(reference, side []*measure.Trial, headlines []result.Row) []result.Row {
	var raised []result.Row
	for i, v := range (judge.Design{}).Compare(reference, side).Corrected(headlines) {
		if wording.Significant(v) {
			raised = append(raised, headlines[i])
		}
	}
	return raised
}

func checkBias(b *testing.B, split string, raised []result.Row) {
	b.Logf("%s: %d better or worse", split, len(raised))
	if len(raised) > 0 {
		b.Errorf("they are %v", raised)
	}
}

func checkHeapScatter(b *testing.B, trials []*measure.Trial, phases []string) {
	for _, phase := range phases {
		v := judge.Describe(trials, result.Row{Metric: measure.LiveHeap, Phase: phase})
		low, high := slices.Min(v.Samples) / *v.Median - 1, slices.Max(v.Samples) / *v.Median - 1
		b.Logf("heap/live at %s: %.2f MB, %+.2f%% to %+.2f%%", phase, *v.Median/1e6, 100*low, 100*high)
		if math.Max(-low, high) > maxHeapScatter {
			b.Errorf("that is outside ±%g%%", 100*maxHeapScatter)
		}
	}
}
