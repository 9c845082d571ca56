package main

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("bisect", longest, slow, func() {
	It("names the commit that added a request, past one that does not build, and resumes with no new trial", func() {
		project, out := newOperator(), filepath.Join(GinkgoT().TempDir(), "out")
		commit := func(subject, file, old, replacement string) string {
			project.edit(file, old, replacement)
			git(project.root, "commit", "-am", subject)
			return git(project.root, "rev-parse", "HEAD")
		}
		const reconciler = "internal/greeting/reconciler.go"
		commit("Misspell a call", "cmd/main.go", "flag.Parse()", "flag.Prase()")
		git(project.root, "revert", "--no-edit", "HEAD")
		culprit := commit("Patch the status <twice>", reconciler, "	patch := ", "	_ = r.Client.Status().Patch(ctx, g, client.MergeFrom(g))\n	patch := ")
		branch := git(project.root, "commit-tree", "-m", "Branch off", "-p", "main~3", "main~3^{tree}")
		merge := git(project.root, "commit-tree", "-m", "Merge main", "-p", branch, "-p", "main", "main^{tree}")
		before := project.files()

		wrongWay := start(project.dir, "bisect", "--good=main", "--bad=main~3")
		Eventually(wrongWay).Should(gexec.Exit(exitUsage))
		Expect(wrongWay.Err).To(gbytes.Say("main is no ancestor of main~3"))

		sideways := start(project.dir, "bisect", "--good=main", "--bad="+merge)
		Eventually(sideways).Should(gexec.Exit(exitUsage))
		Expect(sideways.Err).To(gbytes.Say("none of its first parents"))

		session := start(project.dir, strings.Fields("bisect --good main~3 --bad main --metric api/writes@populate --trials 2 --out "+out+" "+tolerateLag+brief)...)
		Eventually(session).Should(gexec.Exit(0))
		Expect(session.Out).To(gbytes.Say(`It does not build(?s:.*)Culprit: ` + culprit[:10] + ` Patch the status <twice>`))
		b, err := result.OpenBisection(out)
		Expect(err).NotTo(HaveOccurred())
		Expect(b.Culprits).To(HaveExactElements(culprit))
		Expect(filepath.Join(out, "charts", "commits.svg")).To(BeARegularFile())
		Expect(project.files()).To(Equal(before))

		git(project.root, "commit", "--allow-empty", "-m", "Move on")
		resumed := start(project.dir, "bisect", "--resume", out)
		Eventually(resumed).Should(gexec.Exit(0))
		Expect(resumed.Out.Contents()).To(Equal(session.Out.Contents()))
		Expect(string(resumed.Err.Contents())).NotTo(ContainSubstring("trial 1/"))
	})
})
