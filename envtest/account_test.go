package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

var _ = It("A ServiceAccount's tap allows discovery and its roles, and tells which verb they lack", func(ctx context.Context) {
	const namespace = "tap-account"
	meta := metav1.ObjectMeta{Namespace: namespace, Name: "operator"}
	Expect(admin.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})).To(Succeed())
	Expect(admin.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta})).To(Succeed())
	Expect(admin.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"}, // which is aggregated
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: meta.Name}},
	})).To(Succeed())
	tap, err := shared.StartTap(1)
	Expect(err).NotTo(HaveOccurred())
	Expect(shared.ActAs(ctx, tap, namespace, meta.Name)).To(Succeed())
	heard := &listener{}
	tap.Listen(heard)
	config, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	config.ContentType = "application/vnd.kubernetes.protobuf"
	c := kubernetes.NewForConfigOrDie(config)

	Expect(c.Discovery().ServerGroups()).Error().NotTo(HaveOccurred())
	Expect(c.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})).Error().NotTo(HaveOccurred())
	_, err = c.CoreV1().Pods("default").List(ctx, metav1.ListOptions{})
	Expect(err).To(HaveOccurred())
	Expect(heard.last().Forbidden).To(Equal("list"))

	wider := &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}}
	_, err = c.RbacV1().Roles(namespace).Create(ctx, wider, metav1.CreateOptions{})
	Expect(err).To(HaveOccurred())
	Expect(heard.last().Forbidden).To(Equal("escalate"))
})
