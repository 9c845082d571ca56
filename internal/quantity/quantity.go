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

// Style is where a number stands.
type Style int

const (
	// Tabular keeps trailing zeros and groups thousands, so that a column lines up: 1,200 and 10.0 s.
	Tabular Style = iota
	// Prose does neither, since commas part the items of a sentence: 1200 and 10 s.
	Prose
)

// Format writes whole counts exactly, and everything else to three significant digits.
func (s Style) Format(v float64, unit result.Unit) string {
	scale := ScaleOf(v, unit)
	if s == Prose && scale.Symbol == "µs" {
		scale = ScaleOf(1e-3, unit)
	}
	switch {
	case scale.Symbol == "":
		return s.count(v)
	case v == 0, s == Tabular && scale.Symbol == "B":
		return s.count(v) + " " + scale.Symbol
	}
	return s.Number(v/scale.Size) + " " + scale.Symbol
}

// Signed is [Style.Format] for a difference.
func (s Style) Signed(v float64, unit result.Unit) string { return plus(v) + s.Format(v, unit) }

// Number writes v to about three significant digits, or to its whole part if that has more.
func (s Style) Number(v float64) string {
	switch size := math.Abs(v); {
	case size >= 99.95:
		return s.fixed(v, 0)
	case s == Prose:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		return s.fixed(rounded, -1)
	case size >= 9.995:
		return s.fixed(v, 1)
	case size >= 0.09995:
		return s.fixed(v, 2)
	default:
		return strconv.FormatFloat(v, 'g', 2, 64)
	}
}

// Percent writes a relative change, where 1 is +100%.
func (s Style) Percent(share float64) string {
	v := share * 100
	switch size := math.Abs(v); {
	case size == 0 && s == Prose:
		return "+0.0%"
	case size == 0:
		return "0%"
	case size < 0.05 && s == Tabular:
		return plus(v) + strconv.FormatFloat(v, 'g', 1, 64) + "%"
	case size < 10, size < 99.95 && s == Tabular:
		return plus(v) + s.fixed(v, 1) + "%"
	default:
		return plus(v) + s.fixed(v, 0) + "%"
	}
}

// Change writes a change as a share of the reference, or as an amount if the reference is zero.
func (s Style) Change(c *result.Change, unit result.Unit) string {
	switch {
	case c == nil:
		return NotMeasured
	case c.Relative == nil:
		return s.Signed(c.Estimate, unit)
	}
	return s.Percent(*c.Relative)
}

// Count writes "1 trial" or "6 trials".
func (s Style) Count(n int, noun string) string { return s.Amount(float64(n), noun) }

// Amount is [Style.Count] for a median, which may end in a half.
func (s Style) Amount(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return s.count(n) + " " + noun
}

// Optional is [Style.Format] for a value that may not have been measured.
func (s Style) Optional(v *float64, unit result.Unit) string {
	if v == nil {
		return NotMeasured
	}
	return s.Format(*v, unit)
}

// Share writes a part of a whole, where 1 is 100%.
func Share(share float64) string { return Prose.fixed(100*share, 0) + "%" }

// Exact writes a share that was set and not measured, such as a budget.
func Exact(share float64) string { return strconv.FormatFloat(100*share, 'g', 4, 64) + "%" }

// Bounds writes an interval, or nothing if there is none.
func Bounds(i *result.Interval, format func(float64) string) string {
	switch {
	case i == nil:
		return ""
	case i.Low == i.High:
		return "±0"
	}
	return format(i.Low) + " to " + format(i.High)
}

// ChangeInterval is relative to the reference's median, unless that is zero or gives a fall of over 100%.
func ChangeInterval(m result.Metric, v result.Value) string {
	if v.Change == nil {
		return ""
	}
	return Bounds(v.Change.Interval, func(x float64) string {
		if base := m.Values[0].Median; base != nil && *base > 0 && v.Change.Interval.Low >= -*base {
			return Tabular.Percent(x / *base)
		}
		return Tabular.Signed(x, m.Unit)
	})
}

// P writes a p-value to the three decimals that benchstat shows.
func P(p float64) string {
	if p < 0.0005 {
		return "<0.001"
	}
	return strconv.FormatFloat(p, 'f', 3, 64)
}

func plus(v float64) string {
	if v > 0 {
		return "+"
	}
	return ""
}

func (s Style) count(v float64) string {
	switch {
	case v == 0:
		return "0"
	case v == math.Trunc(v):
		return s.fixed(v, 0)
	// The median of an even number of counts can end in a half, and rounded figures would not add up.
	case 2*v == math.Trunc(2*v):
		return s.fixed(v, 1)
	default:
		return s.Number(v)
	}
}

func (s Style) fixed(v float64, decimals int) string {
	if !(math.Abs(v) < 1e15) {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; s == Tabular && i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
