package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
)

var gadgetProgram = sync.OnceValues(func() (string, error) { return gexec.Build("./testdata/gadget", "-ldflags=-s -w") })

const (
	gadgetSubject = `
build: [sh, build.sh, "{{.Bin}}"]
run: ["{{.Bin}}", "--config={{.Files}}/etc/address", "--cert-dir={{.CertDir}}", %s]
files: {etc/address: "{{.WebhookAddr}}"}
env: {SCRAPE_TOKEN: "{{.Token}}"}
deploy: [../config]
namespace: gadget-system
serviceAccount: gadget-manager
`
	// Its objects are of both versions, and the second set's come while the subject is starting again.
	gadgetWorkload = `
format: 1
timeout: 1m
objects:
  old:
    template: {apiVersion: reconbench.test/v1, kind: Gadget, spec: {size: 3}}
    children: {child: {apiVersion: v1, kind: ConfigMap, rules: {sized: child.data.size == '3'}}}
  new:
    template: {apiVersion: reconbench.test/v2, kind: Gadget, spec: {count: 4}}
    children: {child: {apiVersion: v1, kind: ConfigMap, rules: {sized: child.data.size == '4'}}}
phases:
  - name: populate
    steps: [{create: old, count: 2, rate: 100}, {subject: restart}, {create: new, count: 2, rate: 100}]
  - name: drain
    steps: [{delete: old, rate: 100}, {delete: new, rate: 100}]
`
)

// newGadget returns a repository with the test operator's manifests. Its .reconbench folder is not committed.
func newGadget(flag string) operator {
	GinkgoHelper()
	program, err := gadgetProgram()
	Expect(err).NotTo(HaveOccurred())
	dir := GinkgoT().TempDir()
	Expect(os.CopyFS(filepath.Join(dir, "config"), os.DirFS("testdata/gadget/config"))).To(Succeed())
	git(dir, "init", "-b", "main")
	git(dir, "add", ".")
	git(dir, "commit", "-m", "Deploy")
	Expect(os.Mkdir(filepath.Join(dir, scaffold.Dir), 0o755)).To(Succeed())
	writeFile(filepath.Join(dir, scaffold.Dir, "build.sh"), `cp '`+program+`' "$1"`)
	writeFile(filepath.Join(dir, scaffold.Dir, scaffold.SubjectName), fmt.Sprintf(gadgetSubject, flag))
	writeFile(filepath.Join(dir, scaffold.Dir, scaffold.WorkloadName), gadgetWorkload)
	return operator{root: dir, dir: dir}
}

func (o outcome) log() string {
	return readFile(filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir, result.LogFile))
}

var _ = Describe("a subject that is deployed as in a real cluster", long, func() {
	It("converts and admits, is told apart from the cluster's limits, and fails the gate if it loses a permission", func() {
		project := newGadget("--limits=80")
		project.edit("config/rbac.yaml", "[list, watch]", "[list]")
		session := start(project.dir, strings.Fields("compare --base main --quick --out out"+noSearch+tolerateLag)...)
		Eventually(session).Should(gexec.Exit(exitGate))
		Expect(string(session.Err.Contents())).To(MatchRegexp(`head: the subject died .* Its roles forbid it to list secrets and watch gadgets.reconbench.test`))

		o := open(filepath.Join(project.dir, "out"))
		Expect(o.Violations).To(BeEmpty())
		Expect(strings.Count(o.log(), "admitted true")).To(Equal(4))
		Expect(o.folder.Trials[1].Plane.Reused).To(BeTrue(), o.folder.Trials[1].Plane.WhyFresh)

		found := func(side, verb string, isNew bool) OmegaMatcher {
			return And(HaveField("Kind", result.FindingRBAC), HaveField("Side", side), HaveField("Request.Verb", verb), HaveField("New", isNew))
		}
		Expect(o.faults()).To(ConsistOf(found("base", "list", false), found("head", "list", false), found("head", "watch", true)))
		Expect(readFile(filepath.Join(o.folder.Dir, "comment.md"))).To(And(ContainSubstring("The gate failed"), ContainSubstring("watch gadgets.reconbench.test")))
		Expect(o.Warnings).To(ContainElement(MatchRegexp(`base waits for its real application .* dialled the Pod app on port 80`)))
		Expect(o.Warnings).NotTo(ContainElement(ContainSubstring("could not create endpoints")))
	})

	It("may replace its certificate through a Secret, and exit to be restarted with it", func() {
		project := newGadget("--rotate=gadget-cert")
		project.edit(scaffold.Dir+"/"+scaffold.SubjectName, "deploy:", "certSecret: gadget-cert\nroles: [rotator.yaml]\ndeploy:")
		writeFile(filepath.Join(project.dir, scaffold.Dir, "rotator.yaml"), `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: rotator}
rules: [{apiGroups: ["*"], resources: [secrets, validatingwebhookconfigurations, customresourcedefinitions], verbs: [patch]}]
`)
		o := quick(filepath.Join(project.dir, scaffold.Dir, scaffold.SubjectName))
		Expect(o.Violations).To(BeEmpty())
		Expect(o.faults()).To(BeEmpty())
		Expect(o.folder.Trials[0].Exits).To(BeEmpty())
		Expect(strings.Count(o.log(), "admitted true")).To(Equal(4))
	})
})
