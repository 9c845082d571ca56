package workloads_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/judge"
)

// gate holds each reply to a write until it is opened.
type gate struct {
	http.RoundTripper
	open <-chan struct{}
}

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := g.RoundTripper.RoundTrip(request)
	if request.Method != http.MethodGet {
		<-g.open
	}
	return response, err
}

// slowWatches delays each read of a watch, so that a write's reply comes before its event.
type slowWatches struct{ http.RoundTripper }

type slowBody struct{ io.ReadCloser }

func (s slowWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		response.Body = slowBody{response.Body}
	}
	return response, err
}

func (b slowBody) Read(data []byte) (int, error) {
	n, err := b.ReadCloser.Read(data)
	time.Sleep(100 * time.Millisecond)
	return n, err
}

var _ = Describe("The driver", func() {
	It("changes children as soon as the write before is seen, though that is after the change has begun", func() {
		cfg := rest.CopyConfig(cluster().Config())
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return slowWatches{next} })
		b := startWith(cfg, "phases: [{name: a, timeout: 1h, steps: [{create: widget}, {delete: widget, child: page}]}]")
		b.drive()
		Expect(b.checkpoint().Marks).To(ConsistOf(HaveField("What", HaveSuffix("(found nothing to change)"))))
	})

	It("keeps sending while replies are late, and counts their delay neither as lag nor as latency", func() {
		open, cfg := make(chan struct{}), rest.CopyConfig(cluster().Config())
		cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return gate{next, open} })
		b := startWith(cfg, step("{create: widget, count: 40, rate: 1000}"))
		done := make(chan error, 1)
		go func() { done <- b.Drive(b.ctx, 0, b) }()

		Eventually(func() int { return len(b.list("Widget")) }, patience).Should(Equal(32), "as many as may be in flight")
		b.reconcile()
		Expect(b.Satisfied()).To(BeFalse())
		opened := time.Now()
		close(open)
		Eventually(done, patience).Should(Receive(Succeed()))
		sinceOpened := time.Since(opened)
		b.reconcile()
		ops := b.converge().Operations
		Expect(ops).To(HaveEach(HaveField("Outcome", judge.Converged)))
		Expect(ops[39].Planned.Sub(ops[0].Planned)).To(Equal(39 * time.Millisecond))
		Expect(ops).To(ContainElement(WithTransform(endOf, BeTemporally("<", opened))))
		Expect(ops[39].Lag).To(BeNumerically("<", sinceOpened), "it had to wait for a reply")
	})

	It("keeps the order of one object's operations, and the subject's finalizer", func() {
		b := populated(1, "- {name: b, steps: [{churn: widget, count: 30, mix: {update: 1}}]}")
		b.setFinalizers(`["example.test/hold"]`)
		b.drive()
		widget := b.list("Widget")[0]
		Expect(widget.Object["spec"]).To(HaveKeyWithValue("size", int64(31)))
		Expect(widget.GetGeneration()).To(Equal(int64(31)))
		Expect(widget.GetFinalizers()).To(ConsistOf("example.test/hold"))
	})

	It("creates a name again once its predecessor has gone", func() {
		b := populated(1, "- {name: b, steps: [{together: [[{recreate: widget}], [{wait: 300ms}, {watches: drop}]]}]}")
		b.setFinalizers(`["example.test/hold"]`)
		old := b.list("Widget")[0].GetUID()
		b.onInject = func(workloads.Fault) error {
			defer GinkgoRecover()
			Eventually(func() *metav1.Time { return b.list("Widget")[0].GetDeletionTimestamp() }, patience).ShouldNot(BeNil())
			b.removePages()
			b.setFinalizers("null")
			return nil
		}
		b.drive()
		Expect(b.list("Widget")[0].GetUID()).NotTo(Equal(old))
		b.reconcile()
		Expect(outcomes(b.converge())).To(ContainElement("create-widget converged"))
	})

	It("gives up on a name whose predecessor stays, and on what follows it", func() {
		b := populated(1, "- {name: b, timeout: 200ms, steps: [{recreate: widget}, {update: widget}]}")
		b.setFinalizers(`["example.test/hold"]`)
		b.drive()
		report := b.checkpoint()
		Expect(outcomes(report)).To(Equal([]string{"delete-widget timed-out", "create-widget timed-out", "update-widget timed-out"}))
		Expect(report.Violations).To(ConsistOf(HaveField("Kind", "stuck")))
		Expect(b.list("Widget")[0].Object["spec"]).To(HaveKeyWithValue("size", int64(1)))
	})

	DescribeTable("times the repair of a child that it tampered with",
		func(tamper, kind, violation string) {
			b := populated(1, "- {name: b, steps: ["+tamper+"]}\n- {name: c, steps: ["+tamper+"]}")
			b.drive()
			Expect(b.Satisfied()).To(BeFalse())
			b.reconcile()
			report := b.converge()
			Expect(outcomes(report)).To(Equal([]string{kind + " converged"}))
			Expect(report.Marks).To(ConsistOf(HaveField("What", kind+": ConfigMap of "+b.home+"/widget-0")))

			b.drive()
			report = b.checkpoint()
			Expect(outcomes(report)).To(Equal([]string{kind + " timed-out"}))
			Expect(report.Violations).To(ConsistOf(HaveField("Kind", violation)))
		},
		Entry("a delete", "{delete: widget, child: page}", "delete-page", "missing"),
		Entry("a patch", "{update: widget, mutation: deface}", "deface-page", "stale"),
	)

	It("picks a different object by label for each parent, and says when none is left", func() {
		b := populated(3, "- {name: b, timeout: 1s, steps: [{update: widget, mutation: claim}]}")
		for _, ready := range []string{"yes", "no", "yes"} {
			spare := metav1.ObjectMeta{Namespace: b.pages, GenerateName: "spare-", Labels: map[string]string{"spare": b.home}}
			Expect(b.Create(b.ctx, &corev1.ConfigMap{ObjectMeta: spare, Data: map[string]string{"ready": ready}})).To(Succeed())
		}
		b.drive()
		var claimed corev1.ConfigMapList
		Expect(b.List(b.ctx, &claimed, client.InNamespace(b.pages), client.HasLabels{"claimedBy"})).To(Succeed())
		Expect(claimed.Items).To(And(HaveLen(2), HaveEach(HaveField("Data", HaveKeyWithValue("ready", "yes")))))
		Expect(claimed.Items[0].Labels).NotTo(Equal(claimed.Items[1].Labels))
		report := b.converge()
		Expect(outcomes(report)).To(HaveEach("claim-widget no-effect"))
		Expect(report.Marks).To(And(HaveLen(3), ContainElement(HaveField("What", HaveSuffix("(found nothing to change)")))))
	})

	It("hands over a fault or a settle after the requests before it, and stops the clock for it", func() {
		b := start(step("{create: widget, count: 5}\n  - subject: stop\n  - create: widget\n  - settle: true\n  - pods: {selector: a=b, never: true}"))
		b.drive()
		Expect(b.calls).To(Equal([]string{"stop-subject with 5", "settle with 6", "slow-pods with 6"}))
		report := b.checkpoint()
		Expect(report.Marks).To(HaveExactElements(HaveField("What", "stop subject"), HaveField("What", "pods a=b never turn ready")))
		Expect(report.Operations[5].Planned).To(BeTemporally(">=", report.Marks[0].At))
	})

	It("fails on a field that the cluster would drop", func() {
		b := start("objects: {widget: {template: {spec: {sise: 1}}}}")
		Expect(b.Drive(b.ctx, 0, b)).To(MatchError(And(HavePrefix("create-widget "+b.home), ContainSubstring(`unknown field "spec.sise"`))))
	})

	It("ends at a host's error, and with its context", func() {
		b := start("phases: [{name: a, steps: [{subject: kill}, {wait: 1h}]}, {name: b, steps: [{wait: 1h}]}]")
		b.onInject = func(workloads.Fault) error { return errors.New("no such process") }
		Expect(b.Drive(b.ctx, 0, b)).To(MatchError("kill subject: no such process"))
		ctx, cancel := context.WithTimeout(b.ctx, time.Millisecond)
		defer cancel()
		Expect(b.Drive(ctx, 1, b)).To(MatchError(context.DeadlineExceeded))
	})
})
