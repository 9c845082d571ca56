package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// Alpha is the significance level, and one minus the least confidence of an interval.
const Alpha = 0.05

// Significant reports whether a p-value rules out chance.
func Significant(p float64) bool { return p <= Alpha }

// Rate is how many of some trials show something.
type Rate struct{ Shown, Of int }

// Exceeds is true of what shows in more trials than chance explains. It is also true of what the other trials never
// show, and these do in all, or in three or more that are half of them.
func (r Rate) Exceeds(other Rate) bool {
	regular := r.Shown == r.Of || r.Shown >= 3 && 2*r.Shown >= r.Of
	return other.Of > 0 && (other.Shown == 0 && regular || Significant(Excess(r.Shown, r.Of, other.Shown, other.Of)))
}

// Recurs is weaker than Exceeds: something shows more than once, and never in the other trials.
func (r Rate) Recurs(other Rate) bool { return r.Shown >= 2 && other.Shown == 0 }

// Excess is Fisher's one-sided p-value for something seen in k of n trials, against refK of refN.
func Excess(k, n, refK, refN int) float64 {
	// In logarithms, since the number of ways to choose among a thousand trials is beyond a float.
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	seen := k + refK
	var p float64
	for i := k; i <= min(n, seen); i++ {
		p += math.Exp(choose(n, i) + choose(refN, seen-i) - choose(n+refN, seen))
	}
	return min(1, p)
}

// Outnumbers reports whether counts, one a trial, are well above the others. Counts that only just differ are left
// alone, since a run makes many such tests.
func Outnumbers(counts, others []float64) bool {
	const tests = 5
	return Significant(tests*Below(others, counts)) && Mean(counts) >= 1.5*Mean(others) ||
		min(len(others), len(counts)) > 1 && slices.Min(counts) >= 2*slices.Max(others)+3
}

// Disjoint reports whether two samples do not overlap, which is the most that their ranks can show.
func Disjoint(a, b []float64) bool {
	return slices.Min(b) > slices.Max(a) || slices.Max(b) < slices.Min(a)
}

// BeyondSampling reports whether an estimated rise is three standard errors or more.
func BeyondSampling(rise, variance float64) bool { return rise >= 3*math.Sqrt(variance) }
