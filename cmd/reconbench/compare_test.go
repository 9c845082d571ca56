package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("compare", longest, func() {
	var project operator
	var scratch string

	BeforeEach(func() { project, scratch = newOperator(), GinkgoT().TempDir() })

	compare := func(code int, args string) *gexec.Session {
		GinkgoHelper()
		session := start(project.dir, strings.Fields("compare"+noSearch+tolerateLag+" "+args)...)
		Eventually(session).Should(gexec.Exit(code))
		return session
	}

	It("passes an unchanged operator, from files that init wrote", func() {
		Expect(os.RemoveAll(filepath.Join(project.dir, scaffold.Dir))).To(Succeed())
		Eventually(start(project.dir, "init", "--offline")).Should(gexec.Exit(0))
		// One row is the most that four trials a side can fail, and a count does not move with the machine's load.
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.GateName), "budgets: [{metric: goroutines/total, max: 10%}]")
		git(project.root, "checkout", "--detach")
		status := git(project.root, "status", "--porcelain")

		session := compare(0, "--base HEAD --trials 4 --set objects=2 --set updates=1 --set operations=2 --set idle=0s --set rest=0s --out here")
		Expect(string(session.Out.Contents())).To(And(ContainSubstring("The gate passed"), Not(ContainSubstring("No budget can fail"))))
		gate := open(filepath.Join(project.dir, "here")).Gate
		Expect(gate.Notes).To(BeEmpty())
		Expect(gate.Rows).To(ConsistOf(And(HaveField("Metric", "goroutines/total"), HaveField("Status", result.WithinBudget))))
		Expect(git(project.root, "status", "--porcelain")).To(Equal(status), "the result folder ignores itself")
	})

	It("fails on a goroutine leaked in the working tree and names the function, and the line of an extra write, across two shards", func() {
		project.edit("internal/greeting/reconciler.go", "	patch := ", "	go awaitAcknowledgement()\n	_ = r.Client.Status().Update(ctx, g.DeepCopy())\n	patch := ")
		writeFile(filepath.Join(project.dir, "internal/greeting/new.go"), "package greeting\n\nfunc awaitAcknowledgement() { select {} }\n")
		before, summary := project.files(), filepath.Join(scratch, "step-summary")
		GinkgoT().Setenv("GITHUB_STEP_SUMMARY", summary)

		compare(0, "--base main --shard 1/2 --out "+scratch+"/1"+brief)
		second := compare(0, "--base main --shard 2/2 --out "+scratch+"/2"+brief)
		Expect(second.Err).To(gbytes.Say("base is built already\nhead is built already"))
		Expect(project.files()).To(Equal(before))
		Expect(summary).NotTo(BeAnExistingFile())

		duplicate := start(scratch, "merge", "1", "2", "1", "--out", "all")
		Eventually(duplicate).Should(gexec.Exit(exitUsage))
		Expect(duplicate.Err).To(gbytes.Say("duplicate"))

		partial := start(scratch, "merge", "1", "--out", "half")
		Eventually(partial).Should(gexec.Exit(exitFailed))
		Expect(partial.Out).To(gbytes.Say("The gate is inconclusive"))

		merge := start(scratch, "merge", "2", "1", "--out", "all")
		Eventually(merge).Should(gexec.Exit(exitGate))
		Expect(merge.Out).To(gbytes.Say(`The gate failed(?s:.*)greeting.awaitAcknowledgement`))
		Expect(readFile(summary)).To(And(ContainSubstring("The gate failed"), ContainSubstring("greeting.awaitAcknowledgement at new.go:3")))
		o := open(filepath.Join(scratch, "all"))
		Expect(o.Sides).To(Equal([]string{"base", "head"}))
		Expect(o.Trials).To(Equal([]int{6, 6}))
		writes, _ := o.Metric("api/writes", result.AllPhases)
		Expect(writes.Values[1].Cause.Contributors).To(ContainElement(And(
			HaveField("Name", "update/greetings/status"), HaveField("Line", "examples/greeter/internal/greeting/reconciler.go:41"))))
		Expect(o.folder.Run.Sides[0].Revision).To(Equal(git(project.root, "rev-parse", "main")))
	})

	It("shows the compiler's output, and which side it was", func() {
		project.edit("cmd/main.go", "flag.Parse()", "flag.Prase()")
		session := compare(exitUsage, "--base main --out "+scratch+"/out")
		Expect(session.Err).To(gbytes.Say(`the side head (?s:.*)undefined: flag.Prase`))
		Expect(scratch + "/out").NotTo(BeAnExistingFile())
	})

	It("takes a ref as an argument, whatever it holds", func() {
		for _, ref := range []string{"--output=" + scratch + "/x", "$(touch${IFS}" + scratch + "/x)"} {
			Expect(compare(exitUsage, "--base="+ref).Err).To(gbytes.Say("there is no commit"))
		}
		Expect(os.ReadDir(scratch)).To(BeEmpty())
	})

	It("runs as the GitHub Action's steps do, in a shallow clone, and fails on a new violation", func() {
		git(project.root, "add", ".")
		git(project.root, "commit", "-m", "Measure")
		base := git(project.root, "rev-parse", "HEAD")
		project.edit("internal/greeting/reconciler.go", `"Hello, "`, `"Hi, "`)
		git(project.root, "commit", "-am", "Be brief")
		git(scratch, "clone", "--depth=1", "file://"+project.root, "clone")

		args := strings.Fields("--quick " + tolerateLag + brief + " --set timeout=5s") // the head never converges
		job := newGitHubJob(filepath.Join(scratch, "clone"))
		job.standIn("reconbench", `exec '`+binary+`' "$@"`)
		Expect(job.use("base="+base, "args="+strings.Join(args, "\n"), "working-directory=my module/examples/greeter")).To(Equal(exitGate))
		Expect(readFile(job.context["comment"])).To(And(ContainSubstring("**Wrong:** stale"), ContainSubstring("every figure is unsure")))
		Expect(readFile(job.temp + "/summary")).To(ContainSubstring("The gate failed"))
	})
})
