package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

const maxValues = 99

// Parse reads KEY=V1,V2,... It puts numbers and durations in rising order, and leaves other values as they came.
func Parse(vary string) (key string, values []string, err error) {
	key, list, ok := strings.Cut(vary, "=")
	if key = strings.TrimSpace(key); !ok || key == "" {
		return "", nil, fmt.Errorf("it takes KEY=V1,V2,..., such as functions=10,20,40,80, not %q", vary)
	}
	values = lists.Map(strings.Split(list, ","), strings.TrimSpace)
	if xs, _ := numbers(values); xs != nil {
		typed := slices.Clone(values)
		slices.SortStableFunc(values, func(a, b string) int {
			return cmp.Compare(xs[slices.Index(typed, a)], xs[slices.Index(typed, b)])
		})
	}
	return key, values, checkValues(key, values)
}

func checkValues(key string, values []string) error {
	switch {
	case slices.Contains(values, ""):
		return fmt.Errorf("a value of %s is empty", key)
	case len(values) < 2 || len(values) > maxValues:
		return fmt.Errorf("%s needs from 2 to %d values, and has %d; a slope's interval needs %d", key, maxValues, len(values), pointsForInterval)
	}
	xs, _ := numbers(values)
	for i, value := range values {
		switch {
		case slices.Contains(values[:i], value), xs != nil && slices.Contains(xs[:i], xs[i]):
			return fmt.Errorf("the value %s of %s is a repeat; for more trials at each, raise --trials", value, key)
		case xs != nil && i > 0 && xs[i] < xs[i-1]:
			return fmt.Errorf("the values of %s must rise, and %s follows %s", key, value, values[i-1])
		}
	}
	return nil
}

// numbers reads values that are all numbers, or all durations. For any others it returns nil.
func numbers(values []string) ([]float64, result.Unit) {
	var plain, seconds []float64
	for _, value := range values {
		// Outside these sizes the squares in a fit could overflow or vanish.
		if x, err := strconv.ParseFloat(value, 64); err == nil && (x == 0 || math.Abs(x) > 1e-100 && math.Abs(x) < 1e100) {
			plain = append(plain, x)
		}
		if d, err := time.ParseDuration(value); err == nil {
			seconds = append(seconds, d.Seconds())
		}
	}
	switch len(values) {
	case len(plain):
		return plain, ""
	case len(seconds):
		return seconds, result.Seconds
	}
	return nil, ""
}
