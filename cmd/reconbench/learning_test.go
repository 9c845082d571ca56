package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
)

const unruledGreetings = `format: 1
crds: [../config/crd/bases]
objects:
  greeting:
    template: {apiVersion: examples.reconbench.test/v1, kind: Greeting, spec: {name: "world-${revision}"}}
phases:
  - {name: populate, steps: [{create: greeting, count: 3}]}
  - {name: updates, steps: [{update: greeting, count: 3, arrivals: settled}]}
`

var _ = Describe("a workload with no rule", longest, slow, func() {
	const reconciler = "internal/greeting/reconciler.go"
	var project operator

	compare := func(code int, out string) string {
		GinkgoHelper()
		session := start(project.dir, strings.Fields("compare --base main --quick --out "+out+noSearch+tolerateLag)...)
		Eventually(session).Should(gexec.Exit(code))
		return readFile(filepath.Join(project.dir, out, "comment.md"))
	}
	useWorkload := func(text string) { writeFile(filepath.Join(project.dir, scaffold.Dir, "workload.yaml"), text) }

	BeforeEach(func() { project = newOperator() })

	It("fails a head that no longer applies updates, unless the gate accepts that", func() {
		useWorkload(unruledGreetings + "linger: 0s\n")
		project.edit(reconciler, "		message.Data = ", "		if message.Data != nil {\n			return nil\n		}\n		message.Data = ")
		Expect(compare(exitGate, "refused")).To(And(
			ContainSubstring("**Wrong:** stale ConfigMap data.message at updates"), ContainSubstring("**Changed:** It never asks to update configmaps")))
		o := open(filepath.Join(project.dir, "refused"))
		latency, _ := o.Metric("converge/p50", "updates")
		Expect(latency.Values[0].Median).To(HaveValue(BeNumerically(">", 0)))

		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.GateName), "accept: [ConfigMap data.*]")
		Expect(compare(0, "accepted")).To(And(ContainSubstring("The gate accepts it"), ContainSubstring("inconclusive"), Not(ContainSubstring("passed"))))
	})

	It("fails a head on the base's workload, if it cuts the steps that would show its fault", func() {
		useWorkload(unruledGreetings + "linger: 0s\n")
		git(project.root, "add", ".")
		git(project.root, "commit", "-m", "Measure")
		useWorkload(strings.Replace(unruledGreetings, "  - {name: updates", "  # {name: updates", 1) + "linger: 0s\n")
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.GateName), "informational: true")
		project.edit(reconciler, "		message.Data = ", "		if message.Data != nil {\n			return nil\n		}\n		message.Data = ")
		Expect(compare(exitGate, "hidden")).To(And(
			ContainSubstring("The gate failed on the base's workload"), ContainSubstring("stale ConfigMap data.message at updates"),
			ContainSubstring("The gate was edited"), ContainSubstring("accept:\n  - ConfigMap data.message\n")))
		Expect(filepath.Join(project.dir, "hidden", result.BaseWorkloadDir, "report.md")).To(BeARegularFile())
	})

	It("sees what a head does two seconds after its last reconcile", func() {
		useWorkload(unruledGreetings + "linger: 4s\n")
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.GateName), "behaviour: fail")
		project.edit(reconciler, `	"fmt"`, `	"fmt"`+"\n"+`	"time"`)
		project.edit(reconciler, "	patch := ", `	time.AfterFunc(2*time.Second, func() {
		_ = r.Client.Patch(context.Background(), message, client.RawPatch("application/merge-patch+json", []byte("{\"data\":{\"late\":\"yes\"}}")))
	})
	patch := `)
		compare(exitGate, "late")
		o := open(filepath.Join(project.dir, "late"))
		Expect(o.Gate.Outcome).To(Equal(result.GateFailed))
		Expect(o.Behaviour).To(ContainElement(HaveField("Name", "ConfigMap data.late")))
	})
})
