package analysis_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

var _ = DescribeTable("A side that logs no event source", func(handlers, watches, controllers int, lost bool) {
	having := func(handlers, watches, controllers int) operator {
		return operator{edit: func(t *result.Trial, captures map[string][]byte) {
			for _, p := range t.Phases {
				p.API.OpenWatches = watches
				captures[p.Goroutines] = encode([]string{profiles.Goroutines},
					stack("sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Start", controllers),
					stack("k8s.io/client-go/tools/cache.(*processorListener).run", 2*handlers))
			}
		}}
	}
	f := record(GinkgoT().TempDir(), 1, 8, having(4, 4, 2), having(handlers, watches, controllers))
	f.Run.Workload.Learned = true
	s := summarize(f)
	if lost {
		Expect(s.Behaviour).To(ConsistOf(HaveField("Name", "react to events")))
		Expect(value(s, "goroutines/total", "idle", 1).ReasonCode).To(Equal(result.LowerButReactsToLess))
	} else {
		Expect(s.Behaviour).To(BeEmpty())
		Expect(value(s, "goroutines/total", "idle", 1).Verdict).To(Equal(result.Better))
	}
},
	Entry("saves nothing by dropping a handler", 3, 4, 2, true),
	Entry("may drop a watch with its handler", 3, 3, 2, false),
	Entry("may merge its controllers", 3, 4, 1, false),
)
