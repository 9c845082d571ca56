package trial

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/process"
)

var _ = DescribeTable("the timeline's scrapes", func(ctx SpecContext, series, want int) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("info 1\n", series))
	}))
	DeferCleanup(page.Close)
	p, err := process.Start(process.Options{Command: []string{"sleep", "600"}, Scratch: GinkgoT().TempDir(), Output: &process.Log{}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(p.Stop, time.Duration(0))
	s := &subject{Launch: Launch{Metrics: probe.Endpoint{URL: page.URL}}, process: p, client: probe.NewClient(new(net.Dialer).DialContext), ready: make(chan struct{})}
	DeferCleanup(s.client.Close)
	close(s.ready)

	t := &trial{ctx: ctx, phase: &result.Phase{}}
	t.instances = []*instance{{trial: t, subject: s, own: t.phase}}
	for range 3 {
		t.lastScrape = time.Time{}
		Expect(t.sampleIfDue()).Error().NotTo(HaveOccurred())
	}
	Expect(t.phase.Scrapes).To(Equal(want))
	Expect(t.record.Trial.Timeline).To(HaveLen(want))
},
	Entry("go on for an ordinary page", scrape.ManySeries-1, 3),
	Entry("stop for one that is expensive", scrape.ManySeries, 1),
)
