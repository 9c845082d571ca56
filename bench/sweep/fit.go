package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	// pointsForInterval leaves two degrees of freedom: with one, a bend and noise are the same thing.
	pointsForInterval = 4
	// A median is off the line if it misses it by more than this share of the medians' range, and beyond chance.
	bendShare = 0.05
)

// observation is a point of a curve. A point's trials share a plan and a stretch of the machine's time, so they are
// not independent, and their median counts once.
type observation struct {
	x, y float64
	// variance is the median's, from the spread of the trials, and 0 for a single one.
	variance float64
	trials   int
}

func observe(x float64, samples []float64) observation {
	o := observation{x: x, y: stats.Median(samples), trials: len(samples)}
	if n := float64(len(samples)); n > 1 {
		o.variance = math.Pi / 2 * stat.Variance(samples, nil) / n
	}
	return o
}

// fit finds the least-squares line. Missing it by no more than the metric's tolerance is never a bend.
func fit(points []observation, tolerance measure.Bound) result.Fit {
	f := result.Fit{Shape: result.TooFewPoints, Points: len(points)}
	if len(points) < 2 {
		return f
	}
	xs := lists.Map(points, func(p observation) float64 { return p.x })
	ys := lists.Map(points, func(p observation) float64 { return p.y })
	intercept, slope := stat.LinearRegression(xs, ys, nil, false)
	residuals := make([]float64, len(points))
	for i, p := range points {
		residuals[i] = p.y - intercept - slope*p.x
		allowed := max(bendShare*(slices.Max(ys)-slices.Min(ys)), tolerance.At(p.y))
		if miss := math.Abs(residuals[i]); miss > allowed && stats.BeyondSampling(miss, p.variance) {
			f.Shape = result.Curved
		}
	}
	if f.Shape == result.Curved {
		for i := 1; i < len(points); i++ {
			f.Steps = append(f.Steps, (ys[i]-ys[i-1])/(xs[i]-xs[i-1]))
		}
		return f
	}
	// Rounding at this scale turns the arithmetic's own error, as in a slope of 1e-15, into an exact figure.
	decimals := 9 - int(math.Floor(math.Log10(max(slices.Max(ys), 1e-9)/(slices.Max(xs)-slices.Min(xs)))))
	f.Line = &result.Line{Slope: scalar.Round(slope, decimals), Intercept: intercept}
	if len(points) >= pointsForInterval {
		margin := margin(slopeError(points, xs, residuals), float64(len(points)-2))
		f.Shape = result.Linear
		f.Line.Interval = &result.Interval{Low: scalar.Round(slope-margin, decimals), High: scalar.Round(slope+margin, decimals), Confidence: 1 - stats.Alpha}
	}
	return f
}

// margin is half the width of a confidence interval.
func margin(standardError, freedom float64) float64 {
	return stats.Student{StandardError: standardError, Freedom: freedom}.Margin(stats.Alpha / 2)
}

// slopeError is the largest of three standard errors: the classical one; HC3, which allows for noise that grows
// with the value; and the one that the trials' own spread implies, for medians that line up by luck.
func slopeError(points []observation, xs, residuals []float64) float64 {
	n := float64(len(points))
	mean, variance := stat.MeanVariance(xs, nil)
	spread := variance * (n - 1)
	var classical, hc3, fromTrials float64
	for i, p := range points {
		weight := (p.x - mean) / spread
		leverage := 1/n + weight*(p.x-mean)
		classical += residuals[i] * residuals[i] / (n - 2) / spread
		hc3 += math.Pow(weight*residuals[i]/max(1-leverage, 1e-12), 2)
		fromTrials += weight * weight * p.variance
	}
	return math.Sqrt(max(classical, hc3, fromTrials))
}
