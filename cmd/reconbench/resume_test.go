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
)

// No cluster starts here: a resume that is accepted fails on the stand-in for etcd, and one that is refused exits 2.
var _ = Describe("--resume", func() {
	expectAccepted := func(dir string, args ...string) {
		GinkgoHelper()
		session := start(dir, args...)
		Eventually(session).Should(gexec.Exit())
		Expect(session.ExitCode()).To(Equal(exitFailed))
		Expect(session.Err).To(gbytes.Say("etcd"))
	}

	It("keeps a sweep's first command, to reproduce it and to resume it again", func() {
		dir := GinkgoT().TempDir()
		standIns(dir)
		command := strings.Fields("reconbench sweep baseline --quick --vary workers=1,2 --out out")
		expectAccepted(dir, command[1:]...)
		for range 2 {
			expectAccepted(dir, "sweep", "--resume", "out")
			Expect(result.OpenSweep(filepath.Join(dir, "out"))).To(HaveField("Plan.Command", command))
		}
	})

	It("does not take a killed compare's folder for an edit to the working tree", func() {
		dir, repository := GinkgoT().TempDir(), GinkgoT().TempDir()
		script := standIns(dir)
		script("etcd", hangs(dir))
		Expect(os.WriteFile(repository+"/operator", []byte("#!/bin/sh\n"), 0o755)).To(Succeed())
		writeFile(repository+"/subject.yaml", `{build: [cp, operator, "{{.Bin}}"], run: ["{{.Bin}}"]}`)
		git(repository, "init", "-b", "main")
		git(repository, "add", ".")
		git(repository, "commit", "-m", "Start")

		session := start(repository, strings.Fields("compare --base main subject.yaml --quick --out out")...)
		Eventually(dir+"/reached", "1m").Should(BeARegularFile())
		Eventually(session.Kill()).Should(gexec.Exit())
		script("etcd", "exit 1")
		expectAccepted(repository, "run", "--resume", "out")
	})
})
