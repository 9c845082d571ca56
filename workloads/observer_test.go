package workloads_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/judge"
)

// shortWatches counts watches, and ends each after a few events, wherever that falls.
type shortWatches struct {
	next  http.RoundTripper
	count *atomic.Int32
}

func (s shortWatches) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(r)
	if err == nil && r.URL.Query().Has("watch") {
		s.count.Add(1)
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, 2000), response.Body}
	}
	return response, err
}

var _ = Describe("The observer", func() {
	It("times an operation from its planned time to the event that shows its effect", func() {
		b := start("", "widgets", "1")
		b.drive()
		Expect(b.Satisfied()).To(BeFalse())
		before := time.Now()
		b.reconcile()
		Expect(b.WaitSatisfied(b.ctx)).To(Succeed())
		after := time.Now()
		report := b.checkpoint()
		Expect(outcomes(report)).To(Equal([]string{"create-theme no-effect", "create-widget converged"}))
		Expect(report.Operations[0].Latency).To(BeZero())
		Expect(report.Operations[1].Object).To(Equal(b.home + "/widget-0"))
		Expect(endOf(report.Operations[1])).To(And(BeTemporally(">", before), BeTemporally("<", after)))
	})

	It("finds a missing child, and times its operation out at the checkpoint", func() {
		b := start("", "widgets", "2")
		b.drive()
		before := time.Now()
		report := b.checkpoint()
		Expect(report.Violations).To(HaveExactElements(
			b.violation("missing", "ConfigMap of %s/widget-0", "it exists"), b.violation("missing", "ConfigMap of %s/widget-1", "it exists")))
		Expect(report.Operations[1:]).To(HaveEach(And(HaveField("Outcome", judge.TimedOut), WithTransform(endOf, BeTemporally(">", before)))))

		b.reconcile()
		Expect(b.converge().Operations).To(BeEmpty(), "each is reported once")
	})

	It("never takes the state before an update for its effect, so a dropped update is stale", func() {
		b := populated(10, "- {name: b, steps: [{update: widget}]}")
		b.drive()
		Expect(b.Satisfied()).To(BeFalse())
		report := b.checkpoint()
		Expect(outcomes(report)).To(And(HaveLen(10), HaveEach("update-widget timed-out")))
		Expect(report.Violations).To(And(HaveLen(10), ContainElement(b.violation("stale", "ConfigMap of %s/widget-0", "it shows the size"))))
	})

	It("ends an operation that was overtaken when the later one converges", func() {
		b := populated(1, "- {name: b, steps: [{churn: widget, count: 3, rate: 100, mix: {update: 1}}, {update: widget, mutation: annotate}]}")
		b.drive()
		b.reconcile()
		report := b.converge()
		Expect(outcomes(report)).To(Equal([]string{"update-widget superseded", "update-widget superseded", "update-widget converged", "annotate-widget no-effect"}))
		Expect(endOf(report.Operations[0])).To(BeTemporally("==", endOf(report.Operations[2])))
	})

	It("does not wait for an event after a patch that changed nothing", func() {
		b := populated(1, "- {name: b, steps: [{update: widget, mutation: repeat}]}")
		b.drive()
		Expect(b.converge().Operations).To(ConsistOf(And(HaveField("Outcome", judge.Converged), HaveField("Latency", BeNumerically(">", 0)))))
	})

	It("converges a change to an object when all that refer to it have", func() {
		b := populated(2, "- {name: b, steps: [{update: theme}]}")
		b.drive()
		b.reconcile("widget-0")
		before := time.Now()
		b.reconcile("widget-1")
		report := b.converge()
		Expect(outcomes(report)).To(Equal([]string{"update-theme converged"}))
		Expect(endOf(report.Operations[0])).To(BeTemporally(">", before))
	})

	It("finds the children of a deleted parent leaked, and says how long they outlived it", func() {
		b := populated(2, "- {name: b, steps: [{delete: widget, count: 1}]}\n- {name: c, steps: [{delete: widget}]}")
		b.drive()
		Expect(b.checkpoint().Violations).To(ConsistOf(b.violation("leaked", "ConfigMap of %s/widget-0", ContainSubstring("gone with the Widget"))))
		b.drive()
		b.removePages()
		op := b.converge().Operations[0]
		Expect(op.Outcome).To(Equal(judge.Converged))
		Expect(op.Outlived).To(BeNumerically("<", op.Latency))
	})

	It("finds the children of a re-created parent leaked", func() {
		b := populated(1, "- {name: b, steps: [{recreate: widget}]}")
		b.drive()
		Expect(b.checkpoint().Violations).To(ConsistOf(
			b.violation("leaked", "ConfigMap of %s/widget-0", Not(BeEmpty())), b.violation("missing", "ConfigMap of %s/widget-0", "it exists")))
	})

	It("finds a parent that stays terminating stuck, and its children not leaked", func() {
		b := populated(1, "- {name: b, steps: [{delete: widget}]}")
		b.setFinalizers(`["example.test/hold"]`)
		b.drive()
		report := b.checkpoint()
		Expect(report.Violations).To(ConsistOf(b.violation("stuck", "Widget %s/widget-0", ContainSubstring("example.test/hold"))))
		Expect(report.Violations[0]).To(And(HaveField("Resource", "Widget"), HaveField("Rule", "it is gone once deleted"), HaveField("Found", "it has the finalizers [example.test/hold]")))
		Expect(report.Operations).To(ConsistOf(And(HaveField("Outcome", judge.TimedOut), HaveField("Outlived", BeZero()))))
	})

	It("finds children by owner reference, in any namespace", func() {
		b := start("objects: {widget: {children: {page: {labels: null, selector: null}}}}\n" +
			"phases: [{name: a, steps: [{create: widget}]}, {name: b, steps: [{delete: widget}]}]")
		b.drive()
		b.reconcile()
		Expect(b.checkpoint().Violations).To(ConsistOf(HaveField("Kind", "missing")))
		b.ownerRefs = true
		b.reconcile()
		b.converge()
		b.drive()
		report := b.checkpoint()
		Expect(report.Violations).To(ConsistOf(HaveField("Kind", "leaked")))
		Expect(report.Operations[0].Outlived).To(BeNumerically(">", 0))
	})

	It("says why a rule could not be evaluated", func() {
		b := start(rule("self.status.ready"), "widgets", "1")
		b.drive()
		Expect(b.checkpoint().Violations).To(ContainElement(b.violation("stale", "Widget %s/widget-0", And(HavePrefix("fine ("), ContainSubstring("w.yaml:6: no such key: status")))))
	})

	It("goes by status.observedGeneration where there is no rule, for a cluster-scoped kind too", func() {
		b := start("objects: {gadget: {template: {apiVersion: example.test/v1, kind: Gadget, spec: {size: '${revision}'}}}}\n" +
			"phases: [{name: a, steps: [{create: gadget}, {update: gadget}]}]")
		b.drive()
		observe := func(generation string) {
			patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"observedGeneration":`+generation+`}}`))
			Expect(b.Status().Patch(b.ctx, &b.list("Gadget")[0], patch)).To(Succeed())
		}
		observe("1")
		before := time.Now()
		observe("2")
		report := b.converge()
		Expect(outcomes(report)).To(Equal([]string{"create-gadget superseded", "update-gadget converged"}))
		Expect(report.Operations[1]).To(And(HaveField("Object", "gadget-0"), WithTransform(endOf, BeTemporally(">", before))))
	})

	It("misses no event when its watches are cut again and again", func() {
		var watches atomic.Int32
		config := rest.CopyConfig(cluster().Config())
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return shortWatches{next, &watches} })
		b := startWith(config, "", "widgets", "40")
		b.drive()
		b.reconcile()
		report := b.converge()
		Expect(report.Violations).To(BeEmpty())
		Expect(outcomes(report)[1:]).To(And(HaveLen(40), HaveEach("create-widget converged")))
		Expect(watches.Load()).To(BeNumerically(">", 20))
	})

	It("names a kind that the cluster lacks", func(ctx SpecContext) {
		plan := mustPlan(widgets("objects: {widget: {template: {kind: Widgit}}}"), nil)
		Expect(workloads.Start(ctx, cluster().Config(), plan)).Error().To(MatchError(ContainSubstring(`did you mean "Widget"`)))
	})
})
