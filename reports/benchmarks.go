package reports

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/partition"
	"github.com/reconbench/reconbench/reports/internal/plain"
)

// benchmarks writes every sample in the Go benchmark format. The side is part of a benchmark's name, so
// plain benchstat shows the sides on neighbouring rows, and `-col /side` compares them.
func (r report) benchmarks() ([]byte, error) {
	out := bytes.NewBufferString("# To compare the sides: benchstat -col /side bench.txt\n\n")
	w := benchfmt.NewWriter(out)
	for _, record := range r.benchmarkRecords() {
		if err := w.Write(record); err != nil {
			return nil, fmt.Errorf("writing bench.txt: %w", err)
		}
	}
	return out.Bytes(), nil
}

func (r report) benchmarkRecords() []benchfmt.Record {
	var config []benchfmt.Config
	run := r.folder.Run
	for _, pair := range [][2]string{{"goos", run.Environment.OS}, {"goarch", run.Environment.Arch}, {"workload", run.Workload.Name}} {
		if value := strings.TrimSpace(plain.Clean(pair[1])); value != "" {
			config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(value), File: true})
		}
	}
	// benchstat takes the first side that it meets as the reference, so rows that lack a side go last.
	metrics := r.metrics(measured)
	slices.SortStableFunc(metrics, func(a, b result.Metric) int { return cmp.Compare(leadingSides(b), leadingSides(a)) })

	var records []benchfmt.Record
	for _, same := range partition.By(metrics, benchmarkUnit) {
		records = append(records, &benchfmt.UnitMetadata{
			UnitMetadataKey: benchfmt.UnitMetadataKey{Key: "better"}, OrigUnit: benchmarkUnit(same[0]), Value: "lower",
		})
	}
	for _, m := range metrics {
		for side, v := range m.Values {
			if v.Median == nil {
				continue
			}
			name := benchfmt.Name(benchmarkName(m, r.Sides[side]))
			for _, sample := range v.Samples {
				records = append(records, &benchfmt.Result{
					Config: config, Name: name, Iters: 1, Values: []benchfmt.Value{{Value: sample, Unit: benchmarkUnit(m)}},
				})
			}
		}
	}
	return records
}

// leadingSides counts the sides before the first that did not measure m.
func leadingSides(m result.Metric) int {
	if i := slices.IndexFunc(m.Values, func(v result.Value) bool { return v.Median == nil }); i >= 0 {
		return i
	}
	return len(m.Values)
}

func benchmarkName(m result.Metric, side string) string {
	name := capitalized(percentEncode(m.Name, "=")) + "/phase=" + percentEncode(m.Phase, "/") + "/side=" + percentEncode(side, "/")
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
