package probe_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"runtime"
	"testing"

	"github.com/google/pprof/profile"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/reconbench/reconbench/bench/internal/probe"
)

func TestProbe(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probe")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var _ = DescribeTableSubtree("Client", func(newServer func(http.Handler) *httptest.Server) {
	var client *probe.Client
	var root, index probe.Endpoint

	BeforeEach(func() {
		mux := http.NewServeMux()
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.Handle("/moved", http.RedirectHandler("/debug/pprof/", http.StatusFound))
		server := newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer open" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			mux.ServeHTTP(w, r)
		}))
		DeferCleanup(server.Close)
		client = probe.NewClient(new(net.Dialer).DialContext)
		DeferCleanup(client.Close)
		root = probe.Endpoint{URL: server.URL, Token: "open"}
		index = root.Below("/debug/pprof")
	})

	It("forces two collections for a heap profile, and a third for the statistics", func(ctx context.Context) {
		var before runtime.MemStats
		runtime.ReadMemStats(&before)
		data, err := client.Heap(ctx, index)
		Expect(err).NotTo(HaveOccurred())
		Expect(profile.ParseData(data)).To(HaveField("SampleType", ContainElement(HaveField("Type", "inuse_space"))))
		stats, err := client.MemStats(ctx, index)
		Expect(err).NotTo(HaveOccurred())
		Expect(string(stats)).To(HavePrefix("# runtime.MemStats\n"))
		Expect(string(stats)).To(ContainSubstring("# NumForcedGC = %d\n", before.NumForcedGC+3))
	})

	It("ends a CPU profile when asked", func(ctx context.Context) {
		recording, err := client.StartCPUProfile(ctx, index)
		Expect(err).NotTo(HaveOccurred())
		data, err := recording.Finish()
		Expect(err).NotTo(HaveOccurred())
		Expect(profile.ParseData(data)).To(HaveField("SampleType", ContainElement(HaveField("Type", "cpu"))))
	})

	It("reports a refusal, and follows no redirect", func(ctx context.Context) {
		_, err := client.Scrape(ctx, probe.Endpoint{URL: index.URL + "/heap"})
		Expect(err).To(MatchError("/debug/pprof/heap answered 401 Unauthorized"))
		_, err = client.Get(ctx, root.Below("/moved"))
		Expect(err).To(MatchError("/moved answered 302 Found"))
	})
},
	Entry("over HTTP", httptest.NewServer),
	Entry("over HTTPS", httptest.NewTLSServer),
)

var _ = It("keeps the goroutine profile that caught the least in passing", func(ctx context.Context) {
	counts := make(chan int64, 3)
	for _, n := range []int64{201, 200, 202} {
		counts <- n
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		p := profile.Profile{SampleType: []*profile.ValueType{{Type: "goroutine"}}, Sample: []*profile.Sample{{Value: []int64{<-counts}}}}
		_ = p.Write(w)
	}))
	DeferCleanup(server.Close)
	data, err := probe.NewClient(new(net.Dialer).DialContext).Goroutines(ctx, probe.Endpoint{URL: server.URL})
	Expect(err).NotTo(HaveOccurred())
	Expect(profile.ParseData(data)).To(HaveField("Sample", ConsistOf(HaveField("Value", []int64{200}))))
})
