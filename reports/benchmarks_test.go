package reports_test

import (
	"encoding/csv"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
	"golang.org/x/perf/benchproc"
	"pgregory.net/rapid"

	"github.com/reconbench/reconbench/reports"
	"github.com/reconbench/reconbench/reports/internal/proptest"
)

// series names the samples of one side of a metric.
type series struct{ metric, phase, side string }

// readBenchmarks reads bench.txt with benchstat's own parser and projections.
func readBenchmarks(g Gomega, text string) map[series][]float64 {
	var parser benchproc.ProjectionParser
	projection, err := parser.Parse(".fullname,/phase,/side", nil)
	g.Expect(err).NotTo(HaveOccurred())
	samples := map[series][]float64{}
	reader := benchfmt.NewReader(strings.NewReader(text), "bench.txt")
	for reader.Scan() {
		g.Expect(reader.Result()).NotTo(BeAssignableToTypeOf(&benchfmt.SyntaxError{}))
		if record, ok := reader.Result().(*benchfmt.Result); ok {
			var parts []string
			for _, field := range projection.Fields() {
				part, err := url.PathUnescape(projection.Project(record).Get(field))
				g.Expect(err).NotTo(HaveOccurred())
				parts = append(parts, part)
			}
			key := series{strings.ToLower(parts[0][:1]) + parts[0][1:], parts[1], parts[2]}
			samples[key] = append(samples[key], record.Values[0].Value)
		}
	}
	g.Expect(reader.Err()).NotTo(HaveOccurred())
	return samples
}

var _ = Describe("bench.txt", func() {
	It("gives back the summary's medians and uncorrected p-values", func() {
		e := newExample(6, "baseline", "rfc0004,workers=1", "baseline#2")
		samples := readBenchmarks(Default, e.files()["bench.txt"])
		for _, m := range e.summary.Metrics {
			reference := sample(samples[series{m.Name, m.Phase, "baseline"}])
			for _, v := range m.Values {
				key := series{m.Name, m.Phase, v.Side}
				if v.Median == nil {
					Expect(samples).NotTo(HaveKey(key))
					continue
				}
				Expect(benchmath.AssumeNothing.Summary(sample(samples[key]), 0.95).Center).To(Equal(*v.Median))
				if v.Change != nil {
					Expect(benchmath.AssumeNothing.Compare(reference, sample(samples[key])).P).To(Equal(v.Change.P))
				}
			}
		}
	})

	It("keeps every sample under its own metric, phase and side, whatever their names", func() {
		proptest.Check(func(t *rapid.T, g Gomega) {
			e := emptyExample(3, nil, rapid.SliceOfNDistinct(proptest.Name(), 1, 4, rapid.ID).Draw(t, "sides"))
			e.folder.Run.Workload.Name = proptest.Name().Draw(t, "workload")
			m := e.add("errors/"+proptest.Name().Draw(t, "controller"), proptest.Name().Draw(t, "phase"), "errors", 100, 200, 0.5)
			want := map[series][]float64{}
			for _, v := range m.Values {
				want[series{m.Name, m.Phase, v.Side}] = v.Samples
			}
			files, err := reports.Files(e.folder, e.summary)
			g.Expect(err).NotTo(HaveOccurred())
			bench := files[slices.IndexFunc(files, func(f reports.File) bool { return f.Name == "bench.txt" })]
			g.Expect(readBenchmarks(g, string(bench.Data))).To(Equal(want))
		})
	})

	It("is compared by the real benchstat against the reference, even if that lacks the first metric", func() {
		e := newExample(6, "z, the reference", "operator-2")
		e.lose(0, &e.summary.Metrics[0])
		benchstat := exec.Command("go", "tool", "benchstat", "-col", "/side", "-format", "csv", "-")
		benchstat.Stdin, benchstat.Stderr = strings.NewReader(e.files()["bench.txt"]), GinkgoWriter
		out, err := benchstat.Output()
		Expect(err).NotTo(HaveOccurred())
		reader := csv.NewReader(strings.NewReader(string(out)))
		reader.FieldsPerRecord = -1
		rows, err := reader.ReadAll()
		Expect(err).NotTo(HaveOccurred())

		for _, m := range e.summary.Metrics {
			before, after := m.Values[0], m.Values[1]
			if before.Median == nil || after.Median == nil {
				continue
			}
			i := slices.IndexFunc(rows, func(row []string) bool { return strings.EqualFold(row[0], m.Name+"/phase="+m.Phase) })
			Expect(i).NotTo(Equal(-1), "benchstat has no row for %s", m.Name)
			Expect(strconv.ParseFloat(rows[i][1], 64)).To(Equal(*before.Median))
			Expect(strconv.ParseFloat(rows[i][3], 64)).To(Equal(*after.Median))
			Expect(rows[i][6]).To(Equal(fmt.Sprintf("p=%.3f n=6", after.Change.P)))
		}
	})
})
