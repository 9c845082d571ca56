package envtest_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/envtest/internal/plane"
	"github.com/reconbench/reconbench/internal/address"
	"github.com/reconbench/reconbench/internal/fault"
)

var _ = Describe("a series of clusters", Ordered, func() {
	var (
		series  envtest.Series
		cluster *envtest.Cluster
		first   envtest.Origin
		c       client.Client
		options envtest.Options
	)
	next := func(ctx context.Context) envtest.Origin {
		GinkgoHelper()
		began := time.Now()
		var err error
		cluster, err = series.Next(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		GinkgoWriter.Printf("%+v after %s\n", cluster.Origin(), time.Since(began))
		c = clientOf(cluster)
		return cluster.Origin()
	}
	expectFresh := func(origin envtest.Origin, why string) {
		GinkgoHelper()
		Expect(origin.Reused).To(BeFalse())
		Expect(origin.WhyFresh).To(ContainSubstring(why))
		Expect(origin.State).To(Equal(first.State))
	}
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

	BeforeAll(func(ctx context.Context) {
		DeferCleanup(series.Close)
		options = envtest.Options{Binaries: binaries, CRDs: []*apiextensionsv1.CustomResourceDefinition{crd("Widget", "widgets")}}
		first = next(ctx)
		Expect(first.Reused).To(BeFalse())
		Expect(first.State).NotTo(BeEmpty())
	})

	It("undoes all that a messy user did, on the same control plane", func(ctx context.Context) {
		host := cluster.Config().Host
		service := func() *corev1.Service {
			return &corev1.Service{ObjectMeta: named("fixed"), Spec: corev1.ServiceSpec{
				Type: corev1.ServiceTypeNodePort, ClusterIP: "127.128.7.7", Ports: []corev1.ServicePort{{Port: 80, NodePort: 30007}},
			}}
		}
		s := newSpace(ctx, c)
		s.awaitRollout(s.create(deployment("web", 2)).(*appsv1.Deployment))
		s.started(statefulSet(1, claimTemplate))
		s.patch(&corev1.Node{ObjectMeta: named("simulated-a")}, `{"spec": {"unschedulable": true}}`)
		held := custom("Widget", "held")
		held.SetFinalizers([]string{"example.test/never"})
		s.remove(s.create(held), metav1.DeletePropagationBackground)
		mess := []client.Object{
			held, &s.pods()[0], s.create(service()), s.create(&coordinationv1.Lease{ObjectMeta: named("leader")}),
			s.create(&corev1.Event{ObjectMeta: named("happened"), InvolvedObject: corev1.ObjectReference{Namespace: s.name}}),
			s.create(&rbacv1.ClusterRole{ObjectMeta: named("own")}), &corev1.Namespace{ObjectMeta: named(s.name)},
		}
		home, view := &corev1.Namespace{ObjectMeta: named("default")}, &rbacv1.ClusterRole{ObjectMeta: named("view")}
		s.patch(home, `{"metadata": {"labels": {"spoiled": "yes"}}}`)
		s.remove(view, metav1.DeletePropagationBackground)
		cluster.SetPodRule(fault.Pods{Never: true})
		// The webhook's Service does not exist, so it refuses every write.
		mess = append(mess, s.create(&admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: named("refuse"),
			Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "refuse.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
				ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: s.name, Name: "absent"}},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.OperationAll},
					Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
				}},
			}},
		}))
		Eventually(func() error { return s.Create(ctx, configMap("probe"), client.DryRunAll) }).Should(MatchError(ContainSubstring("webhook")))

		origin := next(ctx)
		Expect(origin).To(And(HaveField("Reused", true), HaveField("State", first.State)))
		Expect(cluster.Config().Host).To(Equal(host))
		for _, object := range mess {
			Expect(c.Get(ctx, client.ObjectKeyFromObject(object), object)).To(MatchError(apierrors.IsNotFound, "IsNotFound"), object.GetName())
		}
		s, home = newSpace(ctx, c), &corev1.Namespace{ObjectMeta: named("default")}
		Expect(s.refresh(view)).To(Succeed())
		Expect(s.refresh(home)).To(Succeed())
		Expect(home.Labels).NotTo(HaveKey("spoiled"))
		Expect(c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})).To(Succeed())
		Expect(await(s, &corev1.Node{ObjectMeta: named("simulated-a")}).Spec.Unschedulable).To(BeFalse())
		s.create(service())
		s.awaitRollout(s.create(deployment("web", 2)).(*appsv1.Deployment))
	})

	It("starts afresh after a CRD was added", func(ctx context.Context) {
		_, err := crdclient.NewForConfigOrDie(cluster.Config()).CustomResourceDefinitions().Create(ctx, crd("Gadget", "gadgets"), metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		expectFresh(next(ctx), "gadgets.example.test")
	})

	It("starts afresh after an admission policy, which the apiserver would go on enforcing", func(ctx context.Context) {
		s := newSpace(ctx, c)
		s.create(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: named("refuse"), Spec: admissionv1.ValidatingAdmissionPolicySpec{
			Validations: []admissionv1.Validation{{Expression: "false"}},
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
				RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
				},
			}}},
		}})
		s.create(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: named("refuse"), Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: "refuse", ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		}})
		Eventually(func() error { return s.Create(ctx, configMap("probe"), client.DryRunAll) }).Should(MatchError(ContainSubstring("denied")))

		origin := next(ctx)
		newSpace(ctx, c).create(configMap("probe"))
		expectFresh(origin, "validatingadmissionpolicies/refuse")
	})

	It("starts afresh when too much is left", func(ctx context.Context) {
		s := newSpace(ctx, c)
		var creates errgroup.Group
		creates.SetLimit(16)
		for i := range 1000 {
			creates.Go(func() error { return s.Create(ctx, configMap(fmt.Sprint("left-", i))) })
		}
		Expect(creates.Wait()).To(Succeed())
		expectFresh(next(ctx), "over 1000 objects")
	})

	It("starts afresh for other options, even if they were edited in place", func(ctx context.Context) {
		before := c
		*options.CRDs[0] = *crd("Gadget", "gadgets")
		Expect(next(ctx)).To(And(HaveField("WhyFresh", ContainSubstring("other options")), HaveField("State", Not(Equal(first.State)))))
		Expect(before.List(ctx, &corev1.NamespaceList{})).NotTo(Succeed())
		Expect(next(ctx)).To(HaveField("Reused", true))
	})

	It("leaves nothing running when closed", func(ctx context.Context) {
		Expect(c.List(ctx, &corev1.NamespaceList{})).To(Succeed())
		Expect(series.Close()).To(Succeed())
		Expect(c.List(ctx, &corev1.NamespaceList{})).NotTo(Succeed())
	})
})

var _ = It("A series reuses a control plane until Fresh is set", func(ctx context.Context) {
	var series envtest.Series
	DeferCleanup(series.Close)
	o := envtest.Options{Binaries: binaries, Controllers: envtest.None}
	Expect(series.Next(ctx, o)).Error().NotTo(HaveOccurred())
	Expect(series.Next(ctx, o)).To(HaveField("Origin().Reused", true))
	series.Fresh = true
	Expect(series.Next(ctx, o)).To(HaveField("Origin().Reused", false))
})

var _ = It("A new control plane has the same state whether or not its apiserver wrote an Event", func(ctx context.Context) {
	p, err := plane.Start(ctx, plane.Options{APIServer: binaries.APIServer, Etcd: binaries.Etcd, Services: address.RangesFor(false).Services})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(p.Stop)
	without, err := p.Snapshot(ctx)
	Expect(err).NotTo(HaveOccurred())

	c, err := client.New(p.Config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "default", GenerateName: "kubernetes-"},
		InvolvedObject: corev1.ObjectReference{Kind: "Service", Namespace: "default", Name: "kubernetes"},
	}
	Expect(c.Create(ctx, event)).To(Succeed())
	Expect(p.Snapshot(ctx)).To(HaveField("Digest", without.Digest))
	Expect(c.Get(ctx, client.ObjectKeyFromObject(event), event)).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
})
