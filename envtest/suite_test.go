package envtest_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
)

var (
	binaries envtest.Binaries
	// shared has the simulator, and logs the requests that came through a tap to auditLog.
	shared   *envtest.Cluster
	admin    client.Client
	auditLog string
	// managed has kube-controller-manager. It starts when a spec first asks for it.
	managed func() (*envtest.Cluster, error)
)

func TestEnvtest(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "envtest")
	// Ginkgo never stops listening for Ctrl-C.
	interrupts := goleak.IgnoreTopFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2")
	NewWithT(t).Eventually(func() error { return goleak.Find(interrupts) }, "1m").Should(Succeed())
}

const auditPolicy = `{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
 "rules": [{"level": "Metadata", "users": ["admin"]}]}`

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	binaries, err = envtest.FindBinaries(ctx, envtest.BinaryOptions{ControllerManager: true, Log: GinkgoWriter})
	Expect(err).NotTo(HaveOccurred())
	dir := GinkgoT().TempDir()
	auditLog = dir + "/audit.log"
	Expect(os.WriteFile(dir+"/policy.json", []byte(auditPolicy), 0o600)).To(Succeed())
	shared, admin = start(ctx, envtest.Options{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			crd("Widget", "widgets"), certManagerCRD("Certificate", "certificates", true), certManagerCRD("Issuer", "issuers", true),
		},
		Namespaces:     []string{"default", "asked-for"},
		APIServerFlags: map[string]string{"audit-policy-file": dir + "/policy.json", "audit-log-path": auditLog},
	})

	stopManaged := func() error { return nil }
	DeferCleanup(func() error { return stopManaged() })
	managed = sync.OnceValues(func() (*envtest.Cluster, error) {
		cluster, err := envtest.Start(context.Background(), envtest.Options{
			Binaries: binaries, Controllers: envtest.Real, CRDs: []*apiextensionsv1.CustomResourceDefinition{crd("Widget", "widgets")},
		})
		if err == nil {
			stopManaged = cluster.Stop
		}
		return cluster, err
	})
})

func managedCluster() (*envtest.Cluster, client.Client) {
	GinkgoHelper()
	cluster, err := managed()
	Expect(err).NotTo(HaveOccurred())
	return cluster, clientOf(cluster)
}

func clientOf(cluster *envtest.Cluster) client.Client {
	GinkgoHelper()
	c, err := client.New(cluster.Config(), client.Options{})
	Expect(err).NotTo(HaveOccurred())
	return c
}

func start(ctx context.Context, o envtest.Options) (*envtest.Cluster, client.Client) {
	GinkgoHelper()
	if o.Binaries == (envtest.Binaries{}) {
		o.Binaries = binaries
	}
	cluster, err := envtest.Start(ctx, o)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
	return cluster, clientOf(cluster)
}

func crd(kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + ".example.test"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.test", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
			}},
		},
	}
}

func custom(kind, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.test/v1", "kind": kind, "metadata": map[string]any{"name": name}}}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func deployment(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "v1"}}},
			},
		},
	}
}

// space is a fresh namespace, with short ways to act in it that fail the spec on an error.
type space struct {
	client.Client
	ctx  context.Context
	name string
	root client.Client
}

func newSpace(ctx context.Context, c client.Client) space {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-"}}
	Expect(c.Create(ctx, namespace)).To(Succeed())
	return space{client.NewNamespacedClient(c, namespace.Name), ctx, namespace.Name, c}
}

func (s space) create(obj client.Object, owners ...client.Object) client.Object {
	GinkgoHelper()
	for _, owner := range owners {
		obj.SetOwnerReferences(append(obj.GetOwnerReferences(), s.reference(owner)))
	}
	Expect(s.Create(s.ctx, obj)).To(Succeed())
	return obj
}

func (s space) reference(owner client.Object) metav1.OwnerReference {
	GinkgoHelper()
	kind, err := s.GroupVersionKindFor(owner)
	Expect(err).NotTo(HaveOccurred())
	return metav1.OwnerReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Name: owner.GetName(), UID: owner.GetUID(), BlockOwnerDeletion: ptr.To(true)}
}

func (s space) patch(obj client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(s.Patch(s.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))).To(Succeed())
}

func (s space) setImage(d client.Object, image string) {
	GinkgoHelper()
	s.patch(d, `{"spec": {"template": {"spec": {"containers": [{"name": "main", "image": %q}]}}}}`, image)
}

func (s space) remove(obj client.Object, policy metav1.DeletionPropagation) {
	GinkgoHelper()
	Expect(s.Delete(s.ctx, obj, client.PropagationPolicy(policy))).To(Succeed())
}

func (s space) refresh(obj client.Object) error {
	return s.Get(s.ctx, client.ObjectKeyFromObject(obj), obj)
}

func (s space) pods() []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(s.List(s.ctx, &pods)).To(Succeed())
	return pods.Items
}

func (s space) awaitRollout(d *appsv1.Deployment) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.refresh(d)).To(Succeed())
		g.Expect(d.Status.ObservedGeneration).To(Equal(d.Generation))
		g.Expect([]int32{d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas}).To(HaveEach(*d.Spec.Replicas))
	}).Should(Succeed())
}
