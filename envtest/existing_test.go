package envtest_test

import (
	"context"
	"encoding/json"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
)

// asExisting reaches a cluster as a user would, through a file.
func asExisting(host *envtest.Cluster) *envtest.Existing {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	admin := host.Config()
	Expect(clientcmd.WriteToFile(api.Config{
		Clusters:  map[string]*api.Cluster{"host": {Server: admin.Host, CertificateAuthorityData: admin.CAData}},
		AuthInfos: map[string]*api.AuthInfo{"host": {ClientCertificateData: admin.CertData, ClientKeyData: admin.KeyData}},
		Contexts:  map[string]*api.Context{"host": {Cluster: "host", AuthInfo: "host"}},
	}, file)).To(Succeed())
	existing, err := envtest.LoadExisting(file, "host")
	Expect(err).NotTo(HaveOccurred())
	return existing
}

var _ = Describe("An existing cluster", Ordered, func() {
	var (
		host     *envtest.Cluster
		owner    client.Client
		existing *envtest.Existing
	)
	BeforeAll(func() {
		host, owner = managedCluster()
		existing = asExisting(host)
	})

	It("fences a tap, counts unchanged patches, and frees what a finalizer holds", func(ctx context.Context) {
		tenant, _ := start(ctx, envtest.Options{Existing: existing})
		prefix, names := tenant.Namespaces()
		Expect(names).To(Equal([]string{prefix + "default"}))
		tap, err := tenant.StartTap(1)
		Expect(err).NotTo(HaveOccurred())
		cfg, err := clientcmd.RESTConfigFromKubeConfig(tap.Kubeconfig())
		Expect(err).NotTo(HaveOccurred())
		cfg.QPS = -1
		kube := kubernetes.NewForConfigOrDie(cfg)
		cfg.Impersonate.UserName = "someone"
		disguised := kubernetes.NewForConfigOrDie(cfg)

		held := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.test/hold"}}}
		ours := kube.CoreV1().ConfigMaps(names[0])
		Expect(ours.Create(ctx, held, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		for range 3 {
			Expect(ours.Patch(ctx, "held", types.MergePatchType, []byte(`{"data":{"a":"b"}}`), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
		}
		Expect(tap.Take().Requests).To(ContainElement(And(HaveField("Verb", "patch"), HaveField("Count", int64(3)), HaveField("Unchanged", int64(2)))))
		Expect(kube.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{})).Error().NotTo(HaveOccurred())
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: "none"}}
		Expect(kube.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())

		core := kube.CoreV1().RESTClient()
		refused := map[string]error{
			"elsewhere":       core.Post().Namespace("default").Resource("configmaps").Body(held).Do(ctx).Error(),
			"a similar name":  core.Post().Namespace(prefix + "other").Resource("configmaps").Body(held).Do(ctx).Error(),
			"a collection":    core.Delete().Namespace("default").Resource("configmaps").Do(ctx).Error(),
			"its namespace":   core.Delete().Resource("namespaces").Name(names[0]).Do(ctx).Error(),
			"cluster-scoped":  kube.RbacV1().RESTClient().Post().Resource("clusterroles").Body(&rbacv1.ClusterRole{ObjectMeta: held.ObjectMeta}).Do(ctx).Error(),
			"exec":            core.Get().Namespace(names[0]).Resource("pods").Name("absent").SubResource("exec").Do(ctx).Error(),
			"proxy":           core.Get().Namespace(names[0]).Resource("services").Name("absent").SubResource("proxy").Do(ctx).Error(),
			"as someone else": disguised.CoreV1().RESTClient().Get().Resource("configmaps").Do(ctx).Error(),
		}
		for what, err := range refused {
			Expect(apierrors.IsForbidden(err)).To(BeTrue(), "%s: %v", what, err)
		}
		Expect(tenant.Notes()).To(ConsistOf(ContainSubstring(`8, starting with "POST /api/v1/namespaces/default/configmaps"`)))

		Expect(tenant.Stop()).To(Succeed())
		Expect(owner.Get(ctx, client.ObjectKey{Name: names[0]}, &corev1.Namespace{})).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	It("removes only the CRDs that it installed and nobody needs, and spares a live run", func(ctx context.Context) {
		crds := crdclient.NewForConfigOrDie(host.Config()).CustomResourceDefinitions()
		widgets, gadgets, gizmos := crd("Widget", "widgets"), crd("Gadget", "gadgets"), crd("Gizmo", "gizmos")
		before, err := crds.Get(ctx, widgets.Name, metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
		widgets.Spec.Names.ShortNames = []string{"wd"}
		first, _ := start(ctx, envtest.Options{Existing: existing, CRDs: []*apiextensionsv1.CustomResourceDefinition{widgets, gadgets, gizmos}})
		Expect(existing.Sweep(ctx, GinkgoWriter)).To(Succeed())
		_, names := first.Namespaces()
		var live corev1.Namespace
		Expect(owner.Get(ctx, client.ObjectKey{Name: names[0]}, &live)).To(Succeed())
		Expect(live.DeletionTimestamp).To(BeNil())

		second, _ := start(ctx, envtest.Options{Existing: existing, CRDs: []*apiextensionsv1.CustomResourceDefinition{gadgets}})
		theirs := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": gizmos.Spec.Group + "/" + gizmos.Spec.Versions[0].Name, "kind": "Gizmo",
			"metadata": map[string]any{"name": "theirs", "namespace": "default"},
		}}
		Eventually(func() error { return owner.Create(ctx, theirs) }).Should(Succeed())
		Expect(first.Stop()).To(Succeed())
		Expect(first.Notes()).To(ConsistOf(ContainSubstring(widgets.Name+" differs"), ContainSubstring(gizmos.Name+", which reconbench installed, stays")))
		Expect(crds.Get(ctx, gadgets.Name, metav1.GetOptions{})).To(HaveField("DeletionTimestamp", BeNil()))

		Expect(second.Stop()).To(Succeed())
		Expect(second.Notes()).To(BeEmpty())
		_, err = crds.Get(ctx, gadgets.Name, metav1.GetOptions{})
		Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(crds.Get(ctx, widgets.Name, metav1.GetOptions{})).To(HaveField("ResourceVersion", before.ResourceVersion))
		Expect(owner.Get(ctx, client.ObjectKeyFromObject(theirs), theirs)).To(Succeed())
	})

	It("keeps a CRD that someone else has installed too, with the same spec", func(ctx context.Context) {
		crds, gears := crdclient.NewForConfigOrDie(host.Config()).CustomResourceDefinitions(), crd("Gear", "gears")
		tenant, _ := start(ctx, envtest.Options{Existing: existing, CRDs: []*apiextensionsv1.CustomResourceDefinition{gears}})
		applied, err := json.Marshal(map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": map[string]any{"name": gears.Name}, "spec": gears.Spec,
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(crds.Patch(ctx, gears.Name, types.ApplyPatchType, applied, metav1.PatchOptions{FieldManager: "installer"})).To(HaveField("Generation", int64(1)))
		Expect(tenant.Stop()).To(Succeed())
		Expect(crds.Get(ctx, gears.Name, metav1.GetOptions{})).To(HaveField("DeletionTimestamp", BeNil()))
	})
})

var _ = Describe("A cluster without controllers", Ordered, func() {
	var (
		bare, tenant *envtest.Cluster
		c            client.Client
	)
	BeforeAll(func(ctx context.Context) {
		served := crd("Widget", "widgets")
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(served), served)).To(Succeed())
		bare, c = start(ctx, envtest.Options{Controllers: envtest.None, CRDs: []*apiextensionsv1.CustomResourceDefinition{served}})
		var err error
		tenant, err = envtest.Start(ctx, envtest.Options{Existing: asExisting(bare), Controllers: envtest.Simulated})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { _, _ = bare.Stop(), tenant.Stop() }) // it has no namespace controller to wait for
	})

	It("takes a CRD as another cluster served it", func(ctx context.Context) {
		newSpace(ctx, c).create(custom("Widget", "one"))
	})

	It("is simulated only in the trial's namespaces, as an existing cluster", func(ctx context.Context) {
		_, names := tenant.Namespaces()
		labels := map[string]string{"app": "a"}
		in := func(namespace string) *appsv1.Deployment {
			d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: namespace}, Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: "a"}}}},
			}}
			Expect(c.Create(ctx, d)).To(Succeed())
			return d
		}
		theirs, ours := in("default"), in(names[0])
		version := theirs.ResourceVersion
		Eventually(func() (int32, error) {
			err := c.Get(ctx, client.ObjectKeyFromObject(ours), ours)
			return ours.Status.ReadyReplicas, err
		}).Should(BeEquivalentTo(1))
		Expect(c.Get(ctx, client.ObjectKeyFromObject(theirs), theirs)).To(Succeed())
		Expect(theirs.ResourceVersion).To(Equal(version))

		s := space{client.NewNamespacedClient(c, names[0]), ctx, names[0], c}
		s.started(statefulSet(1, claimTemplate))
		Expect(s.pods()).To(HaveEach(HaveField("Spec.NodeName", BeEmpty())))
		for _, list := range []client.ObjectList{&corev1.NodeList{}, &corev1.PersistentVolumeList{}, &storagev1.StorageClassList{}, &corev1.ServiceAccountList{}} {
			Expect(c.List(ctx, list)).To(Succeed())
			Expect(list).To(HaveField("Items", BeEmpty()))
		}
	})

	It("cannot be cleaned up once it is gone, which Stop and a series tell", func(ctx context.Context) {
		var series envtest.Series
		DeferCleanup(series.Close)
		o := envtest.Options{Existing: asExisting(bare)}
		Expect(series.Next(ctx, o)).Error().NotTo(HaveOccurred())
		Expect(bare.Stop()).To(Succeed())
		Expect(tenant.Stop()).To(MatchError(ContainSubstring("the next run will try again")))
		Expect(series.Next(ctx, o)).Error().To(MatchError(ContainSubstring("cleaning up the existing cluster")))
	})
})
