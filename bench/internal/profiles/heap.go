package profiles

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// ByFunction sums a sample type for each function. The work of the standard library is charged to its caller,
// and the profiler's own is left out.
func (p *Profile) ByFunction(sampleType, module string) map[string]float64 {
	return sumBy(p, sampleType, func(s Stack) string {
		i := slices.IndexFunc(s.Frames, func(f *Frame) bool { return !f.standard(module) })
		if i < 0 {
			i = max(0, slices.IndexFunc(s.Frames, func(f *Frame) bool { return !f.InRuntime() }))
		}
		return s.Frames[i].enclosing()
	})
}

// sumBy sums a sample type for each key of the stacks that have frames and are not the profiler's own.
func sumBy[K comparable](p *Profile, sampleType string, key func(Stack) K) map[K]float64 {
	column := slices.Index(p.Types, sampleType)
	if column < 0 {
		return nil
	}
	sums := map[K]float64{}
	for _, s := range p.Stacks {
		if s.Values[column] != 0 && len(s.Frames) > 0 && !s.profiling() {
			sums[key(s)] += float64(s.Values[column])
		}
	}
	return sums
}

// Total sums a sample type.
func (p *Profile) Total(sampleType string) float64 {
	var sum float64
	if column := slices.Index(p.Types, sampleType); column >= 0 {
		for _, s := range p.Stacks {
			sum += float64(s.Values[column])
		}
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

var heapAlloc = regexp.MustCompile(`(?m)^# HeapAlloc = (\d+)\s*$`)

// HeapAlloc reads the bytes in use from the "# runtime.MemStats" trailer of a debug=1 heap profile.
func HeapAlloc(trailer []byte) (float64, error) {
	m := heapAlloc.FindSubmatch(trailer)
	if m == nil {
		return 0, errors.New("it has no HeapAlloc line")
	}
	return strconv.ParseFloat(string(m[1]), 64)
}
