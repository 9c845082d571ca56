package workloads_test

import (
	"bytes"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
)

var _ = Describe("A workload for a subject that is not known yet", func() {
	const text = `quietTimeout: 2s
objects:
  note:
    mayBeRefused: true
    template: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: "${'x'.repeat(63 + index + revision)}"}}}
phases:
- {name: a, steps: [{create: note, count: 2}, {update: note, arrivals: settled}]}
- {name: b, steps: [{delete: note}]}`

	It("goes on after a refusal, which is no violation, and records why", func() {
		b := start(text)
		b.drive()
		report := b.converge()
		Expect(b.calls).To(HaveExactElements("settle with 0", "settle with 0"))
		Expect(report.Violations).To(BeEmpty())
		Expect(report.Marks).To(ConsistOf(
			HaveField("What", "create-note "+b.home+"/note-1 was refused"),
			HaveField("What", "update-note "+b.home+"/note-0 was refused"),
			HaveField("What", "update-note "+b.home+"/note-1 was refused")))
		b.drive()
		Expect(b.converge().Violations).To(BeEmpty())
		var reasons []string
		for e, err := range history.Read(bytes.NewReader(b.history())) {
			if Expect(err).NotTo(HaveOccurred()); e.Sent != nil && e.Sent.Refused != "" {
				reasons = append(reasons, e.Sent.Refused)
			}
		}
		Expect(reasons).To(And(HaveLen(4), HaveEach(ContainSubstring("no more than 63"))))
	})

	It("is the same once saved", func() {
		plan, path := mustPlan(widgets(text), nil), filepath.Join(GinkgoT().TempDir(), "saved.yaml")
		Expect(plan.Save(path)).To(Succeed())
		Expect(mustPlan(path, nil)).To(And(HaveField("QuietTimeout", 2*time.Second), HaveField("Hash()", plan.Hash())))
	})

	DescribeTable("says whether its children check anything", func(child string, unchecked bool) {
		text := "objects: {note: {template: {apiVersion: v1, kind: Secret}, children: {c: {apiVersion: v1, kind: Pod, " + child + "}}}}\n"
		Expect(mustPlan(widgets(text+"phases: [{name: a, steps: [{create: note}]}]"), nil).Unchecked).To(Equal(unchecked))
	},
		Entry("required", "selector: a=b", false),
		Entry("not required", "required: false", true),
		Entry("left to the subject to remove", "required: false, labels: {name: a}", false),
	)
})
