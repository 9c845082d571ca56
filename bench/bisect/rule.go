package bisect

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/reconbench/reconbench/bench/internal/stats"
)

// rule tells samples apart with as few trials as the two ends' noise allows. It only steers the search: a full
// comparison confirms each culprit.
type rule interface {
	// rose reports whether samples differ from earlier ones, in the way that the bad end differs from the good one.
	rose(earlier, later []float64) bool
	// place says how a commit's samples stand to those of an earlier and a later commit that differ.
	place(samples, earlier, later []float64) position
}

type position int

const (
	unclear position = iota
	likeEarlier
	likeLater
	likeNeither
)

// amountRule follows a metric.
type amountRule struct {
	// sign is 1 if the bad end is higher, and otherwise -1. least is the smallest change that counts.
	sign, least float64
	// noise is the standard deviation of a trial. It is 0 for a count that repeats exactly.
	noise float64
}

func newAmountRule(good, bad []float64, least float64) amountRule {
	whole := stats.Median(bad) - stats.Median(good)
	r := amountRule{sign: math.Copysign(1, whole)}
	if min(len(good), len(bad)) > 1 {
		r.noise = math.Sqrt((stat.Variance(good, nil) + stat.Variance(bad, nil)) / 2)
	}
	// The machine drifts between commits, and more trials do not average that away. So a small part of the whole must
	// stand well clear of the noise.
	const smallPart, deviations = 0.1, 6
	r.least = max(least, min(smallPart*math.Abs(whole), deviations*r.noise))
	return r
}

func (r amountRule) rose(earlier, later []float64) bool {
	if len(earlier) == 0 || len(later) == 0 {
		return false
	}
	change := r.sign * (stats.Median(later) - stats.Median(earlier))
	return change > 0 && change >= r.least && stats.BeyondSampling(change, r.noise*r.noise*(1/float64(len(earlier))+1/float64(len(later))))
}

func (r amountRule) place(samples, earlier, later []float64) position {
	switch above, below := r.rose(earlier, samples), r.rose(samples, later); {
	case above && below && len(samples) > 1: // One odd trial must not split the search in two.
		return likeNeither
	case above && !below:
		return likeLater
	case below && !above:
		return likeEarlier
	}
	return unclear
}

// presenceRule follows what the good end never shows, and the bad end does in some of its trials.
type presenceRule struct{}

func shows(samples []float64) bool { return showing(samples) > 0 }

func showing(samples []float64) int {
	return floats.Count(func(sample float64) bool { return sample != 0 }, samples)
}

func (presenceRule) rose(earlier, later []float64) bool {
	return len(earlier) > 0 && !shows(earlier) && shows(later)
}

func (presenceRule) place(samples, _, later []float64) position {
	const missed = 0.02
	// Laplace's estimate, since six showings in six trials do not prove that it always shows.
	chance := float64(showing(later)+1) / float64(len(later)+2)
	switch {
	case shows(samples):
		return likeLater
	case math.Pow(1-chance, float64(len(samples))) <= missed:
		return likeEarlier
	}
	return unclear
}
