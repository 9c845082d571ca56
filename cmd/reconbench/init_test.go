package main

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/scaffold"
)

var _ = Describe("init", func() {
	It("writes its files from a subfolder, and keeps those that exist", func() { // compare's specs run them
		project := newOperator()
		dir := filepath.Join(project.dir, ".reconbench")
		Expect(os.RemoveAll(dir)).To(Succeed())
		Eventually(start(filepath.Join(project.dir, "internal", "greeting"), "init", "--offline")).Should(gexec.Exit(0))
		Expect(readFile(filepath.Join(dir, "subject.yaml"))).To(HavePrefix("# yaml-language-server: $schema=schemas/subject.schema.json\n"))
		Expect(filepath.Join(dir, "schemas", "subject.schema.json")).To(BeARegularFile())

		edited := readFile(filepath.Join(dir, "subject.yaml")) + "# mine\n"
		writeFile(filepath.Join(dir, "subject.yaml"), edited)
		Expect(os.Remove(filepath.Join(dir, "workload.yaml"))).To(Succeed())
		again := start(project.dir, "init", "--offline")
		Eventually(again).Should(gexec.Exit(0))
		Expect(string(again.Out.Contents())).To(And(
			ContainSubstring("kept  .reconbench/subject.yaml"), ContainSubstring("wrote .reconbench/workload.yaml"), ContainSubstring("reconbench check")))
		Expect(readFile(filepath.Join(dir, "subject.yaml"))).To(Equal(edited))
	})

	It("writes into a project below the repository's root, where other commands then find it", func() {
		project := newOperator()
		Expect(os.RemoveAll(filepath.Join(project.dir, ".reconbench"))).To(Succeed())
		Eventually(start(project.root, "init", "--offline")).Should(gexec.Exit(0))
		writeFile(filepath.Join(project.dir, ".reconbench", "subject.yaml"), "run: []\n")
		session := start(project.root, "run")
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(ContainSubstring("greeter/.reconbench/subject.yaml:1"))

		Expect(os.CopyFS(filepath.Join(project.root, "second"), os.DirFS(project.dir))).To(Succeed())
		session = start(project.root, "run")
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(And(ContainSubstring("several projects"), ContainSubstring("second/.reconbench/subject.yaml")))
	})

	It("leaves out the value of a Secret that lies beside the samples and is not in git", func() {
		project := newOperator()
		Expect(os.RemoveAll(filepath.Join(project.dir, ".reconbench"))).To(Succeed())
		writeFile(filepath.Join(project.dir, "config", "samples", "local.yaml"), "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}")
		session := start(project.dir, "init", "--offline")
		Eventually(session).Should(gexec.Exit(0))
		Expect(readFile(filepath.Join(project.dir, ".reconbench", "workload.yaml"))).To(And(ContainSubstring("password: placeholder"), Not(ContainSubstring("hunter2"))))
		Expect(string(session.Out.Contents())).To(ContainSubstring("login/password"))
	})

	It("warns of a copy that is out of date, and exits 2 if it is gone", func() {
		project := newOperator()
		Expect(os.RemoveAll(filepath.Join(project.dir, ".reconbench"))).To(Succeed())
		rendered := filepath.Join(GinkgoT().TempDir(), "rendered.yaml")
		output := func(account string, args ...string) string {
			writeFile(rendered, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, "+
				"spec: {template: {spec: {serviceAccountName: "+account+", containers: [{name: manager}]}}}}\n---\n"+
				"{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+account+"}}")
			session := start(project.dir, append([]string{"init", "--offline"}, args...)...)
			Eventually(session).Should(gexec.Exit(0))
			return string(session.Out.Contents())
		}
		Expect(output("old", "--manifests", rendered)).To(ContainSubstring("wrote .reconbench/deploy.yaml"))
		Expect(output("old", "--manifests", rendered)).NotTo(ContainSubstring("Warning"))
		Expect(output("new", "--manifests", rendered)).To(ContainSubstring("Warning: it differs from these manifests"))
		Expect(os.Remove(filepath.Join(project.dir, ".reconbench", "deploy.yaml"))).To(Succeed())
		session := start(project.dir, "init", "--offline")
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(MatchRegexp(`subject.yaml:\d+: .*deploy.yaml.*\n.*subject.yaml does not load`))
	})

	It("exits 2 if a workload does not load, also with --offline", func() {
		project := newOperator()
		writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.WorkloadName), "format: 1\nphase: []\n")
		session := start(project.dir, "init", "--offline")
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(And(ContainSubstring(`workload.yaml:2: unknown key "phase"`), ContainSubstring("workload.yaml does not load")))
	})

	It("exits 2 outside an operator's project, and writes nothing", func() {
		dir := GinkgoT().TempDir()
		session := start(dir, "init")
		Eventually(session).Should(gexec.Exit(2))
		Expect(string(session.Err.Contents())).To(ContainSubstring("no Go main package"))
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})
})
