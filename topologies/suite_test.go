package topologies_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/runtime"
	kubescheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconbench/reconbench/envtest"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// functionNamespace is the second namespace, for sides that put workloads apart from their Functions.
const functionNamespace = "fns"

// lazyGC spends memory to save CPU, here and in the subjects. No spec reads the heap.
const lazyGC = 400

// One control plane serves the whole suite. Subjects reach it through the tap, and the specs directly.
var (
	cluster    *envtest.Cluster
	tap        *envtest.Tap
	api        client.Client
	kubeconfig string
)

// TestMain turns this binary into a subject when asked, because goroutines and metrics belong to a process.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == serveArgument {
		if err := serveAsSubject(os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func TestSuite(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	debug.SetGCPercent(lazyGC)
	RunSpecs(t, "Topologies")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	crds, err := v1.CRDs()
	Expect(err).NotTo(HaveOccurred())
	cluster, err = envtest.Start(context.Background(), envtest.Options{CRDs: crds, Namespaces: []string{functionNamespace}})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	tap, err = cluster.StartTap(1)
	Expect(err).NotTo(HaveOccurred())
	kubeconfig = filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, tap.Kubeconfig(), 0o600)).To(Succeed())

	scheme := runtime.NewScheme()
	Expect(kubescheme.AddToScheme(scheme)).To(Succeed())
	Expect(v1.AddToScheme(scheme)).To(Succeed())
	api, err = client.New(cluster.Config(), client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
})

// Registered first, so that it runs last: after the spec's subjects have stopped.
var _ = BeforeEach(func() { DeferCleanup(emptyCluster) })
