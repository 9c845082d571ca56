package main

import (
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"github.com/shirou/gopsutil/v4/process"
)

// standIns puts scripts in place of the cluster's programs, so that its start fails at once. script adds or replaces one.
func standIns(dir string) (script func(name, body string)) {
	programs := filepath.Join(dir, "programs")
	Expect(os.Mkdir(programs, 0o755)).To(Succeed())
	script = func(name, body string) {
		Expect(os.WriteFile(filepath.Join(programs, name), []byte("#!/bin/sh\n"+body), 0o755)).To(Succeed())
	}
	script("etcd", "exit 1")
	script("kube-apiserver", "exit 1")
	for name, value := range map[string]string{
		"PATH": programs + ":" + os.Getenv("PATH"), "KUBEBUILDER_ASSETS": programs,
		"TEST_ASSET_ETCD": "", "TEST_ASSET_KUBE_APISERVER": "", "RECONBENCH_CACHE_DIR": dir + "/cache", "XDG_DATA_HOME": dir,
	} {
		GinkgoT().Setenv(name, value)
	}
	return script
}

// hangs is the body of a stand-in that forks, makes the file dir/reached, and waits.
func hangs(dir string) string {
	return `[ "$1" = --help ] && exit; sleep 600 & touch '` + dir + `/reached'; wait`
}

var _ = DescribeTable("SIGHUP ends a run, but not under nohup", func(launcher string, code int) {
	dir := GinkgoT().TempDir()
	// This etcd holds the start until it is released, and then fails it.
	standIns(dir)("etcd", `[ "$1" = --help ] && exit; cd '`+dir+`'; touch reached; until [ -e released ]; do sleep 0.05; done; exit 1`)
	cmd := exec.Command(launcher, binary, "run", "baseline", "--quick", "--out", dir+"/out")
	// A suite that itself runs under nohup would hand its choice on.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	session, err := gexec.Start(cmd, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	Eventually(dir+"/reached", "1m").Should(BeARegularFile())
	session.Signal(syscall.SIGHUP)
	if code == exitFailed {
		writeFile(dir+"/released", "")
	}
	Eventually(session, "1m").Should(gexec.Exit(code))
}, Entry(nil, "env", exitInterrupted), Entry(nil, "nohup", exitFailed))

// Each stage is held by a stand-in that forks and hangs, so no cluster starts. "cut short" covers a running trial.
var _ = DescribeTableSubtree("a signal before the first phase", func(sent syscall.Signal, code int) {
	DescribeTable("leaves no process, and no temporary folder after the next run", func(subject, hanging string) {
		dir, tmp := GinkgoT().TempDir(), GinkgoT().TempDir()
		script := standIns(dir)
		script(hanging, hangs(dir))
		writeFile(dir+"/subject.yaml", subject)
		GinkgoT().Setenv("TMPDIR", tmp)
		args := []string{"run", "subject.yaml", "--quick", "--binary-source=conda"}
		if hanging == "micromamba" {
			script("kube-apiserver", "echo Kubernetes v1.34.0")
			args = append(args, "--kubernetes-version=1.33.99")
		}

		session := start(dir, args...)
		Eventually(dir+"/reached", "1m").Should(BeARegularFile())
		children := descendants(&process.Process{Pid: int32(session.Command.Process.Pid)})
		Expect(len(children)).To(BeNumerically(">=", 2))
		Eventually(session.Signal(sent), "1m").Should(gexec.Exit(code))
		Eventually(func() []*process.Process { children = slices.DeleteFunc(children, gone); return children }, "1m").Should(BeEmpty())

		if sent == syscall.SIGKILL {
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
