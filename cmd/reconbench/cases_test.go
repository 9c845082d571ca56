package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
)

// newShop commits an operator whose workload sets one of its six fields, and never changes that.
func newShop() operator {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(dir, os.DirFS("testdata/shop"))).To(Succeed())
	Expect(os.Rename(filepath.Join(dir, "main.go.txt"), filepath.Join(dir, "main.go"))).To(Succeed())
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(filepath.Join(dir, name), readFile(filepath.Join(repositoryRoot, name)))
	}
	git(dir, "init", "-b", "main")
	git(dir, "add", ".")
	git(dir, "commit", "-m", "Open")
	return operator{root: dir, dir: dir}
}

func (o operator) command(code int, args string) outcome {
	GinkgoHelper()
	out := filepath.Join(GinkgoT().TempDir(), "out")
	session := start(o.dir, append(strings.Fields(args), "subject.yaml", tolerateLag, "--out", out)...)
	Eventually(session).Should(gexec.Exit(code))
	done := open(out)
	done.stdout = strings.Join(strings.Fields(string(session.Out.Contents())), " ")
	return done
}

func (o operator) keepsBanner() {
	o.edit("main.go", `	if spec.Banner != "" {`, "	if old[\"banner\"] != \"\" {\n		data[\"banner\"] = old[\"banner\"]\n	}\n	if spec.Banner != \"\" {")
}

// A comparison stops at its first violation, so these have one each.
var _ = DescribeTable("a head with one change that its workload does not trigger", longest, slow, func(before, after string, code int, field, name string) {
	project := newShop()
	project.edit("main.go", before, after)
	compared := project.command(code, "compare --base main --quick")
	Expect(compared.CaseFindings()).To(
		ContainElement(And(HaveField("Name", name), HaveField("Input", ConsistOf(HaveField("Field", field))))))
},
	Entry("that walks a map in any order", "slices.Sorted(", "slices.Collect(", exitGate, "spec.env", "loop in Deployment"),
	Entry("that gives another value for a constant of the source", `"3s"`, `"4s"`, 0, "spec.region", "ConfigMap data.delay"),
)

var _ = Describe("a head with faults that its workload does not trigger", Ordered, ContinueOnFailure, longest, slow, func() {
	var project operator
	var compared outcome

	BeforeAll(func() {
		project = newShop()
		project.keepsBanner()
		project.edit("main.go", `data["message"] = spec.Message`, `if data["message"] = old["message"]; old == nil { data["message"] = spec.Message }`)
		project.edit("main.go", `data["level"] = spec.Level`, `_ = spec.Level`)
		project.edit("main.go", `data["exposed"] = "yes"`, `panic("closed")`)
		project.edit("main.go", `"again"`, `"once more"`)
		compared = project.command(exitGate, "compare --base main --quick")
	})

	DescribeTable("is shown with the smallest input", func(field, kind, name string) {
		Expect(compared.CaseFindings()).To(ContainElement(And(HaveField("Name", name), HaveField("Kind", kind), HaveField("Input", ConsistOf(HaveField("Field", field))))))
	},
		Entry("that reads a field only once", "spec.message", "stale", "ConfigMap data.message"),
		Entry("that keeps what was unset", "spec.banner", "stale", "ConfigMap data.banner"),
		Entry("that ignores a field", "spec.logLevel", "stale", "ConfigMap data.level"),
		Entry("that panics", "spec.expose", result.CasePanic, "panic at main.go:73"),
	)

	It("has the input, the line and the reach in its comment", func() {
		Expect(readFile(filepath.Join(compared.folder.Dir, "comment.md"))).To(And(
			ContainSubstring("With `spec.expose: true`, head panics at main.go:73: closed."), ContainSubstring("5 of 6 changed statements ran")))
		Expect(compared.Reach.Changed.Missed).To(ConsistOf("main.go:79"))
	})

	It("leaves a profile that go tool cover opens", func() {
		cmd := exec.Command("go", "tool", "cover", "-func", filepath.Join(compared.folder.Dir, result.ProfileFile))
		cmd.Dir = project.dir
		Expect(cmd.CombinedOutput()).To(MatchRegexp(`pageOf\s+(87\.5|93\.8)%`), "of its 16 statements, one cannot run, and the change does not lead to another")
	})

	It("leaves a workload that repeats the fault", func() {
		var panics result.CaseFinding
		Expect(compared.CaseFindings()).To(ContainElement(HaveField("Kind", result.CasePanic), &panics))
		again := project.command(exitGate, "run --quick --workload "+filepath.Join(compared.folder.Dir, panics.Workload))
		Expect(again.Crashes).To(ConsistOf(HaveField("Message", "panic: closed")))
	})
})

var _ = Describe("the search for cases", longest, slow, func() {
	It("has check find a field that cannot be unset, and save a workload that shows it with no reference", func() {
		project := newShop()
		project.keepsBanner()
		checked := project.command(exitGate, "check --explore 1s")
		Expect(checked.stdout).To(MatchRegexp(`With spec.banner: "[^"]+" set and then undone, shop leaves ConfigMap data.banner stale.*% of its \d+ statements ran`))
		Expect(checked.CaseFindings()).To(HaveLen(1))
		again := project.command(exitGate, "run --quick --workload "+filepath.Join(checked.folder.Dir, checked.CaseFindings()[0].Workload))
		Expect(again.Violations).To(ContainElement(HaveField("Field", "data.banner")))
	})

	It("fails a head that asks for its next reconcile much sooner", func() {
		project := newShop()
		project.edit("main.go", "return ctrl.Result{}, keep(", "return ctrl.Result{RequeueAfter: 3600e9}, keep(")
		git(project.dir, "commit", "-am", "Poll")
		project.edit("main.go", "3600e9", "120e9")
		Expect(project.command(exitGate, "compare --base main --quick --explore 1s").stdout).To(
			ContainSubstring("With the workload's own Shop, head asks to reconcile it again after 2m0s, and base only after 1h0m0s."))
	})

	It("judges a head that adds a field to the CRD and to the workload, and finds no fault in that", func() {
		project := newShop()
		project.edit("crd.yaml", "                banner:", "                motto: {type: string}\n                banner:")
		project.edit("workload.yaml", "message: hello", "message: hello, motto: fresh")
		project.edit("main.go", "type Spec struct {", "type Spec struct {\n	Motto string `json:\"motto\"`")
		project.edit("main.go", "	return data", "	if spec.Motto != \"\" {\n		data[\"motto\"] = spec.Motto\n	}\n	return data")
		compared := project.command(0, "compare --base main --quick --explore 1s")
		Expect(compared.Trials).To(Equal([]int{1, 1}))
		Expect(compared.Behaviour).To(ContainElement(HaveField("Name", "ConfigMap data.motto")))
		Expect(compared.CaseFindings()).To(BeEmpty())
		Expect(compared.Reach.Changed).To(And(HaveField("Statements", 2), HaveField("Reached", 2)))
	})
})
