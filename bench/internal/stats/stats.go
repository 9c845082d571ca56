// Package stats holds the statistics behind verdicts, and every rule for what is beyond chance. Only
// [Student] assumes a distribution.
package stats

import (
	"cmp"
	"math"
	"slices"
	"sort"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// Median returns the median of one value or more, as benchstat does.
func Median(values []float64) float64 { return moremath.Sample{Xs: values}.Quantile(0.5) }

// MedianOrNil is nil for no values.
func MedianOrNil(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return new(Median(values))
}

// Mean returns the mean of one value or more.
func Mean(values []float64) float64 { return stat.Mean(values, nil) }

// Summarize returns benchstat's median and its interval, which is nil below six values.
func Summarize(values []float64) (float64, *result.Interval) {
	s := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), 1-Alpha)
	if math.IsInf(s.Lo, 0) || math.IsInf(s.Hi, 0) {
		return s.Center, nil
	}
	return s.Center, &result.Interval{Low: s.Lo, High: s.Hi, Confidence: s.Confidence}
}

// Percentile returns the smallest value that at least the share q of the values do not exceed.
func Percentile(values []float64, q float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// P returns the two-sided p-value of the Mann–Whitney test.
//
// It is benchstat's, except for samples of unequal size with ties. There U is not symmetric, but benchmath doubles
// its lower tail whichever tail was observed, and can return 0 or more than 1. P doubles the observed tail.
func P(a, b []float64) float64 { return min(1, 2*Below(a, b), 2*Below(b, a)) }

// Below returns the one-sided p-value of the Mann–Whitney test, which is small if a tends to be below b.
func Below(a, b []float64) float64 {
	test, err := moremath.MannWhitneyUTest(a, b, moremath.LocationLess)
	if err != nil {
		return 1 // All values are equal, or a sample is empty.
	}
	return test.P
}

// SmallestP is the p-value of two samples of these sizes that do not overlap.
func SmallestP(n, m int) float64 {
	return min(1, 2/combin.GeneralizedBinomial(float64(n+m), float64(n)))
}

// Shift returns the median of b minus that of a, and an interval around it, which is nil if the samples are too small.
// The interval is the rank test's, which is exact without ties and conservative with them, widened to hold the estimate.
func Shift(a, b []float64) (float64, *result.Interval) {
	differences := pairwise(a, b)
	n := len(differences)
	estimate := Median(b) - Median(a)

	cdf := uDistribution(len(a), len(b))
	// The interval leaves out the k smallest and k largest differences, for the largest k that keeps its confidence.
	k := sort.Search(n/2+1, func(u int) bool { return cdf(float64(u)) > Alpha/2 }) - 1
	if k < 0 {
		return estimate, nil
	}
	return estimate, &result.Interval{Low: min(estimate, differences[k]), High: max(estimate, differences[n-1-k]), Confidence: 1 - 2*cdf(float64(k))}
}

// pairwise returns each value of b minus each of a, in rising order.
func pairwise(a, b []float64) (differences []float64) {
	for _, x := range a {
		for _, y := range b {
			differences = append(differences, y-x)
		}
	}
	slices.Sort(differences)
	return differences
}

func uDistribution(n, m int) func(u float64) float64 {
	if max(n, m) <= moremath.MannWhitneyTiesExactLimit {
		return moremath.UDist{N1: n, N2: m}.CDF
	}
	normal := moremath.NormalDist{Mu: float64(n*m) / 2, Sigma: math.Sqrt(float64(n*m*(n+m+1)) / 12)}
	return func(u float64) float64 { return normal.CDF(u + 0.5) }
}

// Holm corrects p-values, so that the chance of any false finding among them is at most the level they are held to.
func Holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	floats.ArgsortStable(slices.Clone(ps), order)
	corrected := make([]float64, len(ps))
	var running float64
	for rank, i := range order {
		running = max(running, min(1, float64(len(ps)-rank)*ps[i]))
		corrected[i] = running
	}
	return corrected
}

// TrialsToDetect estimates the size of two samples at which a difference like that of a and b is significant at
// alpha four times out of five, by Noether's formula. It is infinite if neither sample tends to be the larger.
func TrialsToDetect(a, b []float64, alpha float64) float64 {
	lead := lists.Sum(pairwise(a, b), func(d float64) float64 { return float64(cmp.Compare(d, 0)) }) / (2 * float64(len(a)*len(b)))
	z := moremath.StdNormal.InvCDF(1-alpha/2) + moremath.StdNormal.InvCDF(0.8)
	return z * z / (6 * lead * lead)
}
