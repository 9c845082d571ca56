package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Student is a difference of means as Student's t-test sees it. Unlike a rank test, it knows how large the difference
// is against the noise, and assumes that the noise is roughly normal.
type Student struct {
	Mean, StandardError, Freedom float64
}

// Pooled compares two samples, as b minus a. The standard deviation of one value is taken to be at least floor.
func Pooled(a, b []float64, floor float64) Student {
	n, m := float64(len(a)), float64(len(b))
	deviation := math.Sqrt(((n-1)*stat.Variance(a, nil) + (m-1)*stat.Variance(b, nil)) / (n + m - 2))
	return Student{Mean(b) - Mean(a), max(deviation, floor) * math.Sqrt(1/n+1/m), n + m - 2}
}

// Paired is [Pooled] for the differences within pairs, which leave out what the two of a pair share.
func Paired(differences []float64, floor float64) Student {
	n := float64(len(differences))
	return Student{Mean(differences), max(stat.StdDev(differences, nil), math.Sqrt2*floor) / math.Sqrt(n), n - 1}
}

// Above returns the one-sided p-value that is small if the difference is above a limit.
func (s Student) Above(limit float64) float64 {
	return s.distribution().CDF(limit - s.Mean)
}

// Margin returns how far the mean must be from a limit for a one-sided p-value of alpha.
func (s Student) Margin(alpha float64) float64 { return s.distribution().Quantile(1 - alpha) }

// Scaled returns the test as it would be with that many times the values, and the same mean and noise.
func (s Student) Scaled(times float64) Student {
	return Student{s.Mean, s.StandardError / math.Sqrt(times), s.Freedom * times}
}

func (s Student) distribution() distuv.StudentsT {
	return distuv.StudentsT{Sigma: s.StandardError, Nu: s.Freedom}
}
