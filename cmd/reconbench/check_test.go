package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("check", longest, func() {
	const reconciler = "internal/greeting/reconciler.go"
	var project operator
	BeforeEach(func() { project = newOperator() })

	check := func(code int, args string) string {
		GinkgoHelper()
		session := start(project.dir, strings.Fields("check --explore=0 "+tolerateLag+args)...)
		Eventually(session).Should(gexec.Exit(code))
		return strings.Join(strings.Fields(string(session.Out.Contents())), " ")
	}

	It("names a cache and the stray Get that starts it, and exits 0", func() {
		project.edit(reconciler, "	patch := ", "	_ = r.Client.Get(ctx, client.ObjectKeyFromObject(g), &corev1.Secret{})\n	patch := ")
		Expect(check(0, brief)).To(And(
			ContainSubstring("It watches all secrets in all namespaces, from a first use at populate. That use is at examples/greeter/"+reconciler+":40."),
			ContainSubstring("What was exercised")))
	})

	It("exits 1 for a child that outlives its parent", func() {
		writeFile(filepath.Join(project.dir, scaffold.Dir, "workload.yaml"), unruledGreetings+"  - {name: drain, steps: [{delete: greeting, count: 3}]}\nlinger: 0s\n")
		project.edit(reconciler, "		message.Data = ", "		defer message.SetOwnerReferences(nil)\n		message.Data = ")
		Expect(check(exitGate, "")).To(And(ContainSubstring("has 3 violations"), ContainSubstring("3 leaked")))
	})
})
