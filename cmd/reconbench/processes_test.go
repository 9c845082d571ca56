package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("a subject of several processes", longest, slow, func() {
	It("is measured whole, and a fault can name one of them", func() {
		o := quick("triggers-apart triggers-merged --workload trigger-outage --set triggers=3 --set outage=2s")
		Expect(o.Violations).To(BeEmpty())
		Expect(o.medians("api/watches", "populate")).To(Equal([]float64{7, 7}))
		Expect(o.medians("controllers/count", "populate")).To(Equal([]float64{3, 3}))
		heap, resident, memory := o.medians("heap/live", "populate"), o.medians("rss/peak", "drain"), o.medians("memory/peak", "drain")
		Expect(heap[0]).To(BeNumerically(">", 2*heap[1]))
		Expect(memory[0]).To(And(BeNumerically(">", memory[1]), BeNumerically("<", 0.8*resident[0])))
		Expect(o.Assessment.Headlines).To(ContainElement(HaveField("Metric", "memory/peak")))
		Expect(o.Breakdowns).To(ContainElement(And(HaveField("By", "process"), HaveField("Metric", "heap/live"),
			HaveField("Parts", ConsistOf(HaveField("Name", "timer"), HaveField("Name", "kubewatcher"), HaveField("Name", "canaryconfig"))))))
		Expect(o.operations(1, "outage")).To(HaveEach(HaveField("Latency", BeNumerically(">", 1.5))))
		Expect(o.medians("reconciles/kuberneteswatchtrigger", "outage")).To(Equal([]float64{3, 3}))
		Expect(o.medians("api/watch/kuberneteswatchtriggers", "outage")).To(Equal([]float64{0, 1}))
	})

	It("gives the time that a replica takes to succeed a killed leader", func() {
		dir := GinkgoT().TempDir()
		writeFile(filepath.Join(dir, "pair.yaml"), "{format: 1, topology: pair, extends: triggers-merged, knobs: {leader-elect: true}, processes: {all: {controllers: ['*'], replicas: 2}}}")
		writeFile(filepath.Join(dir, "kill.yaml"), "{format: 1, extends: triggers, phases: [{name: populate}, {name: kill, steps: [{subject: kill, process: leader}, {update: timetrigger}]}]}")
		o := quick(fmt.Sprintf("%[1]s/pair.yaml --workload %[1]s/kill.yaml --set triggers=2", dir))
		Expect(o.Violations).To(BeEmpty())
		// The lease lasts 15 s, and was renewed up to 2 s before.
		Expect(o.medians("failover/seconds", "kill")).To(ConsistOf(BeNumerically(">", 12)))
	})

	DescribeTable("can gain or lose a replica in an upgrade", func(sides ...string) {
		dir := GinkgoT().TempDir()
		crds, _ := filepath.Abs("../../topologies/api/v1/schemaless.yaml")
		writeFile(filepath.Join(dir, "deploy.yaml"), `{apiVersion: apps/v1, kind: Deployment, metadata: {name: all}, spec: {selector: {matchLabels: {app: all}},
  template: {metadata: {labels: {app: all}}, spec: {containers: [{name: all, image: all}]}}}}`)
		for name, replicas := range map[string]int{"one": 1, "two": 2} {
			writeFile(filepath.Join(dir, name+".yaml"), fmt.Sprintf(`{format: 1, crds: [%q], deploy: [deploy.yaml], manager: all, replicas: %d,
  run: [%q, serve, "triggers-merged,leader-elect=true", --kubeconfig, "{{.Kubeconfig}}"]}`, crds, replicas, binary))
		}
		writeFile(filepath.Join(dir, "upgrade.yaml"), "{format: 1, extends: triggers, phases: [{name: populate}, {name: upgrade, steps: [{subject: upgrade}, {update: timetrigger}]}]}")
		o := quick(fmt.Sprintf("%[1]s/%[2]s.yaml %[1]s/%[3]s.yaml --workload %[1]s/upgrade.yaml --set triggers=2", dir, sides[0], sides[1]))
		Expect(o.Trials).To(Equal([]int{1, 1}))
		Expect(o.Violations).To(BeEmpty())
	}, Entry(nil, "one", "two"), Entry(nil, "two", "one"))

	It("is refused a fault for a process that it lacks", func() {
		dir := GinkgoT().TempDir()
		writeFile(filepath.Join(dir, "kill.yaml"), "{format: 1, extends: triggers, phases: [{name: kill, steps: [{subject: kill, process: timmer}]}]}")
		session := start(dir, "run", "triggers-apart", "--workload", "kill.yaml")
		Eventually(session).Should(gexec.Exit(exitUsage))
		Expect(string(session.Err.Contents())).To(ContainSubstring(`unknown process "timmer" (did you mean "timer"?)`))
	})
})

var _ = Describe("a wrapper", longest, slow, func() {
	wrapper := func(script string, keys ...string) string {
		path := filepath.Join(GinkgoT().TempDir(), "wrapper.yaml")
		crds, _ := filepath.Abs("../../topologies/api/v1/schemaless.yaml")
		script = strings.ReplaceAll(script, "SERVE", binary+" serve triggers-apart --kubeconfig $KUBECONFIG --process")
		Expect(os.WriteFile(path, fmt.Appendf(nil, "{format: 1, crds: [%q], run: [sh, -c, %q], %s}", crds, script, strings.Join(keys, ", ")), 0o600)).To(Succeed())
		return path
	}

	It("of one program has that program measured", func() {
		workload := filepath.Join(GinkgoT().TempDir(), "timers.yaml")
		writeFile(workload, "{format: 1, extends: triggers, phases: [{name: timers, steps: [{create: timetrigger, count: 3}]}]}")
		o := quick(wrapper("SERVE timer; echo ended") + " --workload " + workload)
		Expect(o.medians("rss/peak", "timers")).To(ConsistOf(BeNumerically(">", 20e6)))
	})

	It("that is ready before its program connects has that program measured too", func() {
		ready := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		DeferCleanup(ready.Close)
		workload := filepath.Join(GinkgoT().TempDir(), "timers.yaml")
		writeFile(workload, "{format: 1, extends: triggers, phases: [{name: timers, steps: [{wait: 8s}, {create: timetrigger, count: 3}]}]}")
		subject := wrapper("sleep 2; SERVE timer; echo ended", "ready: {url: '"+ready.URL+"'}", fmt.Sprintf("loopbackPorts: [%d]", ready.Listener.Addr().(*net.TCPAddr).Port))
		Expect(quick(subject+" --workload "+workload).medians("rss/peak", "timers")).To(ConsistOf(BeNumerically(">", 20e6)))
	})

	It("of several is refused", func() {
		session := start(GinkgoT().TempDir(), "run", wrapper("SERVE timer & SERVE kubewatcher & SERVE canaryconfig; wait"), "--workload", "triggers", "--quick", "--max-lag", "1m")
		Eventually(session, "2m").Should(gexec.Exit(exitFailed))
		Expect(string(session.Err.Contents())).To(ContainSubstring("starts 3 programs that use the cluster"))
	})
})
