package envtest_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/shirou/gopsutil/v4/process"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/envtest"
)

func startForBenchmark(b *testing.B) *envtest.Cluster {
	cluster, err := envtest.Start(context.Background(), envtest.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd("Widget", "widgets")}})
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	b.Cleanup(func() { _ = cluster.Stop() })
	return cluster
}

func BenchmarkStartAndStop(b *testing.B) {
	for b.Loop() {
		NewWithT(b).Expect(startForBenchmark(b).Stop()).To(Succeed())
	}
}

// BenchmarkTap reports the median time that the tap adds, from requests sent in turn with and without it.
func BenchmarkTap(b *testing.B) {
	g, ctx, cluster := NewWithT(b), b.Context(), startForBenchmark(b)
	tap, err := cluster.StartTap(1)
	g.Expect(err).NotTo(HaveOccurred())
	config, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
	g.Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	clients := []kubernetes.Interface{kubernetes.NewForConfigOrDie(cluster.Config()), kubernetes.NewForConfigOrDie(config)}
	cm, err := clients[0].CoreV1().ConfigMaps("default").Create(ctx, configMap("a"), metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())

	for _, verb := range []string{"get", "update", "patch"} {
		b.Run(verb, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, c := range clients {
					configMaps, began := c.CoreV1().ConfigMaps("default"), time.Now()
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
					NewWithT(b).Expect(err).NotTo(HaveOccurred())
				}
			}
			median := func(d []time.Duration) time.Duration { slices.Sort(d); return d[len(d)/2] }
			b.ReportMetric(float64(median(times[1])-median(times[0]))/float64(time.Millisecond), "added-ms")
		})
	}
}

func cpuSeconds(b *testing.B, pids ...int) (total float64) {
	for _, pid := range pids {
		times, err := (&process.Process{Pid: int32(pid)}).Times()
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		total += times.User + times.System
	}
	return total
}

// BenchmarkSimulator rolls out Deployments of one Pod. This process's cost includes creating them.
func BenchmarkSimulator(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint("deployments=", count), func(b *testing.B) {
			g, tmp := NewWithT(b), b.TempDir()
			b.Setenv("TMPDIR", tmp)
			cluster := startForBenchmark(b)
			deployments := kubernetes.NewForConfigOrDie(cluster.Config()).AppsV1().Deployments("default")
			ours, theirs := cpuSeconds(b, os.Getpid()), cpuSeconds(b, pids(tmp, "*")...)
			for round := 0; b.Loop(); round++ {
				for i := range count {
					g.Expect(deployments.Create(b.Context(), deployment(fmt.Sprint("d-", round, "-", i), 1), metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
				}
				g.Eventually(cluster.Busy, "5m").Should(BeFalse())
			}
			ours, theirs = cpuSeconds(b, os.Getpid())-ours, cpuSeconds(b, pids(tmp, "*")...)-theirs
			memory, err := (&process.Process{Pid: int32(os.Getpid())}).MemoryInfo()
			g.Expect(err).NotTo(HaveOccurred())
			b.ReportMetric(ours/float64(b.N), "cpu-s/op")
			b.ReportMetric(100*ours/theirs, "%-of-control-plane")
			b.ReportMetric(float64(memory.RSS)/1e6, "rss-MB")
			g.Eventually(func() ([]appsv1.Deployment, error) {
				list, err := deployments.List(b.Context(), metav1.ListOptions{})
				return list.Items, err
			}, "1m").Should(HaveEach(HaveField("Status.AvailableReplicas", int32(1))))
		})
	}
}
