package envtest_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/discovery"

	"github.com/reconbench/reconbench/envtest"
)

const harnessVariable = "RECONBENCH_TEST_HARNESS"

func TestMain(m *testing.M) {
	envtest.DiscardLibraryLogs()
	if os.Getenv(harnessVariable) != "" {
		fmt.Println(runHarness())
		return
	}
	m.Run()
}

// runHarness is the child process that the specs kill. It answers each SIGINT with a request.
func runHarness() error {
	go func() { // so that it does not outlive a suite that is killed
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	cluster, err := envtest.Start(context.Background(), envtest.Options{Controllers: envtest.Real})
	if err != nil {
		return err
	}
	fmt.Println("started")
	for range interrupts {
		if _, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config()).ServerVersion(); err != nil {
			return err
		}
		fmt.Println("still serving")
	}
	return nil
}

// pids are those of the control plane's programs that were launched under a temporary folder.
func pids(tmp, program string) []int {
	files, _ := filepath.Glob(filepath.Join(tmp, "reconbench-cluster-*", program+".pid"))
	var found []int
	for _, file := range files {
		data, _ := os.ReadFile(file)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(data))); err == nil {
			found = append(found, pid)
		}
	}
	return found
}

func alive(pids []int) []int {
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool {
		status, err := (&process.Process{Pid: int32(pid)}).Status()
		return err != nil || slices.Contains(status, process.Zombie)
	})
}

// expectLoopbackOnly reads the sockets that the processes listen on.
func expectLoopbackOnly(pids []int) {
	GinkgoHelper()
	var addresses []string
	for _, pid := range pids {
		sockets, err := (&process.Process{Pid: int32(pid)}).Connections()
		Expect(err).NotTo(HaveOccurred())
		for _, socket := range sockets {
			if socket.Status == "LISTEN" {
				addresses = append(addresses, socket.Laddr.IP)
			}
		}
	}
	Expect(addresses).To(HaveEach("127.0.0.1"))
}

var _ = Describe("A cluster's life", func() {
	var tmp string
	BeforeEach(func() {
		tmp = GinkgoT().TempDir()
		GinkgoT().Setenv("TMPDIR", tmp)
	})
	startHarness := func() (*exec.Cmd, *gbytes.Buffer) {
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		cmd, output := exec.Command(self), gbytes.NewBuffer()
		cmd.Env = append(os.Environ(), harnessVariable+"=1")
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setpgid: true}
		Expect(cmd.StdinPipe()).NotTo(BeNil())
		Expect(cmd.Start()).To(Succeed())
		DeferCleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		return cmd, output
	}
	withAPIServer := func(script string) envtest.Options {
		fake := writeScript(filepath.Join(GinkgoT().TempDir(), "api server"), script)
		return envtest.Options{Binaries: envtest.Binaries{APIServer: fake, Etcd: binaries.Etcd}, Controllers: envtest.None}
	}
	folders := func() ([]string, error) { return filepath.Glob(tmp + "/reconbench-*") }

	It("survives a Ctrl-C to the harness's group, but not the harness", func() {
		harness, output := startHarness()
		Eventually(output, "3m").Should(gbytes.Say("started"))
		programs := pids(tmp, "*")
		Expect(programs).To(HaveLen(3))
		expectLoopbackOnly(programs)

		Expect(syscall.Kill(-harness.Process.Pid, syscall.SIGINT)).To(Succeed())
		Eventually(output).Should(gbytes.Say("still serving"))
		Expect(alive(programs)).To(HaveLen(3))
		Expect(string(output.Contents())).To(Equal("started\nstill serving\n"))

		Expect(harness.Process.Kill()).To(Succeed())
		Eventually(alive).WithArguments(programs).Should(BeEmpty())
	})

	It("ends with a harness that is killed during start-up, whose folders the next Start removes", func(ctx context.Context) {
		harness, _ := startHarness()
		Eventually(pids).WithArguments(tmp, "kube-apiserver").Should(HaveLen(1))
		programs := pids(tmp, "*")
		Expect(harness.Process.Kill()).To(Succeed())
		Expect(harness.Wait()).NotTo(Succeed())
		Eventually(alive).WithArguments(programs).Should(BeEmpty())

		Expect(folders()).NotTo(BeEmpty())
		Expect(envtest.Start(ctx, withAPIServer("exit 1"))).Error().To(HaveOccurred())
		Expect(folders()).To(BeEmpty())
	})

	It("leaves nothing behind when its start is cancelled", func(ctx context.Context) {
		starting, cancel := context.WithCancel(ctx)
		defer cancel()
		result := make(chan error, 1)
		options := withAPIServer("exec sleep 600")
		go func() {
			_, err := envtest.Start(starting, options)
			result <- err
		}()
		Eventually(pids).WithArguments(tmp, "kube-apiserver").Should(HaveLen(1))
		programs := pids(tmp, "*")
		cancel()
		Eventually(result).Should(Receive(MatchError(context.Canceled)))
		Eventually(alive).WithArguments(programs).Should(BeEmpty())
		Expect(folders()).To(BeEmpty())
	})

	It("names a program that will not start, with no more than the end of its log", func(ctx context.Context) {
		_, err := envtest.Start(ctx, withAPIServer("yes chatter | head -n 500000; echo bad flag; exit 1"))
		Expect(err).To(MatchError(MatchRegexp(`kube-apiserver did not start; its log ends:\n(chatter\n){1,30}bad flag$`)))
	})

	It("ignores the user's cluster, reports a death and stops clean", func(ctx context.Context) {
		GinkgoT().Setenv("USE_EXISTING_CLUSTER", "true")
		GinkgoT().Setenv("KUBECONFIG", tmp+"/absent")
		GinkgoT().Setenv("ETCD_DATA_DIR", tmp+"/absent") // etcd refuses a variable that a flag contradicts
		options := withAPIServer(fmt.Sprintf(`exec %q "$@"`, binaries.APIServer))
		options.Controllers, options.CRDs = envtest.Simulated, []*apiextensionsv1.CustomResourceDefinition{crd("Widget", "widgets")}
		cluster, err := envtest.Start(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
		Expect(options.CRDs[0]).To(Equal(crd("Widget", "widgets")))
		Expect(cluster.StartTap(1)).NotTo(BeNil())
		Expect(cluster.Failed()).NotTo(Receive())

		programs := pids(tmp, "*")
		Expect(envtest.Start(ctx, withAPIServer("exit 1"))).Error().To(HaveOccurred())
		Expect(pids(tmp, "*")).To(Equal(programs), "another Start leaves a living cluster's folder alone")
		Expect(syscall.Kill(pids(tmp, "kube-apiserver")[0], syscall.SIGKILL)).To(Succeed())
		Eventually(cluster.Failed()).Should(Receive(MatchError(HavePrefix("kube-apiserver died; its log ends:"))))

		Expect(cluster.Stop()).To(Succeed())
		Eventually(alive).WithArguments(programs).Should(BeEmpty())
		Expect(cluster.Failed()).NotTo(Receive())
		Expect(folders()).To(BeEmpty())
		Expect(cluster.StartTap(1)).Error().To(HaveOccurred())
	})

	It("refuses bad options before it starts anything", func(ctx context.Context) {
		Expect(envtest.Start(ctx, envtest.Options{Controllers: "fake"})).Error().To(MatchError(ContainSubstring("use simulated, real or none")))
		options := withAPIServer("exit 1")
		options.Controllers = envtest.Real
		Expect(envtest.Start(ctx, options)).Error().To(MatchError(ContainSubstring("need kube-controller-manager")))
	})
})
