package analysis_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
)

func TestAnalysis(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "analysis")
}

func must[T any](value T, err error) T {
	ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return value
}

func summarize(f *result.Folder) *result.Summary {
	GinkgoHelper()
	return must(analysis.Summarize(f))
}

// value returns a row's value for the side with that index.
func value(s *result.Summary, name, phase string, side int) result.Value {
	GinkgoHelper()
	m, ok := s.Metric(name, phase)
	Expect(ok).To(BeTrue(), "the summary has no %s at %s", name, phase)
	return m.Values[side]
}

// headlines lists the headline rows on which the second side has a verdict.
func headlines(s *result.Summary, verdict result.Verdict) []string {
	var rows []string
	for _, m := range s.Metrics {
		if m.Headline && m.Values[1].Verdict == verdict {
			rows = append(rows, m.Name+"@"+m.Phase)
		}
	}
	return rows
}

func leading(cause *result.Cause, by string) result.Contributor {
	GinkgoHelper()
	Expect(cause).NotTo(BeNil())
	for _, c := range cause.Contributors {
		if c.By == by {
			return c
		}
	}
	Fail("the cause names no " + by)
	return result.Contributor{}
}
