package sweep

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/internal/stats"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	// farthest is the largest multiple of the measured objects that gets an estimate.
	farthest = 10
	// widest is the largest multiple of the line's value that an interval may reach, for that value to be given.
	widest = 2
)

// estimate reads the cost at x from points that are in rising order.
func estimate(points []observation, tolerance measure.Bound, x float64) result.Estimate {
	if len(points) == 0 {
		return result.Estimate{Basis: result.EstimateNotMeasured}
	}
	largest := points[len(points)-1].x
	f := fit(points, tolerance)
	switch {
	case f.Shape == result.Curved:
		return result.Estimate{Basis: result.EstimateCurved}
	case f.Shape != result.Linear:
		return result.Estimate{Basis: result.EstimateTooFewPoints}
	case x > farthest*largest:
		return result.Estimate{Basis: result.EstimateTooFar}
	}
	low, high := bounds(points, *f.Line, x)
	if x > largest {
		// A parabola may turn down, but more objects do not cost less.
		least, _ := bounds(points, *f.Line, largest)
		low = max(low, least)
	}
	value := max(0, f.Line.Intercept+f.Line.Slope*x)
	e := result.Estimate{Basis: result.EstimateUncertain, Interval: &result.Interval{Low: max(0, low), High: max(0, low, high), Confidence: 1 - stats.Alpha}}
	if low <= value && high <= widest*value {
		e.Basis, e.Value = result.EstimateFitted, &value
	}
	return e
}

// bounds spans the line's prediction interval at x, and that of a parabola through the same points. A bend too
// slight to see among the points can be most of the cost far from them, and only the parabola allows for it.
func bounds(points []observation, line result.Line, x float64) (low, high float64) {
	freedom := float64(len(points) - 2)
	var scatter, repeats float64
	for _, p := range points {
		repeats += float64(p.trials - 1)
		residual := p.y - line.Intercept - line.Slope*p.x
		scatter += residual * residual / freedom
	}
	onLine, lineError := predict(points, scatter, 1, x)
	onParabola, parabolaError := predict(points, scatter, 2, x)
	// Repeated trials add to what is known of the noise. The line's margin leaves them out, for noise that a point's trials share.
	lineMargin, parabolaMargin := margin(lineError, freedom), margin(parabolaError, freedom+repeats)
	return min(onLine-lineMargin, onParabola-parabolaMargin), max(onLine+lineMargin, onParabola+parabolaMargin)
}

// predict returns the least-squares polynomial's value at x, and the standard error of a new median there. A
// point's variance is its own or the scatter, whichever is larger.
func predict(points []observation, scatter float64, degree int, x float64) (value, standardError float64) {
	last := points[len(points)-1]
	powers, at := mat.NewDense(degree+1, len(points), nil), mat.NewVecDense(degree+1, nil)
	for power := range degree + 1 {
		at.SetVec(power, math.Pow(x/last.x, float64(power)))
		for i, p := range points {
			powers.Set(power, i, math.Pow(p.x/last.x, float64(power)))
		}
	}
	// The fitted value is a weighted sum of the medians, and its weights are this system's shortest solution.
	var weights mat.VecDense
	_ = weights.SolveVec(powers, at) // The points differ in x. If barely, the weights and so the error are huge.
	variance := max(scatter, last.variance)
	for i, p := range points {
		value += weights.AtVec(i) * p.y
		variance += math.Pow(weights.AtVec(i), 2) * max(scatter, p.variance)
	}
	return value, math.Sqrt(variance)
}
