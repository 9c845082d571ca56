package probe

import (
	"context"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("gives up on a subject that hangs, and says so", func(ctx context.Context) {
	// The kernel accepts connections for a stopped process just as for this listener.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	client := NewClient(new(net.Dialer).DialContext)
	Expect([]time.Duration{client.kept.Timeout, client.once.Timeout}).To(HaveEach(15 * time.Second))
	client.kept.Timeout = 50 * time.Millisecond
	Expect(client.Scrape(ctx, Endpoint{URL: "http://" + listener.Addr().String() + "/metrics"})).Error().To(
		MatchError("the subject seems to hang: it gave no answer at /metrics for 50ms"))
})
