package envtest_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
)

// callWebhook registers a webhook for the ConfigMaps of a namespace, and returns the error with which one is refused.
func callWebhook(s space, config registrationv1.WebhookClientConfig) (err error) {
	GinkgoHelper()
	hooks := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Webhooks: []registrationv1.ValidatingWebhook{{
		Name: s.name + ".example.test", ClientConfig: config, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.name}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
	}}}
	Expect(s.root.Create(s.ctx, hooks)).To(Succeed())
	Eventually(func() error { err = s.Create(s.ctx, configMap("probe"), client.DryRunAll); return err }).ShouldNot(Succeed())
	Expect(s.root.Delete(s.ctx, hooks)).To(Succeed())
	return err
}

const egressRefusal = "this apiserver reaches only localhost"

var _ = Describe("The apiserver's own calls", func() {
	var (
		s      space
		dials  atomic.Int32
		bundle []byte
	)
	BeforeEach(func() {
		s = newSpace(context.Background(), admin)
		dials.Store(0)
	})
	// serve starts a webhook that denies everything, and returns its port.
	serve := func(host string) int32 {
		listener, err := net.Listen("tcp", host+":0")
		if err != nil {
			Skip("this system has only one loopback address: " + err.Error())
		}
		server := &httptest.Server{Listener: listener, Config: &http.Server{
			ConnState: func(net.Conn, http.ConnState) { dials.Add(1) },
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer GinkgoRecover()
				var review admissionv1.AdmissionReview
				Expect(json.NewDecoder(r.Body).Decode(&review)).To(Succeed())
				review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "the webhook answered"}}
				Expect(json.NewEncoder(w).Encode(review)).To(Succeed())
			}),
		}}
		server.StartTLS()
		DeferCleanup(server.Close)
		bundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		return int32(listener.Addr().(*net.TCPAddr).Port)
	}
	byURL := func(host string) error {
		return callWebhook(s, registrationv1.WebhookClientConfig{URL: new(fmt.Sprintf("https://%s:%d", host, serve(host))), CABundle: bundle})
	}
	byService := func(host string, spec corev1.ServiceSpec) error {
		port := serve(host)
		spec.Ports = []corev1.ServicePort{{Port: port}}
		s.create(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "hook"}, Spec: spec})
		return callWebhook(s, registrationv1.WebhookClientConfig{Service: &registrationv1.ServiceReference{Namespace: s.name, Name: "hook", Port: &port}, CABundle: bundle})
	}

	It("reach a webhook on localhost by its URL", func() {
		Expect(byURL("127.0.0.1")).To(MatchError(ContainSubstring("the webhook answered")))
	})
	It("reach a webhook on localhost by an alias", func() {
		err := byService("127.0.0.1", corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"})
		Expect(err).To(MatchError(ContainSubstring("not hook."+s.name+".svc")), "the name that the server's certificate lacks")
	})
	It("do not reach another address by a URL", func() {
		Expect(byURL("127.64.0.9")).To(MatchError(ContainSubstring(egressRefusal)))
		Expect(dials.Load()).To(BeZero())
	})
	It("do not reach a Service's address", func() {
		Expect(byService("127.128.0.9", corev1.ServiceSpec{ClusterIP: "127.128.0.9"})).To(MatchError(ContainSubstring(egressRefusal)))
		Expect(dials.Load()).To(BeZero())
	})
})

var _ = It("A Pod network has ordinary addresses, which endpoints may hold", func(ctx context.Context) {
	Expect(envtest.Options{PodNetwork: true}.SamePlane(envtest.Options{})).To(BeFalse())
	_, c := start(ctx, envtest.Options{PodNetwork: true})
	s := newSpace(ctx, c)
	web := deployment("web", 1)
	s.create(web)
	s.awaitRollout(web)
	status := s.pods()[0].Status
	Expect(status.PodIP).To(Equal("10.244.0.1"))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.pods()[0].Spec.NodeName}}
	Expect(s.refresh(node)).To(Succeed())
	Expect(node.Status.Addresses).To(ConsistOf(HaveField("Address", And(HavePrefix("10.98.0."), Equal(status.HostIP)))))

	meta := metav1.ObjectMeta{Name: "web"}
	service := &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 80}}}}
	s.create(service)
	await(s, service, HaveField("Spec.ClusterIP", HavePrefix("10.96.")), HaveField("Status.LoadBalancer.Ingress", ConsistOf(HaveField("IP", "10.97.0.1"))))
	s.create(&discoveryv1.EndpointSlice{ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4, Endpoints: []discoveryv1.Endpoint{{Addresses: []string{status.PodIP}}}})
	s.create(with(&corev1.Endpoints{ObjectMeta: meta}, "subsets: [{addresses: [{ip: "+status.PodIP+"}]}]")) //nolint:staticcheck // Operators still write them.
})

var _ = It("A tap gives a Pod what it expects, also on a listener that it is handed", func(ctx context.Context) {
	s := newSpace(ctx, admin)
	s.create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "operator"}})
	tap, err := shared.StartTap(1)
	Expect(err).NotTo(HaveOccurred())
	Expect(shared.ActAs(ctx, tap, s.name, "operator")).To(Succeed())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	tap.Serve(listener)
	config, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
	Expect(err).NotTo(HaveOccurred())
	config.Host = "https://" + listener.Addr().String()

	service := &corev1.Service{}
	Expect(admin.Get(ctx, client.ObjectKey{Namespace: "default", Name: "kubernetes"}, service)).To(Succeed())
	names := []string{"127.0.0.1", service.Spec.ClusterIP, "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
	for _, config.ServerName = range names {
		Expect(kubernetes.NewForConfigOrDie(config).ServerVersion()).Error().NotTo(HaveOccurred())
	}
	Expect(tap.Take().Requests).To(ConsistOf(HaveField("Count", int64(len(names)))))

	parts := strings.Split(config.BearerToken, ".")
	Expect(parts).To(HaveLen(3))
	Expect(base64.RawURLEncoding.DecodeString(parts[1])).To(And(
		ContainSubstring(`"sub":"system:serviceaccount:%s:operator"`, s.name), ContainSubstring(`"kubernetes.io":{"namespace":%q`, s.name)))
	config.Host, config.CAData, config.ServerName = shared.Config().Host, shared.Config().CAData, ""
	Expect(kubernetes.NewForConfigOrDie(config).ServerVersion()).Error().To(MatchError(apierrors.IsUnauthorized, "unauthorized"))
})
