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

var _ = Describe("a hot loop on a large object", longest, slow, func() {
	const reconciler = "internal/greeting/reconciler.go"
	var project operator

	// loop has the operator write 96 kB as fast as it can, under a workload that would last an hour.
	loop := func(name string) {
		project = newOperator()
		writeFile(filepath.Join(project.dir, scaffold.Dir, "workload.yaml"), unruledGreetings+"  - {name: rest, steps: [{wait: 1h}]}\n")
		project.edit(reconciler, `"fmt"`, `"fmt"; "strings"; "time"`)
		project.edit(reconciler, "Name: g.Name}", "Name: "+name+"}")
		project.edit(reconciler, `"Hello, " + g.Spec.Name`, `strings.Repeat("Hello, world", 8000) + time.Now().String()`)
		project.edit(reconciler, "ctrl.Result{}, client.Ignore", "ctrl.Result{RequeueAfter: time.Millisecond}, client.Ignore")
	}
	run := func(code int, args string) string {
		GinkgoHelper()
		session := start(project.dir, strings.Fields(args+" --out out "+tolerateLag)...)
		Eventually(session).Should(gexec.Exit(code))
		return strings.Join(strings.Fields(string(session.Out.Contents())), " ")
	}

	DescribeTable("ends the one trial of a check with a finding", func(name, does string) {
		loop(name)
		Expect(run(0, "check")).To(ContainSubstring("hot-loop - It is in a hot loop that " + does))
		folder, err := result.Open(filepath.Join(project.dir, "out"))
		Expect(err).NotTo(HaveOccurred())
		Expect(folder.Trials).To(ConsistOf(HaveField("Runaway.Changes", BeNumerically(">", 300))))
	},
		Entry("if it rewrites", "g.Name", "rewrites ConfigMap data.message."),
		Entry("if it creates", "fmt.Sprint(time.Now().UnixNano())", "creates one ConfigMap after another."),
	)

	It("is a finding of a hunt that needs no fault", func() {
		loop("g.Name")
		Expect(run(exitGate, "hunt --budget 1s --patience 10m")).To(And(ContainSubstring("The subject is in a hot loop"), ContainSubstring("Fault: None is needed.")))
	})
})
