package workloads_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/judge"
)

// replay judges a history of one Widget, which needs a ConfigMap that shows its size.
func replay(lines ...string) ([]workloads.Report, error) {
	GinkgoHelper()
	const header = `{"header": {"format": 1, "params": {"scale": {"whole": 1}}, "objects": [{"set": "widget", "namespace": "n", "name": "w"}],
		"sets": [{"name": "widget", "apiVersion": "example.test/v1", "kind": "Widget", "namespaced": true, "children": [
		{"name": "page", "apiVersion": "v1", "kind": "ConfigMap", "required": {"source": "true"}, "allowed": {"source": "true"},
		"rules": [{"name": "it shows the size", "source": "child.size == self.size * params.scale"}]}]}]}}`
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	Expect(fmt.Fprintln(w, header, strings.Join(lines, "\n"))).Error().NotTo(HaveOccurred())
	Expect(w.Close()).To(Succeed())
	return workloads.Replay(&file)
}

var _ = Describe("A recorded history", func() {
	// Times are in nanoseconds, and an object's version is its size.
	const widgetRef, pageRef = `"apiVersion": "example.test/v1", "kind": "Widget"`, `"apiVersion": "v1", "kind": "ConfigMap"`
	begin := func(at int, verb string) string {
		return fmt.Sprintf(`{"at": %d, "operation": {"object": 0, "name": "n/w", "kind": %[2]q, "verb": %[2]q, "effect": true, "planned": %d, "lag": 1}}`, at+1, verb, at)
	}
	sent := func(at, size int) string {
		return fmt.Sprintf(`{"at": %d, "sent": {"object": 0, "writes": [{"uid": "w", "version": %d}]}}`, at, size)
	}
	change := func(ref, metadata string) func(at, size int) string {
		return func(at, size int) string {
			return fmt.Sprintf(`{"at": %d, "change": {%[2]s, "namespace": "n", "name": "w", "object": {%[2]s, "size": %[3]d,
				"metadata": {"namespace": "n", "name": "w", "resourceVersion": "%[3]d", %[4]s}}}}`, at, ref, size, metadata)
		}
	}
	widget := change(widgetRef, `"uid": "w"`)
	page := change(pageRef, `"uid": "p", "ownerReferences": [{`+widgetRef+`, "name": "w", "uid": "w"}]`)
	checkpoint := func(at, widget, page int) string {
		const version = `{%s, "namespace": "n", "name": "w", "resourceVersion": "%d"}`
		return fmt.Sprintf(`{"at": %d, "checkpoint": {"state": [`+version+`, `+version+`]}}`, at, widgetRef, widget, pageRef, page)
	}
	ended := func(outcome string, latency time.Duration) OmegaMatcher {
		return And(HaveField("Outcome", outcome), HaveField("Latency", latency))
	}
	judged := func(lines ...string) workloads.Report {
		GinkgoHelper()
		reports, err := replay(append([]string{begin(10, "create"), sent(15, 1), widget(16, 1), page(40, 1), checkpoint(50, 1, 1)}, lines...)...)
		Expect(reports, err).To(HaveLen(2))
		Expect(reports[0].Operations).To(ConsistOf(ended(judge.Converged, 30)))
		return reports[1]
	}

	It("times an operation from its planned time, though the events came before the reply", func() {
		Expect(judged(begin(100, "update"), widget(105, 2), page(120, 2), sent(150, 2), checkpoint(200, 2, 2))).To(And(
			HaveField("Operations", ConsistOf(ended(judge.Converged, 20))), HaveField("Violations", BeEmpty()), HaveField("DriverLag", time.Duration(1))))
	})

	It("does not take the state before a write for its effect", func() {
		Expect(judged(begin(100, "update"), sent(105, 2), page(106, 1), widget(110, 2), checkpoint(200, 2, 1))).To(And(
			HaveField("Operations", ConsistOf(ended(judge.TimedOut, 100))),
			HaveField("Violations", ConsistOf(workloads.Violation{Kind: "stale", Object: "ConfigMap of n/w", Expected: "it shows the size", Resource: "ConfigMap", Rule: "it shows the size"}))))
	})

	It("ends an operation that was overtaken with the later one", func() {
		report := judged(begin(100, "update"), sent(105, 2), widget(106, 2), begin(110, "update"), sent(115, 3), widget(116, 3), page(120, 2), page(150, 3), checkpoint(200, 3, 3))
		Expect(report.Operations).To(HaveExactElements(ended(judge.Superseded, 50), ended(judge.Converged, 40)))
	})

	It("is refused if no driver can have made it", func() {
		Expect(replay(sent(1, 1))).Error().To(MatchError(ContainSubstring("never began")))
		Expect(replay(`{"operation": {"object": 1}}`)).Error().To(MatchError(ContainSubstring("an object that the header lacks")))
	})
})
