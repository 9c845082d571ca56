package main

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/shirou/gopsutil/v4/process"
)

// Each stage is held by a stand-in that forks and hangs, so no cluster starts. "cut short" covers a running trial.
var _ = DescribeTableSubtree("a signal before the first phase", func(signal syscall.Signal, code int) {
	DescribeTable("leaves no process, and no temporary folder after the next run", func(subject, hanging string) {
		dir, tmp := GinkgoT().TempDir(), GinkgoT().TempDir()
		programs := filepath.Join(dir, "programs")
		Expect(os.Mkdir(programs, 0o755)).To(Succeed())
		script := func(name, body string) {
			Expect(os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\n"+body), 0o755)).To(Succeed())
		}
		script("etcd", "exit 1")
		script("kube-apiserver", "exit 1")
		script(hanging, `[ "$1" = --help ] && exit; sleep 600 & touch '`+dir+`/reached'; wait`)
		writeFile(dir+"/subject.yaml", subject)
		for name, value := range map[string]string{
			"TMPDIR": tmp, "PATH": programs + ":" + os.Getenv("PATH"), "KUBEBUILDER_ASSETS": programs,
			"TEST_ASSET_ETCD": "", "TEST_ASSET_KUBE_APISERVER": "", "RECONBENCH_CACHE_DIR": dir + "/cache", "XDG_DATA_HOME": dir,
		} {
			GinkgoT().Setenv(name, value)
		}
		args := []string{"run", "subject.yaml", "--quick", "--binary-source=conda"}
		if hanging == "micromamba" {
			script("kube-apiserver", "echo Kubernetes v1.34.0")
			args = append(args, "--kubernetes-version=1.33.99")
		}

		session := start(dir, args...)
		Eventually(dir+"/reached", "1m").Should(BeARegularFile())
		children := descendants(&process.Process{Pid: int32(session.Command.Process.Pid)})
		Expect(len(children)).To(BeNumerically(">=", 2))
		Eventually(session.Signal(signal), "1m").Should(gexec.Exit(code))
		Eventually(func() []*process.Process { children = slices.DeleteFunc(children, gone); return children }, "1m").Should(BeEmpty())

		if signal == syscall.SIGKILL {
			script("etcd", "exit 1")
			writeFile(dir+"/subject.yaml", `run: ["true"]`)
			Eventually(start(dir, "run", "subject.yaml", "--quick")).Should(gexec.Exit(exitFailed))
		}
		Expect(os.ReadDir(tmp)).To(BeEmpty())
	},
		Entry("during the first install", `run: ["true"]`, "micromamba"),
		Entry("during a subject's build", `{build: [builder], run: ["{{.Bin}}"]}`, "builder"),
		Entry("during the cluster's start", `run: ["true"]`, "etcd"),
	)
},
	Entry("SIGINT", syscall.SIGINT, exitInterrupted),
	Entry("SIGTERM", syscall.SIGTERM, exitInterrupted),
	Entry("SIGKILL", syscall.SIGKILL, 128+int(syscall.SIGKILL)),
)
