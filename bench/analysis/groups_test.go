package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/analysis"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = It("A request's metric names the API group only if two groups collide, and then on every side", func() {
	creating := func(group string) operator {
		return operator{edit: func(t *result.Trial, _ map[string][]byte) {
			t.Phases[1].API.Requests = []result.Requests{
				{Verb: "create", Resource: "deployments", Group: "apps", Status: 201, Count: 2},
				{Verb: "create", Resource: "services", Group: group, Status: 201, Count: 3},
			}
		}}
	}
	summary := must(analysis.Summarize(record(GinkgoT().TempDir(), 1, 1, creating(result.CoreGroup), creating("serving.example.test"))))
	for name, want := range map[string][]float64{
		"api/create/deployments": {2, 2}, "api/create/services": {3, 0}, "api/create/services.serving.example.test": {0, 3},
	} {
		m, ok := summary.Metric(name, "populate")
		Expect(ok).To(BeTrue(), name)
		Expect([]float64{*m.Values[0].Median, *m.Values[1].Median}).To(Equal(want), name)
	}
})
