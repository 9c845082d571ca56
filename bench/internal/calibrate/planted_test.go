package calibrate

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

// plant is a regression, and what the report must say of it.
type plant struct {
	name, flag string
	check      func(s *result.Summary, side int) (finding string, ok bool)
}

// plants lists the regressions, for a reference whose live heap is that many bytes.
func plants(heap float64) []plant {
	return []plant{
		{"extra-goroutine", "--extra-goroutine", worse("goroutines", "main.idleForever")},
		{"leaked-goroutines", "--leak", leaked("main.awaitReply")},
		{"retained-heap", fmt.Sprintf("--retain=%.0f", 0.02*heap), worse(measure.LiveHeap, "main.ballast")},
		{"extra-get", "--extra-get", worse(measure.Requests, "get/greetings")},
		{"slow-reconcile", "--delay=50ms", worse(measure.P50, "greeting")},
		{"dropped-updates", "--drop-updates", wrong},
		{"no-metrics", "--metrics-bind-address=0", neverBetter},
	}
}

func plantedRegressions(b *testing.B) {
	g := NewWithT(b)
	folder := capture(b, func(out string) {
		reference, _ := example(b)
		sides := []bench.Subject{reference}
		pilot, err := analysis.Summarize(run(b, greeterWorkload, bench.Options{Sides: sides, Quick: true, Out: filepath.Join(b.TempDir(), "pilot")}))
		g.Expect(err).NotTo(HaveOccurred())
		heap, _ := pilot.Metric(measure.LiveHeap, "populate")
		for _, p := range plants(*heap.Values[0].Median) {
			side := reference
			side.Name, side.Run = p.name, append(slices.Clone(reference.Run), p.flag)
			sides = append(sides, side)
		}
		run(b, greeterWorkload, bench.Options{Sides: sides, Adaptive: &bench.Limits{}, Out: out})
	})
	summary, err := analysis.Summarize(folder)
	g.Expect(err).NotTo(HaveOccurred())
	b.Logf("%d rounds, ended: %s", folder.Run.Trials, folder.Run.Adaptive.Ended)
	for _, p := range plants(0) {
		finding, ok := p.check(summary, slices.Index(summary.Sides, p.name))
		b.Logf("%s: %s", p.name, finding)
		if !ok {
			b.Errorf("%s was missed", p.name)
		}
	}
}

// worse wants a headline row whose name holds metric to be worse, with cause first among its sort of contributor.
func worse(metric, cause string) func(*result.Summary, int) (string, bool) {
	return func(s *result.Summary, side int) (string, bool) {
		for _, m := range s.Metrics {
			v := m.Values[side]
			if !m.Headline || !strings.Contains(m.Name, metric) || v.Verdict != result.Worse {
				continue
			}
			if c, ok := leading(v.Cause, cause); ok {
				return fmt.Sprintf("%s at %s is worse, %.6g to %.6g %s, corrected p %.3f; cause: %s %s",
					m.Name, m.Phase, *m.Values[0].Median, *v.Median, m.Unit, *v.Change.CorrectedP, c.By, c.Name), true
			}
		}
		return fmt.Sprintf("no headline row of %s is worse because of %s", metric, cause), false
	}
}

func leading(cause *result.Cause, name string) (result.Contributor, bool) {
	if cause == nil {
		return result.Contributor{}, false
	}
	seen := map[string]bool{}
	for _, c := range cause.Contributors {
		if !seen[c.By] && strings.Contains(c.Name, name) {
			return c, true
		}
		seen[c.By] = true
	}
	return result.Contributor{}, false
}

// leaked wants a worse headline, and a leak on that side and no other.
func leaked(function string) func(*result.Summary, int) (string, bool) {
	return func(s *result.Summary, side int) (string, bool) {
		finding, ok := worse("goroutines", function)(s, side)
		leaks := slices.DeleteFunc(slices.Clone(s.Leaks), func(l result.Leak) bool { return l.Metric != measure.Goroutines })
		if len(leaks) != 1 || leaks[0].Side != s.Sides[side] {
			return fmt.Sprintf("%s; but the goroutine leaks are %+v", finding, leaks), false
		}
		_, named := leading(leaks[0].Cause, function)
		return fmt.Sprintf("%s; a leak of %.2f an operation", finding, leaks[0].PerOperation), ok && named
	}
}

func wrong(s *result.Summary, side int) (string, bool) {
	finding, ok := neverBetter(s, side)
	i := slices.IndexFunc(s.NewViolations, func(v result.NewViolation) bool { return v.Side == s.Sides[side] })
	if i < 0 {
		return "no new violation", false
	}
	v := s.NewViolations[i]
	return fmt.Sprintf("new %s violations at %s in %d trials; %s", v.Kind, v.Phase, v.Trials, finding), ok
}

// neverBetter looks at the headlines and at every row that the side did not measure.
func neverBetter(s *result.Summary, side int) (string, bool) {
	unmeasured := 0
	for _, m := range s.Metrics {
		v := m.Values[side]
		if v.Median == nil {
			unmeasured++
		}
		if v.Verdict == result.Better && (m.Headline || v.Median == nil) {
			return fmt.Sprintf("%s at %s is called better", m.Name, m.Phase), false
		}
	}
	return fmt.Sprintf("no headline is better, and %d rows are not measured", unmeasured), true
}
