// Package quantity writes measured numbers for people to read.
package quantity

import (
	"math"
	"strconv"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

// NotMeasured stands in for a missing value, which must never read as 0.
const NotMeasured = "not measured"

// Scale is a multiple of a unit, such as MB. A count has no symbol.
type Scale struct {
	Size   float64
	Symbol string
}

// ScaleOf returns the multiple of unit that suits v.
func ScaleOf(v float64, unit result.Unit) Scale {
	var scales []Scale
	switch {
	case unit == result.Bytes:
		scales = []Scale{{1e9, "GB"}, {1e6, "MB"}, {1e3, "kB"}, {1, "B"}}
	case unit == result.Seconds && v == 0:
		return Scale{1, "s"}
	case unit == result.Seconds:
		scales = []Scale{{1, "s"}, {1e-3, "ms"}, {1e-6, "µs"}}
	default:
		return Scale{Size: 1}
	}
	for _, s := range scales {
		// What would round up to 1,000 of the next smaller multiple belongs to this one.
		if math.Abs(v) >= s.Size*0.9995 {
			return s
		}
	}
	return scales[len(scales)-1]
}

// Format writes whole counts exactly, and everything else to three significant digits.
func Format(v float64, unit result.Unit) string {
	scale := ScaleOf(v, unit)
	if scale.Symbol == "" {
		return count(v)
	}
	if v == 0 || scale.Symbol == "B" {
		return count(v) + " " + scale.Symbol
	}
	return significant(v/scale.Size) + " " + scale.Symbol
}

// Optional is [Format] for a value that may not have been measured.
func Optional(v *float64, unit result.Unit) string {
	if v == nil {
		return NotMeasured
	}
	return Format(*v, unit)
}

// Signed is [Format] for a difference.
func Signed(v float64, unit result.Unit) string {
	return plus(v) + Format(v, unit)
}

// Percent writes a relative change, where 1 is +100%.
func Percent(share float64) string {
	v := share * 100
	switch size := math.Abs(v); {
	case size == 0:
		return "0%"
	case size < 0.05:
		return plus(v) + strconv.FormatFloat(v, 'g', 1, 64) + "%"
	case size < 99.95:
		return plus(v) + strconv.FormatFloat(v, 'f', 1, 64) + "%"
	default:
		return plus(v) + grouped(v, 0) + "%"
	}
}

// P writes a p-value to the three decimals that benchstat shows.
func P(p float64) string {
	if p < 0.0005 {
		return "<0.001"
	}
	return strconv.FormatFloat(p, 'f', 3, 64)
}

// Count writes "1 trial" or "6 trials".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(float64(n)) + " " + noun
}

func plus(v float64) string {
	if v > 0 {
		return "+"
	}
	return ""
}

func count(v float64) string {
	switch {
	case v == 0:
		return "0"
	case v == math.Trunc(v):
		return grouped(v, 0)
	// The median of an even number of counts can end in a half.
	case 2*v == math.Trunc(2*v):
		return grouped(v, 1)
	default:
		return significant(v)
	}
}

func significant(v float64) string {
	switch size := math.Abs(v); {
	case size >= 99.95:
		return grouped(v, 0)
	case size >= 9.995:
		return grouped(v, 1)
	case size >= 0.09995:
		return grouped(v, 2)
	default:
		return strconv.FormatFloat(v, 'g', 2, 64)
	}
}

func grouped(v float64, decimals int) string {
	if !(math.Abs(v) < 1e15) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	s := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(s, ".")
	for i := len(whole) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}
