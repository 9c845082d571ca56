package envtest_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/envtest"
)

// Start finds or installs the binaries, and returns once the cluster is ready.
func ExampleStart() {
	ctx := context.Background()
	cluster, err := envtest.Start(ctx, envtest.Options{Namespaces: []string{"shop"}})
	if err != nil {
		panic(err)
	}
	defer func() { _ = cluster.Stop() }()

	admin := kubernetes.NewForConfigOrDie(cluster.Config())
	namespace, err := admin.CoreV1().Namespaces().Get(ctx, "shop", metav1.GetOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(namespace.Name, namespace.Status.Phase)
	// Output: shop Active
}

// A tap counts the requests of whichever program gets its kubeconfig, and can make them fail.
func ExampleCluster_StartTap() {
	ctx := context.Background()
	cluster, err := envtest.Start(ctx, envtest.Options{Namespaces: []string{"shop"}, Controllers: envtest.None})
	if err != nil {
		panic(err)
	}
	defer func() { _ = cluster.Stop() }()
	tap, err := cluster.StartTap(1)
	if err != nil {
		panic(err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
	if err != nil {
		panic(err)
	}
	configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("shop")

	prices := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "prices"}}
	if _, err := configMaps.Create(ctx, prices, metav1.CreateOptions{}); err != nil {
		panic(err)
	}
	tap.SetFaults(envtest.TapFaults{Errors: 1})
	_, err = configMaps.Get(ctx, prices.Name, metav1.GetOptions{})
	fmt.Println("the read failed:", err != nil)

	for _, r := range tap.Take().Requests {
		fmt.Println(r.Count, r.Verb, r.Resource, r.Status, "injected:", r.Injected)
	}
	// Output:
	// the read failed: true
	// 1 create configmaps 201 injected: false
	// 1 get configmaps 500 injected: true
}
