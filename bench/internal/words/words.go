// Package words writes figures and lists as they stand in a sentence.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// Amount writes a value to three digits or so, with its unit unless that is a plain count.
func Amount(value float64, unit result.Unit) string {
	size := math.Abs(value)
	switch {
	case unit != result.Bytes && unit != result.Seconds && 2*value == math.Trunc(2*value):
		// The median of an even number of counts can end in a half, and rounded figures would not add up.
		return strconv.FormatFloat(value, 'f', -1, 64)
	case unit == result.Bytes && size >= 1e9:
		return Number(value/1e9) + " GB"
	case unit == result.Bytes && size >= 1e6:
		return Number(value/1e6) + " MB"
	case unit == result.Bytes && size >= 1e3:
		return Number(value/1e3) + " kB"
	case unit == result.Bytes:
		return Number(value) + " B"
	case unit == result.Seconds && size < 1 && size > 0:
		return Number(value*1e3) + " ms"
	case unit == result.Seconds:
		return Number(value) + " s"
	}
	return Number(value)
}

// Number writes a value to three digits, or to its whole part if that has more.
func Number(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Percent writes a relative change with its sign, where 1 is +100%.
func Percent(share float64) string {
	if math.Abs(share) < 0.1 {
		return fmt.Sprintf("%+.1f%%", 100*share)
	}
	return fmt.Sprintf("%+.0f%%", 100*share)
}

// List joins items as a sentence does.
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Plural writes "1 trial" or "6 trials".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
