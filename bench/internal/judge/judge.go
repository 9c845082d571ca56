// Package judge decides whether a side is better than the reference, worse, the same, or that it cannot tell.
//
// It reads no file, so trials that were measured once can be regrouped and judged many times.
package judge

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

// Describe returns what trials measured for a row, with no verdict.
func Describe(trials []*measure.Trial, pair result.Row) result.Value {
	v := result.Value{Samples: measure.Samples(trials, pair.Metric, pair.Phase)}
	if len(v.Samples) > 0 {
		median, interval := stats.Summarize(v.Samples)
		v.Median, v.Interval = &median, interval
	}
	return v
}

// Comparison is a side against the reference.
type Comparison struct {
	// SideAssessment has Wrong only for violations, and LacksMetrics. The caller adds the side's name, other faults and limits.
	result.SideAssessment
	// NewViolations are the violations that set the side apart.
	NewViolations []result.NewViolation
	// Suspect are violations that only the side has, too seldom to set it apart. Fixed set the reference apart.
	Suspect, Fixed []result.NewViolation
	// Unsteady has the kinds of violation in which the sides' trials are neither all alike nor plainly apart.
	Unsteady []string
	// ReactsToLess is for the caller to set, if the side no longer follows a kind of child. That saves the work of repairing it.
	ReactsToLess bool

	design          Design
	reference, side []*measure.Trial
}

// Compare sets a side's trials against the reference's. Either may be empty.
func (d Design) Compare(reference, side []*measure.Trial) *Comparison {
	c := &Comparison{design: d, reference: reference, side: side}
	c.compareViolations()
	c.ViolationsPerTrial = ViolationsPerTrial(side)
	c.Wrong = len(c.NewViolations) > 0 || len(reference) > 0 && c.ViolationsPerTrial > ViolationsPerTrial(reference)
	c.LacksMetrics = len(side) > 0 && slices.ContainsFunc([]string{measure.Reconciles, measure.Allocated, measure.Goroutines}, func(name string) bool {
		return everMeasured(reference, name) && !everMeasured(side, name)
	})
	return c
}

func everMeasured(trials []*measure.Trial, name string) bool {
	return slices.ContainsFunc(trials, func(t *measure.Trial) bool {
		// One idle phase proves nothing: a counter that is stuck at zero looks right there.
		phase, _ := LevelPhases(t.Record)
		_, ok := t.Value(name, phase)
		return ok
	})
}

// Uncorrected judges one row as if it were the only one.
func (c *Comparison) Uncorrected(pair result.Row) result.Value {
	r := c.row(pair)
	c.setVerdict(r, 1)
	return r.value
}

// Corrected judges a set of rows, in order, with Holm's correction over the set.
func (c *Comparison) Corrected(set []result.Row) []result.Value {
	rows, ps := make([]*row, len(set)), make([]float64, len(set))
	for i, pair := range set {
		rows[i], ps[i] = c.row(pair), 1
		if change := rows[i].value.Change; change != nil {
			ps[i] = change.P
		}
	}
	values := make([]result.Value, len(set))
	for i, p := range stats.Holm(ps) {
		if change := rows[i].value.Change; change != nil {
			change.CorrectedP = &p
		}
		c.setVerdict(rows[i], len(set))
		values[i] = rows[i].value
	}
	return values
}

// Differs is true of a row that is significantly higher or lower, even if it may not be called better.
func Differs(v result.Value) bool {
	return v.Verdict == result.Better || v.Verdict == result.Worse || v.ReasonCode.Lower()
}

type row struct {
	Test
	measure.Family
	value    result.Value
	scraping scraping
}

func (c *Comparison) row(pair result.Row) *row {
	test := c.Test(pair.Metric, func(t *measure.Trial) (float64, bool) { return t.Value(pair.Metric, pair.Phase) })
	r := &row{Test: test, Family: measure.FamilyOf(pair.Metric), value: Describe(c.side, pair)}
	if len(r.reference) == 0 || len(r.value.Samples) == 0 {
		return r
	}
	change := &result.Change{P: test.P()}
	change.Estimate, change.Interval = test.shift()
	if median := stats.Median(r.reference); median != 0 {
		change.Relative = new(change.Estimate / median)
	}
	r.value.Change, r.scraping = change, c.scraping(pair)
	return r
}

func (r *row) isLarge() bool {
	return math.Abs(r.value.Change.Estimate) >= r.MinSize.At(stats.Median(r.reference))
}

func (r *row) tolerance() float64 { return r.Tolerance.At(stats.Median(r.reference)) }

func (c *Comparison) setVerdict(r *row, setSize int) {
	v := &r.value
	v.Verdict = result.Unsure
	switch {
	case len(r.reference) == 0 && len(v.Samples) == 0:
		v.ReasonCode = result.NotMeasured
	case len(v.Samples) == 0:
		v.ReasonCode = result.NotMeasuredOnSide
	case len(r.reference) == 0:
		v.ReasonCode = result.NotMeasuredOnReference
	case len(r.reference) == 1 || len(v.Samples) == 1:
		v.ReasonCode, v.TrialsNeeded = result.SingleTrial, c.design.MinTrials(setSize)
	default:
		r.compareSamples(setSize)
	}
	switch {
	case r.restsOnScrapes():
		v.Verdict, v.ReasonCode, v.TrialsNeeded = result.Unsure, result.ScrapeCost, 0
	case v.Verdict != result.Better:
	case c.Limited:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButLimited
	case c.Wrong:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButWrong
	case c.Forbidden:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButForbidden
	case c.LacksMetrics:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButLacksMetrics
	case c.ReactsToLess:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButReactsToLess
	case len(v.Samples) < r.sideTrials:
		v.Verdict, v.ReasonCode = result.Unsure, result.LowerButPartlyMeasured
	}
}

// compareSamples sets the verdict of a row that has two samples or more on each side.
func (r *row) compareSamples(setSize int) {
	v, change := &r.value, r.value.Change
	tolerance, size, large := r.tolerance(), math.Abs(change.Estimate), r.isLarge()
	p := change.P
	if change.CorrectedP != nil {
		p = *change.CorrectedP
	}
	n, needed := min(len(r.reference), len(v.Samples)), r.design.MinTrials(setSize)

	switch {
	case large && stats.Significant(p) && change.Estimate < 0:
		v.Verdict = result.Better
	case large && stats.Significant(p):
		v.Verdict = result.Worse
	case !large && change.Interval != nil && change.Interval.Low >= -tolerance && change.Interval.High <= tolerance:
		v.Verdict = result.Same
	case large && n < needed || change.Interval == nil:
		v.ReasonCode, v.TrialsNeeded = result.TooFewTrials, max(needed, n+1)
	case large:
		v.ReasonCode = result.NotSignificant
		v.TrialsNeeded = trialsToSuggest(stats.TrialsToDetect(r.reference, v.Samples, stats.Alpha/float64(setSize)), n)
	default:
		// An interval narrows with the square root of the number of trials.
		halfWidth := max(change.Interval.High-change.Estimate, change.Estimate-change.Interval.Low)
		v.ReasonCode = result.TooNoisy
		v.TrialsNeeded = trialsToSuggest(float64(n)*math.Pow(halfWidth/max(tolerance-size, 0), 2), n)
	}
	if v.TrialsNeeded > 0 && r.design.MaxRounds > 0 {
		v.TrialsNeeded = max(v.TrialsNeeded, FullRounds) // To ask for a number of trials is to choose a fixed design.
	}
}

// trialsToSuggest rounds an estimate up, to at least one more than were run. It is 0 above 100, which is too many to suggest.
func trialsToSuggest(estimate float64, run int) int {
	const most = 100
	if estimate <= most {
		return max(int(math.Ceil(estimate)), run+1)
	}
	return 0
}
