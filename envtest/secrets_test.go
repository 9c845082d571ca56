package envtest_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
)

func secret(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func sharedCluster() (*envtest.Cluster, client.Client) { return shared, admin }

var _ = DescribeTable("A token Secret is filled, and lasts as long as its ServiceAccount", func(ctx context.Context, pick func() (*envtest.Cluster, client.Client)) {
	cluster, c := pick()
	s := newSpace(ctx, c)
	const fields = "{type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: %s}}}"
	robot, token := s.create(account("robot")), with(secret("token"), fmt.Sprintf(fields, "robot"))
	s.create(token)
	await(s, token, HaveField("Data", HaveLen(3)))
	Expect(token.Data).To(And(HaveKeyWithValue("namespace", []byte(s.name)), HaveKeyWithValue("ca.crt", cluster.Config().CAData)))
	Expect(token.Annotations).To(HaveKeyWithValue(corev1.ServiceAccountUIDKey, string(robot.GetUID())))
	Eventually(func() (string, error) {
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(token.Data["token"])}}
		err := c.Create(ctx, review)
		return review.Status.User.Username, err
	}).Should(Equal("system:serviceaccount:" + s.name + ":robot"))

	s.awaitGone(s.create(with(secret("stray"), fmt.Sprintf(fields, "absent"))))
	s.remove(robot, metav1.DeletePropagationBackground)
	s.awaitGone(token)
},
	Entry("by the simulator", sharedCluster),
	Entry("by kube-controller-manager", managedCluster),
)

// certManagerCRD is a stand-in without a schema.
func certManagerCRD(kind, plural string, status bool) *apiextensionsv1.CustomResourceDefinition {
	standIn := crd(kind, plural)
	standIn.Name, standIn.Spec.Group = plural+".cert-manager.io", "cert-manager.io"
	if !status {
		standIn.Spec.Versions[0].Subresources = nil
	}
	return standIn
}

func certManagerObject(kind, name, spec string) *unstructured.Unstructured {
	GinkgoHelper()
	return with(&unstructured.Unstructured{}, fmt.Sprintf("{apiVersion: cert-manager.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec))
}

// awaitReady waits until a Certificate is ready at its present generation.
func (s space) awaitReady(certificate client.Object) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.refresh(certificate)).To(Succeed())
		g.Expect(certificate).To(HaveField("Object", HaveKeyWithValue("status", HaveKeyWithValue("conditions", ConsistOf(And(
			HaveKeyWithValue("type", "Ready"), HaveKeyWithValue("status", "True"), HaveKeyWithValue("observedGeneration", certificate.GetGeneration())))))))
	}).Should(Succeed())
}

// issued creates a Certificate, and returns its Secret.
func (s space) issued(name, spec string) *corev1.Secret {
	GinkgoHelper()
	s.awaitReady(s.create(certManagerObject("Certificate", name, "secretName: "+name+", "+spec)))
	result := secret(name)
	Expect(s.refresh(result)).To(Succeed())
	return result
}

// verified returns the certificate of a Secret, if it fits its key and a client or a server may use it under a root.
func verified(secret *corev1.Secret, root []byte) (*x509.Certificate, error) {
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	if err != nil {
		return nil, err
	}
	o := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	o.Roots.AppendCertsFromPEM(root)
	o.Intermediates.AppendCertsFromPEM(secret.Data["tls.crt"])
	if _, err = pair.Leaf.Verify(o); err == nil {
		o.KeyUsages = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
		_, err = pair.Leaf.Verify(o)
	}
	return pair.Leaf, err
}

var _ = Describe("A Certificate of cert-manager", func() {
	var s space
	BeforeEach(func() { s = newSpace(context.Background(), admin) })

	It("gets a Secret with its names, again after that is deleted", func() {
		web := s.issued("web", "issuerRef: {name: a}, commonName: shop, dnsNames: [web.shop.svc], ipAddresses: [127.0.0.1], secretTemplate: {labels: {app: web}}")
		Expect(web.Type).To(Equal(corev1.SecretTypeTLS))
		Expect(web.Labels).To(HaveKeyWithValue("app", "web"))
		Expect(verified(web, s.issued("peer", "issuerRef: {name: a}").Data["ca.crt"])).To(And(HaveField("IsCA", false),
			HaveField("Subject.CommonName", "shop"), HaveField("DNSNames", ConsistOf("web.shop.svc")), HaveField("IPAddresses", Equal([]net.IP{{127, 0, 0, 1}}))))
		s.remove(web, metav1.DeletePropagationBackground)
		await(s, web, HaveField("UID", Not(Equal(web.UID))), HaveField("Data", HaveLen(3)))
	})

	It("is signed by the CA that its Issuer names, once that exists", func() {
		s.create(certManagerObject("Issuer", "own", "ca: {secretName: authority}"))
		s.create(certManagerObject("Certificate", "leaf", "secretName: leaf, issuerRef: {name: own}, dnsNames: [leaf]"))
		authority := s.issued("authority", "issuerRef: {name: self-signed}, commonName: authority, isCA: true")
		leaf := await(s, secret("leaf"), HaveField("Data", HaveLen(3)))
		for _, root := range [][]byte{authority.Data["tls.crt"], authority.Data["ca.crt"], leaf.Data["ca.crt"]} {
			Expect(verified(leaf, root)).To(HaveField("Issuer.CommonName", "authority"))
		}
	})

	It("fills an empty Secret, and leaves one with a certificate alone", func() {
		s.create(with(secret("empty"), "stringData: {other: kept}"))
		Expect(s.issued("empty", "dnsNames: [a]").Data).To(And(HaveLen(4), HaveKeyWithValue("other", []byte("kept"))))
		given := s.create(with(secret("given"), "stringData: {tls.crt: mine}"))
		Expect(s.issued("given", "dnsNames: [a]").ResourceVersion).To(Equal(given.GetResourceVersion()))
	})

	It("turns ready once, under a CRD with no status subresource that comes later, and with real controllers", func(ctx context.Context) {
		cluster, c := managedCluster()
		s = newSpace(ctx, c)
		Expect(c.Create(ctx, certManagerCRD("Certificate", "certificates", false))).To(Succeed())
		certificate := certManagerObject("Certificate", "web", "secretName: web, issuerRef: {name: a}, dnsNames: [web]")
		Eventually(s.Create).WithArguments(ctx, certificate).Should(Succeed())
		s.awaitReady(certificate)
		Eventually(cluster.Busy).Should(BeFalse())
		Expect(s.refresh(certificate)).To(Succeed())
		Expect(certificate.GetGeneration()).To(Equal(int64(2)))
		web := await(s, secret("web"), HaveField("Data", HaveLen(3)))
		Expect(verified(web, web.Data["ca.crt"])).To(HaveField("DNSNames", ConsistOf("web")))
	})
})
