package envtest_test

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/fault"
)

var _ = Describe("A started cluster", func() {
	It("has its namespaces, and knows its versions", func(ctx context.Context) {
		Expect(admin.Get(ctx, client.ObjectKey{Name: "asked-for"}, &corev1.Namespace{})).To(Succeed())
		Expect(shared.Versions().APIServer).To(HavePrefix("v1."))
		Expect(shared.Versions().Etcd).To(MatchRegexp(`^3\.[6-9]\.`))
	})

	It("has CRDs that look too old for the apiserver to hold creates back", func(ctx context.Context) {
		widgets := crd("Widget", "widgets")
		Expect(admin.Get(ctx, client.ObjectKeyFromObject(widgets), widgets)).To(Succeed())
		established := apihelpers.FindCRDCondition(widgets, apiextensionsv1.Established).LastTransitionTime
		Expect(widgets.CreationTimestamp.Sub(established.Time)).To(BeNumerically(">", 5*time.Second))
	})

	It("gives Pods, and more Services than a /24 holds, distinct loopback addresses", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		s.rolledOut(3)
		addresses := map[string]bool{}
		for _, pod := range s.pods() {
			addresses[pod.Status.PodIP] = true
		}
		for i := range 260 {
			service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i)}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
			s.create(service)
			addresses[service.Spec.ClusterIP] = true
		}
		Expect(addresses).To(HaveLen(263))
		for address := range addresses {
			Expect(netip.MustParseAddr(address).IsLoopback()).To(BeTrue(), address)
		}
	})
})

var _ = Describe("The simulator", func() {
	// ruled creates a Deployment whose Pods follow a rule.
	ruled := func(s space, rule fault.Pods) (*appsv1.Deployment, labels.Selector) {
		rule.Selector = labels.SelectorFromSet(labels.Set{"app": s.name})
		shared.SetPodRule(rule)
		d := deployment(s.name, 2)
		s.create(d)
		return d, rule.Selector
	}

	It("holds Pods back without being busy, until a later rule frees them", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		d, selector := ruled(s, fault.Pods{Never: true})
		Eventually(s.pods).Should(HaveLen(2))
		Eventually(shared.Busy).Should(BeFalse())
		Expect(s.pods()).To(HaveEach(HaveField("Status.Phase", corev1.PodPending)))
		s.rolledOut(1) // other Pods are not held

		shared.SetPodRule(fault.Pods{Selector: selector})
		s.awaitRollout(d)
	})

	It("is busy with slow Pods, until they are deleted", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		d, _ := ruled(s, fault.Pods{Delay: time.Hour})
		Eventually(s.pods).Should(HaveLen(2))
		Consistently(shared.Busy, "400ms").Should(BeTrue())
		s.remove(d, metav1.DeletePropagationBackground)
		Eventually(shared.Busy).Should(BeFalse())
	})

	It("is busy without a gap from the first step of a rollout to the last", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		d := s.rolledOut(3)
		s.setImage(d, "v2")
		Eventually(s.pods).WithPolling(time.Millisecond).Should(ContainElement(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "v2")))))
		Eventually(shared.Busy).WithPolling(50 * time.Microsecond).Should(BeFalse())
		Expect(s.refresh(d)).To(Succeed())
		Expect([]int32{d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas}).To(HaveEach(int32(3)))
	})

	It("empties an old ReplicaSet before it removes it", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		d := s.rolledOut(1, revisionHistory(0))
		watcher, err := kubernetes.NewForConfigOrDie(shared.Config()).AppsV1().ReplicaSets(s.name).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		Expect(err).NotTo(HaveOccurred())
		defer watcher.Stop()
		s.setImage(d, "v2")
		emptied := HaveField("Object.Spec.Replicas", HaveValue(BeZero()))
		Eventually(watcher.ResultChan()).Should(Receive(And(HaveField("Type", watch.Modified), emptied)))
		Eventually(watcher.ResultChan()).Should(Receive(And(HaveField("Type", watch.Deleted), emptied)))
	})

	It("waits out minReadySeconds", func(ctx context.Context) {
		began := time.Now()
		newSpace(ctx, admin).rolledOut(1, func(spec *appsv1.DeploymentSpec) { spec.MinReadySeconds = 2 })
		Expect(time.Since(began)).To(BeNumerically(">=", time.Second)) // the API keeps whole seconds
	})

	It("keeps a Pod's observedGeneration up, which a workload's default rule waits for", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "bare"}, Spec: deployment("web", 1).Spec.Template.Spec}
		s.create(pod)
		status := func() (corev1.PodStatus, error) {
			err := s.refresh(pod)
			return pod.Status, err
		}
		Eventually(status).Should(HaveField("Phase", corev1.PodRunning))
		Expect(pod.Status.ObservedGeneration).To(Equal(int64(1)))
		address := pod.Status.PodIP
		s.patch(pod, `{"spec": {"activeDeadlineSeconds": 3600}}`)
		Eventually(status).Should(And(HaveField("ObservedGeneration", int64(2)), HaveField("PodIP", address)))
	})

	It("ends a Pod that was given a node without waiting out its grace", func(ctx context.Context) {
		s := newSpace(ctx, admin)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "placed"}, Spec: deployment("web", 1).Spec.Template.Spec}
		pod.Spec.NodeName = "node"
		s.remove(s.create(pod), metav1.DeletePropagationBackground)
		s.awaitGone(pod)
	})

	It("follows a CRD from its installation to its removal", func(ctx context.Context) {
		s, gadgets := newSpace(ctx, admin), crd("Gadget", "gadgets")
		Expect(admin.Create(ctx, gadgets)).To(Succeed())
		owner, gadget := s.create(configMap("owner")), custom("Gadget", "owned")
		gadget.SetOwnerReferences([]metav1.OwnerReference{s.reference(owner)})
		Eventually(s.Create).WithArguments(ctx, gadget).Should(Succeed())
		s.remove(owner, metav1.DeletePropagationBackground)
		s.awaitGone(gadget)

		child := s.create(configMap("child"), s.create(custom("Gadget", "owner")))
		Expect(admin.Delete(ctx, gadgets)).To(Succeed())
		s.awaitGone(child)
	})
})
