package profiles_test

import (
	"math"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/result"
)

func TestProfiles(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "profiles")
}

func stack(value int64, functions ...string) profiles.Stack {
	s := profiles.Stack{Values: []int64{value}}
	for _, function := range functions {
		s.Frames = append(s.Frames, profiles.NewFrame(function, "file.go", 1))
	}
	return s
}

func goroutines(stacks ...profiles.Stack) *profiles.Profile {
	return &profiles.Profile{Types: []string{profiles.Goroutines}, Stacks: stacks}
}

var _ = Describe("Groups", func() {
	DescribeTable("classifies", func(class, function string, functions ...string) {
		groups := goroutines(stack(1, functions...)).Groups("example.com/op", false)
		Expect(groups[0].Class).To(Equal(class))
		Expect(groups[0].Function).To(Equal(function))
	},
		Entry(nil, "worker", "x.processNextWorkItem", "example.com/op.Reconcile", "x.processNextWorkItem"),
		Entry(nil, "own", "example.com/op/a.waitingLoop", "runtime.gopark", "example.com/op/a.waitingLoop", "sync.(*WaitGroup).Go.func1"),
		Entry(nil, "own", "main.Box[...].Run", "main.Box[go.shape.*k8s.io/client-go/tools/cache.Store].Run"),
		Entry(nil, "own", "main.Reconcile", "main.Reconcile.func2.1"),
		Entry(nil, "other", "example.com/operator.Run", "example.com/operator.Run"),
		Entry(nil, "watch", "net/http.(*http2clientStream).doRequest", "net/http.(*http2clientStream).doRequest"),
		Entry(nil, "connection", "net/http.(*persistConn).readLoop", "net/http.(*persistConn).readLoop"),
		Entry(nil, "runtime", "runtime", "runtime.goexit"),
	)

	It("sees through a launcher that was inlined", func() {
		s := stack(1, "main.work", "main.Run.(*Group).StartWithContext.func4")
		s.Frames[1].File = "k8s.io/apimachinery@v0.36.1/pkg/util/wait/wait.go"
		Expect(goroutines(s).Groups("", false)[0].Function).To(Equal("main.work"))
	})

	It("leaves out three goroutines at most for the scrape", func() {
		const serve = "net/http.(*conn).serve"
		p := goroutines(
			stack(10, "main.handle", "net/http.serverHandler.ServeHTTP", serve),
			stack(1, "runtime/pprof.writeGoroutine", "net/http.serverHandler.ServeHTTP", serve),
			stack(10, "net/http.(*connReader).backgroundRead"),
			stack(10, "bufio.(*Reader).Peek", serve),
		)
		counts := func(keptAlive bool) (counts []int64) {
			for _, g := range p.Groups("", keptAlive) {
				counts = append(counts, g.Count)
			}
			return counts
		}
		Expect(counts(true)).To(Equal([]int64{10, 9, 9}))
		Expect(counts(false)).To(Equal([]int64{10, 9, 10}))
		p.Stacks[2] = stack(1)
		Expect(counts(false)).To(Equal([]int64{10, 10}), "the request's reader has not run yet")
	})
})

var _ = It("charges the standard library's memory to its caller, and leaves out the profiler's", func() {
	p := profiles.Profile{Types: []string{profiles.InuseSpace}, Stacks: []profiles.Stack{
		stack(8, "bytes.Repeat", "op/cache.Fill", "main.main"),
		stack(4, "compress/flate.NewWriter", "runtime/pprof.writeHeap", "main.serve"),
	}}
	Expect(p.Paths(profiles.InuseSpace, "op")).To(ConsistOf(And(HaveField("Functions", []string{"main.main", "op/cache.Fill"}), HaveField("Amount", 8.0))))
})

var _ = It("states a sampling error that holds the truth about 95 times in 100", func() {
	const objects, size, period, runs = 2000, 10_000, 512 << 10, 500
	share, random, held := profiles.SampledShare(size, period), rand.New(rand.NewPCG(1, 1)), 0.0
	for range runs {
		var estimate float64
		for range objects {
			if random.ExpFloat64()*period < size {
				estimate += 1 / share
			}
		}
		p := profiles.Profile{Types: []string{profiles.InuseObjects, profiles.InuseSpace}, Period: period,
			Stacks: []profiles.Stack{{Values: []int64{int64(estimate), int64(estimate * size)}}}}
		if math.Abs(p.Total(profiles.InuseSpace)-objects*size) <= p.SamplingError() {
			held++
		}
	}
	Expect(held / runs).To(BeNumerically("~", 0.95, 0.03))
})

var _ = DescribeTable("reads versions from paths", func(function, file string, want result.Versions) {
	Expect(goroutines(profiles.Stack{Frames: []*profiles.Frame{{Function: function, File: file}}}).Versions()).To(Equal(want))
},
	Entry(nil, "k8s.io/client-go/rest.f", "/go/pkg/mod/k8s.io/client-go@v0.31.2/rest/a.go", result.Versions{ClientGo: "v0.31.2"}),
	Entry(nil, "sync.f", "/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.24.2.linux-amd64/src/sync/a.go", result.Versions{Go: "go1.24.2"}),
	Entry(nil, "sync.f", "/opt/hostedtoolcache/go/1.22.3/x64/src/sync/a.go", result.Versions{Go: "go1.22.3"}),
	Entry(nil, "sync.f", "/usr/local/go/src/sync/a.go", result.Versions{}),
)

var _ = It("drops what tracing cost, and keeps the program's own serving", func() {
	const serve = "net/http.(*conn).serve"
	kept := []profiles.Stack{
		stack(1, "encoding/json.Marshal", "main.handle", serve),
		stack(2, "crypto/tls.(*Conn).Read", "net/http.(*connReader).Read", serve),
		stack(3, "bufio.NewReader", "net/http.(*Transport).dialConn"),
	}
	p := profiles.Profile{Stacks: append([]profiles.Stack{
		stack(4, "bufio.NewReader", serve),
		stack(5, "net.(*TCPListener).Accept", "net/http.(*Server).Serve", "main.servePprof"),
		stack(6, "runtime.gcDrain", "runtime.gcBgMarkWorker"),
	}, kept...)}
	p.DropTracing("example.com/op")
	Expect(p.Stacks).To(Equal(kept))
})

var _ = It("finds a busy worker of controller-runtime's, whose queue is not client-go's", func() {
	const worker = "sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).processNextWorkItem"
	calling := func(callee string) *profiles.Profile {
		return &profiles.Profile{Stacks: []profiles.Stack{{Values: []int64{1}, Frames: []*profiles.Frame{{Function: callee}, {Function: worker}}}}}
	}
	var workers profiles.Workers
	Expect(workers.Busy(calling("sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue.(*priorityqueue[...]).GetWithPriority"))).To(BeZero())
	Expect(workers.Busy(calling("main.(*Reconciler).Reconcile"))).To(BeEquivalentTo(1))
})
