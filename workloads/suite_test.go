package workloads_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

func TestWorkloads(t *testing.T) {
	// The properties repeat from run to run, unless -rapid.seed gives another seed.
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RegisterFailHandler(Fail)
	envtest.DiscardLibraryLogs()
	RunSpecs(t, "workloads")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

var started *envtest.Cluster

// cluster is shared, and is started by the first spec that needs it.
var cluster = sync.OnceValue(func() *envtest.Cluster {
	GinkgoHelper()
	crds := mustPlan("testdata/widgets.yaml", nil).CRDs
	if dir := os.Getenv("RECONBENCH_REFERENCE_DIR"); dir != "" {
		crds = append(crds, mustPlan(write("format: 1\ncrds: ['"+dir+"/crds']\nphases: [{name: a, steps: []}]"), nil).CRDs...)
	}
	var err error
	started, err = envtest.Start(context.Background(), envtest.Options{CRDs: crds, Controllers: envtest.None})
	Expect(err).NotTo(HaveOccurred())
	return started
})

var _ = AfterSuite(func() {
	if started != nil {
		Expect(started.Stop()).To(Succeed())
	}
})

func newClient() client.Client {
	GinkgoHelper()
	c, err := client.New(cluster().Config(), client.Options{})
	Expect(err).NotTo(HaveOccurred())
	return c
}

func newNamespace(c client.Client) string {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Expect(c.Create(context.Background(), namespace)).To(Succeed())
	return namespace.Name
}

// write returns the path of a new workload file. TESTDATA in the text stands for that folder.
func write(text string) string {
	GinkgoHelper()
	testdata, err := filepath.Abs("testdata")
	Expect(err).NotTo(HaveOccurred())
	path := filepath.Join(GinkgoT().TempDir(), "w.yaml")
	Expect(os.WriteFile(path, []byte(strings.ReplaceAll(text, "TESTDATA", testdata)), 0o600)).To(Succeed())
	return path
}

// widgets returns a file that extends the Widget workload. The text starts on line 3.
func widgets(text string) string { return write("format: 1\nextends: TESTDATA/widgets.yaml\n" + text) }

func planOf(path string, set map[string]string, seed uint64) (*workloads.Plan, error) {
	spec, err := workloads.Load(path, set)
	if err != nil {
		return nil, err
	}
	return spec.Plan(seed)
}

func mustPlan(path string, set map[string]string) *workloads.Plan {
	GinkgoHelper()
	plan, err := planOf(path, set, 1)
	Expect(err).NotTo(HaveOccurred())
	return plan
}

func printed(plan *workloads.Plan) string {
	GinkgoHelper()
	var text strings.Builder
	Expect(plan.Print(&text)).To(Succeed())
	return text.String()
}
