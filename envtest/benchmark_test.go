package envtest_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/shirou/gopsutil/v4/process"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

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
