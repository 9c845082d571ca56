package selfbench

import (
	"fmt"
	"io"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

const (
	createsPerTurn = 1000
	driverRounds   = 9
	bareGoroutines = 16
	tapRounds      = 500
)

// The phases of testdata/creates.yaml.
const (
	atOnce = iota
	paced
)

func startBareCluster(b *testing.B) *envtest.Cluster {
	cluster, err := envtest.Start(b.Context(), envtest.Options{CRDs: planCreates(b, "fn", 1).CRDs, Controllers: envtest.None})
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	b.Cleanup(func() { _ = cluster.Stop() })
	return cluster
}

func planCreates(b *testing.B, prefix string, rate float64) *workloads.Plan {
	g := NewWithT(b)
	spec, err := workloads.Load("testdata/creates.yaml", map[string]string{
		"prefix": prefix, "functions": strconv.Itoa(createsPerTurn), "rate": fmt.Sprintf("%.1f", rate),
	})
	g.Expect(err).NotTo(HaveOccurred())
	plan, err := spec.Plan(1)
	g.Expect(err).NotTo(HaveOccurred())
	return plan
}

// driver has the driver and a bare client take turns at creating the same Functions. The bare client has a second
// turn with a watch open, which shows what the observer's watch costs the apiserver.
func (t *table) driver(b *testing.B) {
	config := startBareCluster(b).Config()
	functions := dynamic.NewForConfigOrDie(config).
		Resource(schema.GroupVersionResource{Group: "fission.io", Version: "v1", Resource: "functions"}).Namespace("default")
	plan := planCreates(b, "fn", 1)
	drive(b, config, plan, atOnce)
	model, err := functions.Get(b.Context(), "fn-0", metav1.GetOptions{})
	NewWithT(b).Expect(err).NotTo(HaveOccurred())

	turns := [...]func() time.Duration{
		func() time.Duration { took, _ := drive(b, config, plan, atOnce); return took },
		func() time.Duration { return createCopies(b, functions, model) },
		func() time.Duration { defer discardEvents(b, config)(); return createCopies(b, functions, model) },
	}
	var rates [len(turns)][]float64
	for round := range driverRounds {
		for i := range turns {
			// Only the driver lists what is there, so what earlier turns left would weigh on it alone.
			NewWithT(b).Expect(functions.DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{})).To(Succeed())
			turn := (round + i) % len(turns)
			rates[turn] = append(rates[turn], createsPerTurn/turns[turn]().Seconds())
		}
	}
	b.Logf("creates a second in each turn of the driver, the bare client, and the bare client with a watch: %.0f", rates)
	rate, reference, watching := median(rates[0]), median(rates[1]), median(rates[2])
	t.atLeast("Driver's throughput, against a bare client with a watch open", "%.0f%%", 100*rate/watching, 118,
		fmt.Sprintf("%.0f creates a second against %.0f, or %.0f with no watch", rate, watching, reference))

	_, report := drive(b, config, planCreates(b, "paced", reference/2), paced)
	t.atMost("Dispatch lag, p99", "%.1f ms", milliseconds(report.DriverLag), 20, fmt.Sprintf("at %.0f creates a second", reference/2))
}

// drive times one phase, until the observer has judged all that it wrote.
func drive(b *testing.B, config *rest.Config, plan *workloads.Plan, phase int) (time.Duration, workloads.Report) {
	g := NewWithT(b)
	session, err := workloads.Start(b.Context(), config, plan)
	g.Expect(err).NotTo(HaveOccurred())
	defer session.Stop()
	var unused struct{ workloads.Host } // The plan neither settles nor injects.
	began := time.Now()
	g.Expect(session.Drive(b.Context(), phase, unused)).To(Succeed())
	report, err := session.Checkpoint(b.Context())
	took := time.Since(began)
	g.Expect(report.Operations, err).To(HaveLen(createsPerTurn))
	g.Expect(report.Violations).To(BeEmpty())
	return took, report
}

// discardEvents holds a watch of Functions open, at no cost of decoding, until stop is called.
func discardEvents(b *testing.B, config *rest.Config) (stop func()) {
	events, err := coreclient.NewForConfigOrDie(config).RESTClient().Get().AbsPath("/apis/fission.io/v1/functions").
		Param("watch", "true").SetHeader("Accept", "application/json").Stream(b.Context())
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	go func() { _, _ = io.Copy(io.Discard, events) }()
	return func() { _ = events.Close() }
}

func createCopies(b *testing.B, api dynamic.ResourceInterface, model *unstructured.Unstructured) time.Duration {
	var clients errgroup.Group
	var next atomic.Int32
	began := time.Now()
	for range bareGoroutines {
		clients.Go(func() (err error) {
			for i := next.Add(1); i <= createsPerTurn && err == nil; i = next.Add(1) {
				_, err = api.Create(b.Context(), &unstructured.Unstructured{Object: map[string]any{
					"apiVersion": model.GetAPIVersion(), "kind": model.GetKind(), "spec": model.Object["spec"],
					"metadata": map[string]any{"name": fmt.Sprint("fn-", i)},
				}}, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
			}
			return err
		})
	}
	NewWithT(b).Expect(clients.Wait()).To(Succeed())
	return time.Since(began)
}

// tap sends each request in turn without the tap and with it. A patch costs it most, as it asks etcd for the revision.
func (t *table) tap(b *testing.B) {
	g, ctx, cluster := NewWithT(b), b.Context(), startBareCluster(b)
	tap, err := cluster.StartTap(1)
	g.Expect(err).NotTo(HaveOccurred())
	tapped, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
	g.Expect(err).NotTo(HaveOccurred())
	tapped.QPS = -1
	routes := []coreclient.ConfigMapInterface{
		coreclient.NewForConfigOrDie(cluster.Config()).ConfigMaps("default"), coreclient.NewForConfigOrDie(tapped).ConfigMaps("default"),
	}
	cm, err := routes[0].Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())

	for _, verb := range []string{"get", "update", "patch"} {
		var times [2][]time.Duration
		for range tapRounds {
			for i, configMaps := range routes {
				began := time.Now()
				switch verb {
				case "get":
					cm, err = configMaps.Get(ctx, "a", metav1.GetOptions{})
				case "update":
					cm.Data = map[string]string{"k": cm.ResourceVersion}
					cm, err = configMaps.Update(ctx, cm, metav1.UpdateOptions{})
				case "patch":
					cm, err = configMaps.Patch(ctx, "a", types.MergePatchType, fmt.Appendf(nil, `{"data": {"k": %q}}`, cm.ResourceVersion), metav1.PatchOptions{})
				}
				times[i] = append(times[i], time.Since(began))
				g.Expect(err).NotTo(HaveOccurred())
			}
		}
		direct := median(times[0])
		t.atMost("Latency that the tap adds: "+verb, "%.2f ms", milliseconds(median(times[1])-direct), 1, fmt.Sprintf("%.2f ms without it", milliseconds(direct)))
	}
}
