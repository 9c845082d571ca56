package trial

import (
	"net"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/workloads"
)

func TestTrial(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "trial")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var _ = DescribeTable("what keeps a subject from settling", func(before, now string, want ...string) {
	read := func(text string) activity {
		m, err := parsePolled([]byte(text + "\n"))
		Expect(err).NotTo(HaveOccurred())
		return readActivity(m)
	}
	Expect(read(now).outstanding(read(before))).To(HaveExactElements(want))
},
	Entry("nothing", "go_goroutines 9", "go_goroutines 9"),
	Entry("a goroutine count that moved", "go_goroutines 9", "go_goroutines 6", "goroutines went from 9 to 6"),
	Entry("not the scrape's own goroutines", "go_goroutines 9", "go_goroutines 11"),
	Entry("a retry out of back-off", `controller_runtime_reconcile_total{result="error"} 1`,
		`controller_runtime_reconcile_total{result="error"} 2`, "the subject is still doing work"),
	Entry("an active worker", "", `controller_runtime_active_workers{controller="a"} 2`, "active workers of a: 2"),
	Entry("a controller's queue, at any priority, but not a queue that is a store", "",
		`controller_runtime_active_workers{controller="a"} 0
workqueue_depth{name="a",priority="0"} 1
workqueue_depth{name="a",priority="-100"} 2
workqueue_depth{name="warm-pods"} 6`, "items queued for a: 3"),
	Entry("any queue of a program without controller-runtime", "", `workqueue_depth{name="deployment"} 4`, "items queued for deployment: 4"),
)

var _ = It("does not wait for the items that a stopped controller has left", func() {
	m, err := parsePolled([]byte(`controller_runtime_active_workers{controller="bootstrap"} 0
controller_runtime_reconcile_total{controller="bootstrap",result="success"} 2
workqueue_depth{name="bootstrap"} 1
`))
	Expect(readActivity(m).outstanding(readActivity(m)), err).To(BeEmpty())
})

var _ = It("knows metrics that count no work from those that count none yet", func() {
	Expect(readActivity(scrape.Metrics{"go_goroutines": {{Value: 9}}}).counted).To(BeFalse())
	Expect(readActivity(scrape.Metrics{"workqueue_adds_total": {{Value: 0}}}).counted).To(BeTrue())
})

var _ = Describe("lag", func() {
	It("makes a trial invalid only above the limit, and names who lagged", func() {
		Expect(lagError(workloads.Report{DriverLag: time.Second, ObserverLag: time.Second}, time.Second)).To(Succeed())
		Expect(lagError(workloads.Report{DriverLag: 2 * time.Second}, time.Second)).To(MatchError("the driver lagged by 2s, over the limit of 1s"))
		Expect(lagError(workloads.Report{ObserverLag: 3 * time.Second}, time.Second)).To(MatchError("the observer lagged by 3s, over the limit of 1s"))
	})
})

var _ = It("keeps a chosen port for the subject, from others who ask for a free one", func() {
	listenOnce := func(port int) int {
		listener, err := net.Listen("tcp", loopback(port))
		Expect(err).NotTo(HaveOccurred())
		defer listener.Close()
		return listener.Addr().(*net.TCPAddr).Port
	}
	chosen := map[int]bool{}
	for range 100 {
		var port int
		Expect(choosePorts(&port)).To(Succeed())
		chosen[port] = true
	}
	Expect(chosen).To(HaveLen(100))
	for range 1000 {
		Expect(chosen[listenOnce(0)]).To(BeFalse())
	}
	for port := range chosen {
		Expect(listenOnce(port)).To(Equal(port))
	}
})
