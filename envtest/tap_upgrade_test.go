package envtest_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

var _ = It("A tap leaves a request for a stream to the apiserver's authorization", func(ctx context.Context) {
	s := newSpace(ctx, admin)
	s.create(account("allowed"))
	s.create(account("denied"))
	s.create(with(&rbacv1.Role{}, "{metadata: {name: streams}, rules: [{apiGroups: [''], verbs: [get, create], resources: [pods/exec, pods/attach, pods/portforward]}]}"))
	s.create(with(&rbacv1.RoleBinding{}, "{metadata: {name: streams}, roleRef: {kind: Role, name: streams}, subjects: [{kind: ServiceAccount, name: allowed}]}"))
	pod := barePod("app", "")
	s.create(pod)
	await(s, pod, HaveField("Status.Phase", corev1.PodRunning))

	for _, name := range []string{"allowed", "denied"} {
		tap, err := shared.StartTap(1)
		Expect(err).NotTo(HaveOccurred())
		Expect(shared.ActAs(ctx, tap, s.name, name)).To(Succeed())
		heard := &listener{}
		tap.Listen(heard)
		config, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
		Expect(err).NotTo(HaveOccurred())
		config.NextProtos = []string{"http/1.1"} // as client-go's streams have
		pods := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient()
		for _, subresource := range []string{"exec", "attach", "portforward"} {
			for _, way := range []struct{ protocol, method, verb string }{{"SPDY/3.1", http.MethodPost, "create"}, {"websocket", http.MethodGet, "get"}} {
				err := pods.Verb(way.method).Namespace(s.name).Resource("pods").Name(pod.Name).SubResource(subresource).Param("stdout", "true").
					SetHeader("Connection", "Upgrade").SetHeader("Upgrade", way.protocol).Do(ctx).Error()
				Expect(heard.last()).To(And(HaveField("Verb", way.verb), HaveField("Subresource", subresource)))
				if name == "denied" {
					Expect(err).To(MatchError(apierrors.IsForbidden, "forbidden"))
					Expect(heard.last().Forbidden).To(Equal(way.verb))
				} else {
					Expect(err).To(MatchError(ContainSubstring("no preferred addresses found")))
					Expect(heard.last().Status).To(Equal(http.StatusInternalServerError))
				}
			}
		}
	}
})
