package bench

import (
	"os"
	"runtime"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/bench/internal/trial"
)

func TestBench(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "bench")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var _ = Describe("Subject", func() {
	place := trial.Place{Kubeconfig: "/s/kubeconfig", MetricsPort: 1, PprofPort: 2, Scratch: "/s", TempDir: "/tmp"}

	It("gets a pinned environment, with nothing of the user's cluster", func() {
		for _, name := range []string{"KUBECONFIG", "USE_EXISTING_CLUSTER", "KUBERNETES_SERVICE_HOST", "GOGC", "GODEBUG"} {
			GinkgoT().Setenv(name, "the user's")
		}
		s := Subject{Bin: "/my bin", Run: []string{"{{.Bin}}", "-m={{.MetricsAddr}}"}, Env: map[string]string{"PPROF": "{{.PprofAddr}}", "GODEBUG": "a=1"}}
		launch, err := s.launch(place, map[string]string{"GODEBUG": "b=2"})
		Expect(err).NotTo(HaveOccurred())
		Expect(launch.Command).To(Equal([]string{"/my bin", "-m=127.0.0.1:1"}))
		Expect(launch.Env).To(ConsistOf("PATH="+os.Getenv("PATH"), "HOME=/s", "TMPDIR=/tmp", "RECONBENCH_TRIAL=1", "KUBECONFIG=/s/kubeconfig",
			"GOMAXPROCS=2", "GOGC=100", "GODEBUG=a=1,b=2", "PPROF=127.0.0.1:2"))
	})

	It("finds a ready program from its folder, from the current one, or on PATH", func() {
		dir := GinkgoT().TempDir()
		program := write(dir, "bin/operator", "")
		Expect(os.Chmod(program, 0o755)).To(Succeed())
		GinkgoT().Chdir(dir)
		GinkgoT().Setenv("PATH", dir+"/bin")
		for _, s := range []Subject{{Bin: "./operator", Dir: "bin"}, {Bin: "bin/operator"}, {Bin: "operator"}} {
			s.Run = []string{"{{.Bin}}"}
			Expect(s.located("")).To(HaveField("Bin", program))
		}
	})

	It("takes for secret what is declared or named so, and gives a value that two variables share one name", func() {
		s := Subject{
			Run:     []string{"operator", "--token=t0", "--password", "p0", "--db=postgres://app:p1@db/app", "--seal", "s0", "--name=widget", "--tls-key={{.Files}}/Key"},
			Env:     map[string]string{"A_PASS": "shared", "B_PASS": "shared", "POD_NAME": "executor", "ENABLE_WEBHOOKS": "false"},
			Files:   map[string]string{"licence": "l0\n", "config.yaml": "user: app\npassword: p2\n"},
			Secrets: []string{"--seal", "licence"},
		}
		for range 20 {
			Expect(s.launch(trial.Place{Scratch: "/scratch", Files: "/scratch/files", Namespace: "default"}, nil)).To(HaveField("Secrets", Equal(map[string]string{
				"t0": "--token", "p0": "--password", "p1": "--db", "postgres://app:p1@db/app": "--db", "s0": "--seal", "shared": "$B_PASS", "l0": "licence", "l0\n": "licence",
				"p2": "config.yaml", s.Files["config.yaml"]: "config.yaml", "": "token",
			})))
		}
	})

	It("refuses a template that names nothing", func() {
		Expect(Subject{Name: "a", Run: []string{"{{.Binary}}"}}.validate()).To(MatchError(ContainSubstring("Binary")))
	})

	It("is described by its binary and its own settings", func() {
		side := Subject{Bin: os.Args[0], Env: map[string]string{"GOMAXPROCS": "8"}}.describe()
		Expect(side.Versions.Go).To(Equal(runtime.Version()))
		Expect([]int{side.GOMAXPROCS, side.GOGC}).To(Equal([]int{8, 100}))
		Expect(Subject{Run: []string{"a", "-x"}}.describe().Recipe).NotTo(Equal(Subject{Run: []string{"a", "-y"}}.describe().Recipe))
	})

	It("installs its own CRD in place of the workload's", func() {
		crd := func(name string) *apiextensionsv1.CustomResourceDefinition {
			c := &apiextensionsv1.CustomResourceDefinition{}
			c.Name = name
			return c
		}
		own, other := crd("a"), crd("b")
		s := Subject{CRDs: []*apiextensionsv1.CustomResourceDefinition{own}}
		Expect(s.crdsOver([]*apiextensionsv1.CustomResourceDefinition{crd("a"), other})).To(HaveExactElements(BeIdenticalTo(own), BeIdenticalTo(other)))
	})
})
