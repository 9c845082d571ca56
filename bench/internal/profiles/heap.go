package profiles

import (
	"math"
	"slices"

	"github.com/reconbench/reconbench/internal/lists"
)

// Total sums a sample type.
func (p *Profile) Total(sampleType string) float64 {
	var sum float64
	if column := slices.Index(p.Types, sampleType); column >= 0 {
		sum = lists.Sum(p.Stacks, func(s Stack) float64 { return float64(s.Values[column]) })
	}
	return sum
}

// SampledShare is the chance that the runtime samples an object of that size, at that period.
func SampledShare(size float64, period int64) float64 {
	if period <= 1 || size <= 0 {
		return 1
	}
	return -math.Expm1(-size / float64(period))
}

// SamplingError is the half-width, in bytes, of a 95% interval around a heap profile's total in use.
func (p *Profile) SamplingError() float64 {
	objects, space := slices.Index(p.Types, InuseObjects), slices.Index(p.Types, InuseSpace)
	if objects < 0 || space < 0 {
		return 0
	}
	var variance float64
	for _, s := range p.Stacks {
		if n := float64(s.Values[objects]); n > 0 {
			// Each object is sampled on its own with this chance, and then stands for 1/share objects.
			size := float64(s.Values[space]) / n
			share := SampledShare(size, p.Period)
			variance += n * size * size * (1 - share) / share
		}
	}
	return 1.96 * math.Sqrt(variance)
}
