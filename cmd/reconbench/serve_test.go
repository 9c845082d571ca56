package main

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
)

var _ = Describe("serve", func() {
	It("refuses a cluster with another executor's workloads before it writes, unless it is to take over", func(ctx context.Context) {
		crds, err := fissionv1.CRDs()
		Expect(err).NotTo(HaveOccurred())
		cluster, err := envtest.Start(ctx, envtest.Options{CRDs: crds})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
		tap, err := cluster.StartTap(1)
		Expect(err).NotTo(HaveOccurred())
		dir := GinkgoT().TempDir()
		writeFile(filepath.Join(dir, "kubeconfig"), string(tap.Kubeconfig()))
		api, err := client.New(cluster.Config(), client.Options{})
		Expect(err).NotTo(HaveOccurred())

		By("serving a vacant one")
		serve := []string{"serve", "rfc0004", "--kubeconfig", "kubeconfig"}
		vacant := start(dir, serve...)
		Eventually(vacant.Err).Should(gbytes.Say("Starting workers"))
		Eventually(vacant.Kill()).Should(gexec.Exit())

		theirs := &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "default", Name: "shop", Labels: map[string]string{"executorType": "newdeploy"}, Annotations: map[string]string{"executorInstanceId": "other"},
			},
			Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		}
		Expect(api.Create(ctx, theirs)).To(Succeed())
		tap.Take()
		refused := start(dir, serve...)
		Eventually(refused).Should(gexec.Exit(exitUsage))
		Expect(refused.Err).To(gbytes.Say("workloads of another executor: services/shop in default.*--take-over"))
		Expect(tap.Take().Requests).To(HaveEach(HaveField("Verb", BeElementOf("get", "list", "watch"))))

		start(dir, append(serve, "--take-over")...)
		Eventually(func() error { return api.Get(ctx, client.ObjectKeyFromObject(theirs), theirs) }).Should(Satisfy(apierrors.IsNotFound))
	})
})
