package main

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("hunt", longest, slow, func() {
	// The operator has a bug that a crash brings out.
	const (
		subject  = "package: ../cmd/fragile\nrun: ['{{.Bin}}', '--metrics-bind-address={{.MetricsAddr}}', '--bug=%s']\n"
		workload = unruledGreetings + "linger: 0s\n"
	)
	var project operator
	var out string
	plant := func(bug string) {
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.SubjectName), fmt.Sprintf(subject, bug))
	}
	run := func(code int, args ...string) *gexec.Session {
		GinkgoHelper()
		session := start(project.dir, args...)
		Eventually(session).Should(gexec.Exit(code))
		return session
	}
	BeforeEach(func() {
		project, out = newOperator(), filepath.Join(GinkgoT().TempDir(), "out")
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.WorkloadName), workload)
		plant("crash")
	})

	It("finds the write at which a crash loses a child, also after an interruption, and saves a workload, with no password, that fails until it is fixed", func() {
		project.edit(scaffold.Dir+"/"+scaffold.WorkloadName, "world-${revision}", "db://me:ZZinURL${revision}@db")
		session := start(project.dir, "hunt", "--faults=crash", "--no-pairs", "--patience=10s", "--parallel=2", "--budget=1h", "--out", out)
		Eventually(session.Err).Should(gbytes.Say(`[1-9]\d*/\d+ plans`))
		Eventually(session.Interrupt()).Should(gexec.Exit(exitInterrupted))
		Expect(session.Out).To(gbytes.Say("unfinished"))

		resumed := run(exitGate, "hunt", "--resume", out)
		Expect(strings.Join(strings.Fields(string(resumed.Out.Contents())), " ")).To(And(
			ContainSubstring("Secret is missing"), ContainSubstring("crashes right after its write “create configmaps greeting-0” is stored")))
		h, err := result.HuntManifest.Read(out)
		Expect(err).NotTo(HaveOccurred())
		Expect(h.Findings).To(HaveExactElements(And(HaveField("Kind", "missing"), HaveField("Operations", ConsistOf("create-greeting greeting-0")))))
		Expect(h.Attempts).To(HaveLen(h.Points[result.FaultCrash]), "no plan was tried twice")
		Expect(readFile(filepath.Join(out, "report.html"))).To(ContainSubstring("crash subject at stored create 1 of configmaps"))
		expectNoPassword(out)

		again := []string{"run", "--quick", tolerateLag, "--workload", filepath.Join(out, h.Findings[0].Workload)}
		Expect(run(exitGate, again...).Err).To(gbytes.Say("the workload failed: subject has a violation in 1 trial"))
		plant("")
		run(0, again...)
	})

	DescribeTable("refuses", func(args, want string) {
		Expect(run(exitUsage, strings.Fields("hunt "+args)...).Err).To(gbytes.Say(want))
	},
		Entry("a misspelt fault", "--faults crahs", `crahs.*crash`),
		Entry("no budget", "--budget 0s", "above zero"),
		Entry("a shard that there is not", "--shard 3/2", "no shard 3/2"),
	)
})
