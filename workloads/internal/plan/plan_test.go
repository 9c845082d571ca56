package plan_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

func TestPlan(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "plan")
}

// specOf reads a workload of ConfigMaps with one phase, whose keys are given.
func specOf(phase string) *spec.Spec {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "w.yaml")
	text := `
format: 1
objects:
  note:
    template: {apiVersion: v1, kind: ConfigMap, data: {home: "${ns}"}}
phases:
  - {name: only, ` + phase + `}`
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	s, err := spec.Load(path, nil)
	Expect(err).NotTo(HaveOccurred())
	return s
}

func planOf(phase string) *plan.Plan {
	GinkgoHelper()
	p, err := plan.New(specOf(phase), 1)
	Expect(err).NotTo(HaveOccurred())
	return p
}

func timeline(p *plan.Plan) (lines []string) {
	for _, e := range p.Phases[0].Entries {
		what := e.String()
		if e.Op != nil {
			what = e.Op.Kind + " " + e.Op.Object.Name
		}
		lines = append(lines, e.At.String()+" "+what)
	}
	return lines
}

var _ = Describe("A plan", func() {
	It("merges tracks by time, and ends a step with its longest track", func() {
		p := planOf(`steps: [{together: [[{create: note, count: 3, rate: 10}], [{wait: 150ms}, {subject: restart}]]}, {subject: crash}]`)
		Expect(timeline(p)).To(HaveExactElements(
			"0s create-note note-0", "100ms create-note note-1", "150ms end of wait", "150ms fault, meanwhile: restart subject",
			"200ms create-note note-2", "300ms fault: crash subject",
		))
		Expect(p.Phases[0].Duration).To(Equal(300 * time.Millisecond))
	})

	It("moves bodies under a prefix, and lists them so that they can move again", func() {
		s := specOf(`steps: [{create: note}]`)
		moved, err := plan.Under("trial-", s, 1)
		Expect(err).NotTo(HaveOccurred())
		op := moved.Phases[0].Entries[0].Op
		Expect(op.Object.Home()).To(Equal("trial-default"))
		Expect(string(op.Body)).To(ContainSubstring(`"home":"trial-default"`))

		listed, err := s.WithPhases(planOf(`steps: [{create: note}]`).Listed())
		Expect(err).NotTo(HaveOccurred())
		again, err := plan.Under("trial-", listed, 1)
		Expect(err).NotTo(HaveOccurred())
		Expect(again.Phases[0].Entries[0].Op.Body).To(Equal(op.Body))
	})

	It("may start a subject that a request may have stopped", func() {
		Expect(planOf(`steps: [{subject: kill, when: {resource: pods}}, {subject: start}]`).Faults).To(HaveLen(2))
	})

	DescribeTable("refuses", func(phase, message string) {
		Expect(plan.New(specOf(phase), 1)).Error().To(MatchError(ContainSubstring(message)))
	},
		Entry("to start a subject that runs", `steps: [{subject: start}]`, "the subject is running here"),
		Entry("to restart one that is stopped", `steps: [{subject: stop}, {subject: restart}]`, "the subject is not running here"),
		Entry("entries out of order", `entries: [{at: 2s, wait: true}, {at: 1s, wait: true}]`, "1s is before 2s"),
		Entry("to delete what was never created", `entries: [{delete: note, name: a}]`, "there is no note default/a to delete"),
		Entry("a body of another name", `entries: [{create: note, name: a, body: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"b"}}'}]`,
			"body must be a ConfigMap of v1 that is named a"),
	)
})
