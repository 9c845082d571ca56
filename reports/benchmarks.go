package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

// benchmarks writes every sample in the Go benchmark format. The side is part of a benchmark's name, so
// plain benchstat shows the sides on neighbouring rows, and `-col /side` compares them.
func (r report) benchmarks() []byte {
	// benchstat takes the first side that it meets as the reference, so rows that lack a side go last.
	metrics := lists.Filter(r.Metrics, measured)
	slices.SortStableFunc(metrics, func(a, b result.Metric) int { return cmp.Compare(leadingSides(b), leadingSides(a)) })

	out := []byte("# To compare the sides: benchstat -col /side bench.txt\n\n")
	for _, same := range lists.GroupBy(metrics, benchmarkUnit) {
		out = fmt.Appendf(out, "Unit %s better=lower\n", benchmarkUnit(same[0]))
	}
	for _, pair := range [][2]string{{"goos", r.run.Environment.OS}, {"goarch", r.run.Environment.Arch}, {"workload", r.run.Workload.Name}} {
		if value := strings.TrimSpace(plain.Clean(pair[1])); value != "" {
			out = fmt.Appendf(out, "%s: %s\n", pair[0], value)
		}
	}
	out = append(out, '\n')
	for _, m := range metrics {
		for side, v := range m.Values {
			if v.Median == nil {
				continue
			}
			for _, sample := range v.Samples {
				out = fmt.Appendf(out, "Benchmark%s 1 %v %s\n", benchmarkName(m, r.Sides[side]), sample, benchmarkUnit(m))
			}
		}
	}
	return out
}

// leadingSides counts the sides before the first that did not measure m.
func leadingSides(m result.Metric) int {
	if i := slices.IndexFunc(m.Values, func(v result.Value) bool { return v.Median == nil }); i >= 0 {
		return i
	}
	return len(m.Values)
}

func benchmarkName(m result.Metric, side string) string {
	name := wording.Capitalized(percentEncode(m.Name, "=")) + "/phase=" + percentEncode(m.Phase, "/") + "/side=" + percentEncode(side, "/")
	// A name that ends in a dash and digits would have them read as GOMAXPROCS.
	if stem := strings.TrimRight(name, "0123456789"); stem != name && strings.HasSuffix(stem, "-") {
		return strings.TrimSuffix(stem, "-") + "%2D" + name[len(stem):]
	}
	return name
}

func benchmarkUnit(m result.Metric) string {
	switch m.Unit {
	case result.Bytes:
		return "B"
	case result.Seconds:
		return "sec"
	default:
		return cmp.Or(percentEncode(string(m.Unit), ""), "count")
	}
}

// percentEncode hides spaces, invisible characters and reserved ones as a URL does, so distinct names stay distinct.
func percentEncode(s, reserved string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == ' ' || r == '%' || r == utf8.RuneError || !unicode.IsPrint(r) || strings.ContainsRune(reserved, r) {
			for _, b := range []byte(s[:size]) {
				fmt.Fprintf(&out, "%%%02X", b)
			}
		} else {
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}
