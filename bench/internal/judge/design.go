package judge

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	// FirstLook is the round after which an adaptive run is first judged.
	FirstLook = 3
	// FullRounds is how many rounds a rank test needs to judge the headlines by itself.
	FullRounds = 6
)

// Where the rank test is joined by the two t-tests, these are their shares of the error rate.
const (
	rankShare    = 0.5
	studentShare = 0.25
)

// Design is how a run's trials came about, which decides how they are tested. The zero Design is a fixed number of
// rounds that are alike, and has only the rank test.
type Design struct {
	// MaxRounds is set for an adaptive run, which is judged after each round from [FirstLook] up to that one.
	MaxRounds int
	// UnlikeRounds is set if the rounds had different seeds or machines.
	UnlikeRounds bool
}

// DesignOf returns the design of a run.
func DesignOf(run result.Run) Design {
	d := Design{UnlikeRounds: run.VariesSeed || run.Merged}
	if run.Adaptive != nil {
		d.MaxRounds = run.Adaptive.MaxRounds
	}
	return d
}

// share is the part of the error rate that the test after a round has. The final one has a quarter at least, since it
// decides the close cases, and the interim ones have equal parts of the rest.
func (d Design) share(round int) float64 {
	tests := float64(max(1, d.MaxRounds-FirstLook+1))
	last := max(0.25, 1/tests)
	if round >= d.MaxRounds || tests == 1 {
		return last
	}
	return (1 - last) / (tests - 1)
}

// usesStudent is false of a small fixed design, since so few trials can carry a t-test only at the strict level of an
// interim test.
func (d Design) usesStudent(pairs int) bool {
	return d.MaxRounds > 0 && pairs >= FirstLook || d.UnlikeRounds && pairs >= FullRounds
}

// CanDecide reports whether, with n and m trials, one of a corrected set of one-sided tests can reach significance by
// itself. A two-sided test counts as two.
func (d Design) CanDecide(tests, n, m int) bool {
	return d.usesStudent(min(n, m)) || stats.SmallestP(n, m)/2*float64(tests) <= stats.Alpha*d.share(min(n, m))
}

// TrialsToDecide is how many trials a side it takes for that.
func (d Design) TrialsToDecide(tests int) int {
	n := 2
	for !d.CanDecide(tests, n, n) {
		n++
	}
	return n
}

// MinTrials is the same for a set of rows that get a verdict, which is two-sided.
func (d Design) MinTrials(rows int) int { return d.TrialsToDecide(2 * rows) }

// Test sets a side's samples against the reference's. Its p-values allow for all the interim tests of its design.
type Test struct {
	design Design
	// share is this round's part of the error rate.
	share           float64
	reference, side []float64
	// referenceTrials and sideTrials count those that could have given a sample.
	referenceTrials, sideTrials int
	// differences has one for each round that both measured. students is empty where the design has only the rank test.
	differences []float64
	students    []stats.Student
}

// Test compares what each trial gives, if it gives anything, for a quantity with the sizes of a metric.
func (c *Comparison) Test(metric string, sample func(*measure.Trial) (float64, bool)) Test {
	reference, side := measure.Able(c.reference, metric), measure.Able(c.side, metric)
	t := Test{design: c.design, share: c.design.share(min(len(reference), len(side))), referenceTrials: len(reference), sideTrials: len(side)}
	byRound := map[int]float64{}
	for _, trial := range reference {
		if v, ok := sample(trial); ok {
			t.reference, byRound[trial.Record.Round] = append(t.reference, v), v
		}
	}
	for _, trial := range side {
		if v, ok := sample(trial); ok {
			t.side = append(t.side, v)
			if partner, paired := byRound[trial.Record.Round]; paired {
				t.differences = append(t.differences, v-partner)
			}
		}
	}
	if c.design.usesStudent(len(t.differences)) {
		// A few trials can agree by luck, so the noise is never taken as less than that of rounding to the minimum size.
		floor := measure.FamilyOf(metric).MinSize.At(stats.Median(t.reference)) / math.Sqrt(12)
		t.students = []stats.Student{stats.Pooled(t.reference, t.side, floor), stats.Paired(t.differences, floor)}
	}
	return t
}

// MedianChange is the side's median minus the reference's, or 0 if one of them has no sample.
func (t Test) MedianChange() float64 {
	if len(t.reference) == 0 || len(t.side) == 0 {
		return 0
	}
	return stats.Median(t.side) - stats.Median(t.reference)
}

// P is the two-sided p-value, or 1 if a side has no sample.
func (t Test) P() float64 {
	return t.combine(stats.P(t.reference, t.side), func(s stats.Student) float64 { return 2 * min(s.Above(0), 1-s.Above(0)) })
}

// Rises reports whether the side is higher beyond chance, as strictly as a two-sided test would have it.
func (t Test) Rises() bool { return stats.Significant(2 * t.Above(0)) }

// Above is the one-sided p-value that is small if the side exceeds the reference by more than an amount.
func (t Test) Above(amount float64) float64 {
	limits := lists.Map(t.reference, func(v float64) float64 { return v + amount })
	return t.combine(stats.Below(limits, t.side), func(s stats.Student) float64 { return s.Above(amount) })
}

// combine is Bonferroni's correction over the tests and the rounds.
func (t Test) combine(rank float64, student func(stats.Student) float64) float64 {
	p := rank
	if len(t.students) > 0 {
		p /= rankShare
	}
	for _, s := range t.students {
		p = min(p, student(s)/studentShare)
	}
	return min(1, p/t.share)
}

// shift returns the difference of the medians, which is the figure that reports show, and its interval if the trials allow one.
func (t Test) shift() (float64, *result.Interval) {
	if len(t.students) == 0 {
		return stats.Shift(t.reference, t.side)
	}
	estimate := t.MedianChange()
	if t.repeatsExactly() {
		return 0, &result.Interval{Confidence: 1 - stats.Alpha}
	}
	level := t.intervalLevel() * t.share
	s := t.sharpest(level)
	return estimate, &result.Interval{Low: min(estimate, s.Mean-s.Margin(level)), High: max(estimate, s.Mean+s.Margin(level)), Confidence: 1 - stats.Alpha}
}

// repeatsExactly reports whether the two sides had the very same figure in every round.
func (t Test) repeatsExactly() bool {
	return !slices.ContainsFunc(t.differences, func(d float64) bool { return d != 0 })
}

// intervalLevel is the error rate of one end of one t-test's interval, over all rounds.
func (t Test) intervalLevel() float64 { return stats.Alpha / 2 / float64(len(t.students)) }

// sharpest returns the t-test with the smaller margin at a one-sided level.
func (t Test) sharpest(level float64) stats.Student {
	pooled, paired := t.students[0], t.students[1]
	if paired.Margin(level) < pooled.Margin(level) {
		return paired
	}
	return pooled
}

// finalMargin is the smaller margin at a one-sided level after the design's last round, if the noise stays as it is.
func (t Test) finalMargin(level float64) float64 {
	times := float64(t.design.MaxRounds) / float64(len(t.differences))
	return min(t.students[0].Scaled(times).Margin(level), t.students[1].Scaled(times).Margin(level))
}
