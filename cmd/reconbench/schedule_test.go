package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/ports"
)

var _ = Describe("the schedule", long, slow, func() {
	var dir string
	BeforeEach(func() {
		dir = filepath.Join(newOperator().dir, scaffold.Dir)
		port, err := ports.Reserve()
		Expect(err).NotTo(HaveOccurred())
		for name, flag := range map[string]string{"plain": "--delay=0s", "gets": "--extra-get", "fixed": fmt.Sprint("--pprof-bind-address=127.0.0.1:", port)} {
			writeFile(filepath.Join(dir, name+".yaml"), fmt.Sprintf(
				"name: %s\npackage: ../cmd/planted\nrun: ['{{.Bin}}', '--metrics-bind-address={{.MetricsAddr}}', '%s']\n", name, flag))
		}
		writeFile(filepath.Join(dir, "gate.yaml"), "budgets: [{metric: api/requests, max: 10%}]")
	})
	run := func(args string) *gexec.Session {
		return start(dir, strings.Fields("run --out out --workload workload.yaml "+tolerateLag+" "+args+brief)...)
	}
	valid := func(o outcome) []result.Trial {
		return slices.DeleteFunc(slices.Clone(o.folder.Trials), func(t result.Trial) bool { return t.Invalid != "" })
	}

	It("stops once a regression is known, with a seed for each round, also across an interruption", func() {
		first := run("plain.yaml gets.yaml --gate gate.yaml --vary-seed --seed 5 --parallel 1")
		Eventually(first.Err).Should(gbytes.Say(`trial 3/6\+`))
		Eventually(first.Interrupt()).Should(gexec.Exit(exitInterrupted))
		Expect(open(filepath.Join(dir, "out")).Gate.Outcome).To(Equal(result.GateInconclusive))

		resumed := start(dir, "run", "--resume", "out")
		Eventually(resumed).Should(gexec.Exit(exitGate))
		o := open(filepath.Join(dir, "out"))
		rounds := o.folder.Run.Trials
		Expect(o.folder.Run.Adaptive.Ended).To(Equal(result.EndedKnown))
		Expect(o.Trials).To(Equal([]int{rounds, rounds}))
		Expect(resumed.Out).To(gbytes.Say("seeds 5 to %d by round", 4+rounds))
		Expect(o.folder.Valid("gets")[2].Seed).To(BeEquivalentTo(7))
		Expect(valid(o)[2*rounds:]).To(HaveExactElements(HaveField("Attribution", true), HaveField("Attribution", true)))
	})

	It("runs a round's sides at the same time, each on its own control plane, unless the machine is full", func() {
		Eventually(run("plain.yaml gets.yaml --quick --parallel 2")).Should(gexec.Exit(0))
		o := open(filepath.Join(dir, "out"))
		a, b := o.folder.Trials[0], o.folder.Trials[slices.IndexFunc(o.folder.Trials, func(t result.Trial) bool { return t.Side == "gets" })]
		Expect([]result.Trial{a, b}).To(HaveEach(And(HaveField("Beside", 1), HaveField("Plane.Reused", false))))
		Expect(a.Started.Sub(b.Started).Abs().Seconds()).To(BeNumerically("<", max(a.Seconds-a.SetUp, b.Seconds-b.SetUp)))
		Expect(a.Disturbed).To(Equal(o.folder.Run.Serial != nil))
		Expect(o.Trials).To(Equal([]int{1, 1}))
	})

	It("takes timings from only as many trials as --timed says, unless it had to run the rest alone too", func() {
		Eventually(run("plain.yaml gets.yaml --trials 3 --timed 1")).Should(gexec.Exit(0))
		o := open(filepath.Join(dir, "out"))
		Expect(o.Trials).To(Equal([]int{3, 3}))
		Expect(o.folder.Valid("gets")[0]).To(And(HaveField("Untimed", false), HaveField("Beside", 0)))
		for _, m := range o.Metrics {
			if m.Name == "converge/p50" && m.Phase == result.AllPhases {
				Expect(m.Values[1].Samples).To(HaveLen(len(o.folder.Timed("gets"))))
			}
		}
	})

	It("runs subjects with the same fixed port at the same time", func() {
		Eventually(run("fixed.yaml fixed.yaml --quick --parallel 2")).Should(gexec.Exit(0))
		o := open(filepath.Join(dir, "out"))
		// On a full machine they are run again, one at a time.
		together := slices.DeleteFunc(slices.Clone(o.folder.Trials), func(t result.Trial) bool { return t.Beside == 0 })
		Expect(together).To(And(HaveLen(2), HaveEach(HaveField("Phases", HaveEach(HaveField("Goroutines", Not(BeEmpty())))))))
		Expect(o.Crashes).To(BeEmpty())
	})

	DescribeTable("refuses", func(args, message string) {
		session := run("plain.yaml gets.yaml " + args)
		Eventually(session).Should(gexec.Exit(exitUsage))
		Expect(session.Err).To(gbytes.Say(message))
	},
		Entry("a limit on a fixed design", "--trials 6 --max-rounds 8", "fix their number"),
		Entry("too low a limit", "--max-rounds 2", "must be from 3"),
		Entry("timed trials among an unknown number", "--timed 2", "needs a fixed number of trials"),
		Entry("a gate on too few timings", "--trials 6 --timed 2 --gate gate.yaml", "and no gate"),
		Entry("no trial at a time", "--parallel 0", "--parallel must be at least 1"),
	)
})

var _ = Describe("a head that makes no Deployment", longest, slow, func() {
	It("fails in two rounds, with no attribution trial, search or upgrade", func() {
		project := newShop()
		project.edit("workload.yaml", "phases:", "    children:\n      web: {apiVersion: apps/v1, kind: Deployment}\ntimeout: 5s\nphases:")
		git(project.dir, "commit", "-am", "Expect a Deployment")
		project.edit("main.go", "keep(web, func() { setPods(web, spec) })", "func() error { setPods(web, spec); return nil }()")
		compared := project.command(exitGate, "compare --base main")
		Expect(compared.Trials).To(Equal([]int{2, 2}))
		Expect(filepath.Glob(filepath.Join(compared.folder.Dir, "trials", "*"))).NotTo(ContainElement(ContainSubstring("attribution")))
		Expect(compared.stdout).To(And(
			ContainSubstring("Wrong: missing objects at populate, in 2 of 2 trials"), ContainSubstring("The upgrade was not tried"),
			Not(ContainSubstring("too few trials")), Not(ContainSubstring("No budget can fail")),
		))
	})
})
