package topologies_test

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/topologies/internal/wiring"
)

// stacks holds the function names of each goroutine, one string a goroutine.
type stacks []string

func (s *subject) stacks() stacks {
	GinkgoHelper()
	data, err := fetch(s.pprofAddr, "/debug/pprof/goroutine")
	Expect(err).NotTo(HaveOccurred())
	parsed, err := profile.ParseData([]byte(data))
	Expect(err).NotTo(HaveOccurred())
	var found stacks
	for _, sample := range parsed.Sample {
		var names []string
		for _, location := range sample.Location {
			for _, line := range location.Line {
				names = append(names, line.Function.Name)
			}
		}
		found = append(found, slices.Repeat([]string{strings.Join(names, "\n")}, int(sample.Value[0]))...)
	}
	return found
}

// classes counts workers, controllers, queues, listeners, informers and watches. The first class that matches wins.
func (s stacks) classes() []int {
	patterns := [][]string{
		{"processNextWorkItem"}, {"controller-runtime/pkg/internal/controller."}, {"/priorityqueue.", "updateUnfinishedWorkLoop", "waitingLoop"},
		{"(*processorListener)"}, {"client-go/tools/cache.", "syncs.MergeChans"}, {"StreamWatcher", "(*clientStream).doRequest"},
	}
	counts := make([]int, len(patterns))
	for _, stack := range s {
		has := func(pattern string) bool { return strings.Contains(stack, pattern) }
		if i := slices.IndexFunc(patterns, func(class []string) bool { return slices.ContainsFunc(class, has) }); i >= 0 {
			counts[i]++
		}
	}
	return counts
}

// containing counts as RFC-0004 did, so a goroutine may count more than once.
func (s stacks) containing(substrings ...string) []int {
	counts := make([]int, len(substrings))
	for i, substring := range substrings {
		for _, stack := range s {
			if strings.Contains(stack, substring) {
				counts[i]++
			}
		}
	}
	return counts
}

// expectTrueRecord holds /debug/wiring against the goroutines that really run.
func expectTrueRecord(s *subject, lazyStarted bool) {
	GinkgoHelper()
	text, err := fetch(s.metricsAddr, "/debug/wiring")
	Expect(err).NotTo(HaveOccurred())
	var record wiring.Record
	Expect(json.Unmarshal([]byte(text), &record)).To(Succeed())
	workers, informers := 0, 0
	for _, controller := range record.Controllers {
		workers += controller.Workers
	}
	for _, informer := range record.Informers {
		if !informer.Lazy || lazyStarted {
			informers++
		}
	}
	Eventually(func() []int {
		return s.stacks().containing("processNextWorkItem", "startEventSources", "(*sharedProcessor).run", "(*processorListener).run")
	}).Should(Equal([]int{workers, len(record.Controllers), informers, len(record.Handlers)}))
}

// The expected figures were measured on Fission's own executor, built at each commit.
var _ = Describe("goroutines", func() {
	DescribeTable("at idle are the real executor's", func(side string, worker, controller, queue, listener, informer, watch int) {
		for i, placement := range []string{"", ",function-namespace=" + functionNamespace} {
			s, n := start(side+placement), i+1
			Eventually(func() []int { return s.stacks().classes() }).Should(Equal([]int{worker, controller, queue, n * listener, n * informer, n * watch}))
			expectTrueRecord(s, false)
			s.stop()
		}
	},
		Entry(nil, "baseline,queue=classic", 9, 18, 20, 22, 66, 24),
		Entry(nil, "baseline", 9, 18, 47, 22, 66, 24),
		Entry(nil, "env-merged", 8, 16, 42, 20, 66, 24),
		Entry(nil, "fn-merged", 6, 12, 32, 16, 66, 24),
		Entry(nil, "one-cache", 6, 12, 32, 16, 46, 16),
		Entry(nil, "finalizer", 6, 12, 32, 16, 46, 16),
		Entry(nil, "rfc0004", 15, 12, 32, 20, 58, 20),
	)

	DescribeTable("with two Environments give the RFC's rows", func(side string, want ...int) {
		s := start(side)
		createInputs()
		create(environment("second"))
		create(function("f", newdeploy))
		s.settle()
		Eventually(func() []int {
			return s.stacks().containing("internal/controller.", "processNextWorkItem", "workqueue", "Reflector", "sharedProcessor", "processorListener", "startEventSources")
		}).Should(Equal(want))
	},
		Entry(nil, "baseline,queue=classic", 27, 9, 34, 24, 12, 22, 9),
		Entry(nil, "baseline", 27, 9, 7, 24, 12, 22, 9),
		Entry(nil, "self-heal", 18, 6, 7, 20, 10, 20, 6),
		Entry(nil, "rfc0004", 27, 15, 7, 20, 10, 20, 6),
	)

	DescribeTable("match the published wiring once the first create has started any lazy informers", func(side string) {
		s := start(side)
		createInputs()
		create(function("f", container))
		s.settle()
		expectTrueRecord(s, true)
	}, Entry(nil, "one-cache"), Entry(nil, "rfc0004-design,function-namespace="+functionNamespace+",owner-refs=false"))
})
