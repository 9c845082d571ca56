package envtest_test

import (
	"context"
	"fmt"
	"net/netip"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/fault"
)

var _ = Describe("The simulator", func() {
	var (
		s       space
		kube    *kubernetes.Clientset
		running = HaveField("Status.Phase", corev1.PodRunning)
	)
	inSpace := func(body func()) func(context.Context) {
		return func(ctx context.Context) {
			s, kube = newSpace(ctx, admin), kubernetes.NewForConfigOrDie(shared.Config())
			body()
		}
	}
	// rule is for the Pods that have the namespace's name as their label "ruled".
	rule := func(r fault.Pods) {
		r.Selector = labels.SelectorFromSet(labels.Set{"ruled": s.name})
		shared.SetPodRule(r)
	}
	ruled := func() string { return "metadata: {labels: {ruled: " + s.name + "}}" }
	isReady := func(status corev1.ConditionStatus) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", status))))
	}

	It("starts a StatefulSet's Pods upwards on different Nodes, and updates them downwards, in three writes each", inSpace(func() {
		watcher, err := kube.CoreV1().Pods(s.name).Watch(s.ctx, metav1.ListOptions{ResourceVersion: "0"})
		Expect(err).NotTo(HaveOccurred())
		defer watcher.Stop()
		set := s.started(statefulSet(2, ""))
		s.setImage(set, "v2")
		life := func(name string) []string {
			return []string{name + " Pending bound=false", name + " Pending bound=true", name + " Running bound=true"}
		}
		for i, name := range []string{"db-0", "db-1", "db-1", "db-0"} {
			var event watch.Event
			if i >= 2 {
				Eventually(watcher.ResultChan()).Should(Receive(HaveField("Object.DeletionTimestamp", Not(BeNil()))))
				Eventually(watcher.ResultChan()).Should(Receive(&event))
				Expect(event).To(And(HaveField("Type", watch.Deleted), HaveField("Object.Name", name)))
			}
			for _, expected := range life(name) {
				Eventually(watcher.ResultChan()).Should(Receive(&event))
				pod := event.Object.(*corev1.Pod)
				Expect(fmt.Sprintf("%s %s bound=%t", pod.Name, pod.Status.Phase, pod.Spec.NodeName != "")).To(Equal(expected))
			}
		}
		pods := s.pods()
		Expect(pods[0].Spec.NodeName).NotTo(Equal(pods[1].Spec.NodeName))
		node := await(s, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pods[0].Spec.NodeName}})
		Expect(node.Status.Addresses).To(ConsistOf(HaveField("Address", pods[0].Status.HostIP)))
		Expect(netip.MustParseAddr(pods[0].Status.HostIP).IsLoopback()).To(BeTrue())
	}))

	It("leaves a gated Pod alone, then puts it where it asks, and waits for its readiness gate", inSpace(func() {
		pod := barePod("gated", "schedulingGates: [{name: example.test/wait}], readinessGates: [{conditionType: example.test/open}], "+
			"nodeSelector: {kubernetes.io/hostname: simulated-c}, initContainers: [{name: init, image: a}, {name: side, image: a, restartPolicy: Always}]")
		version := s.create(pod).GetResourceVersion()
		await(s, s.create(barePod("picky", "nodeSelector: {pool: absent}")).(*corev1.Pod), running, HaveField("Spec.NodeName", Not(BeEmpty())))
		await(s, s.create(barePod("foreign", "schedulerName: other")).(*corev1.Pod), running, HaveField("Spec.NodeName", BeEmpty()))
		Eventually(shared.Busy).Should(BeFalse())
		Expect(await(s, pod).ResourceVersion).To(Equal(version))

		s.patch(pod, `{"spec": {"schedulingGates": null}}`)
		await(s, pod, running, HaveField("Spec.NodeName", "simulated-c"), isReady(corev1.ConditionFalse))
		Expect(pod.Status.InitContainerStatuses).To(HaveExactElements(HaveField("State.Terminated.Reason", "Completed"), HaveField("State.Running", Not(BeNil()))))
		open := []byte(`{"status": {"conditions": [{"type": "example.test/open", "status": "True"}]}}`)
		Expect(s.Status().Patch(s.ctx, pod, client.RawPatch(types.StrategicMergePatchType, open))).To(Succeed())
		await(s, pod, isReady(corev1.ConditionTrue))

		Expect(s.Patch(s.ctx, pod, client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec": {"containers": [{"name": "main", "image": "v2"}]}}`)))).To(Succeed())
		await(s, pod, HaveField("Status.ContainerStatuses", ConsistOf(And(HaveField("Image", "v2"), HaveField("RestartCount", int32(1)), HaveField("Ready", true)))))
		Expect(kube.CoreV1().Pods(s.name).GetLogs(pod.Name, &corev1.PodLogOptions{}).Do(s.ctx).Error()).To(MatchError(ContainSubstring("no preferred addresses")))
	}))

	It("keeps a failing Pod in back-off without being busy, until the rule is lifted", inSpace(func() {
		rule(fault.Pods{Fail: true})
		pod := s.create(with(barePod("crash", ""), ruled())).(*corev1.Pod)
		await(s, pod, running, isReady(corev1.ConditionFalse))
		Expect(pod.Status.ContainerStatuses).To(ConsistOf(And(HaveField("State.Waiting.Reason", "CrashLoopBackOff"), HaveField("LastTerminationState.Terminated.ExitCode", int32(1)))))
		Eventually(shared.Busy).Should(BeFalse())
		rule(fault.Pods{})
		await(s, pod, isReady(corev1.ConditionTrue))
	}))

	It("retries a Job up to its limit, and comes to rest with one that never gives up or has time to live", inSpace(func() {
		rule(fault.Pods{Fail: true, Delay: 1})
		limited := s.create(job("ttlSecondsAfterFinished: 3600, template: {" + ruled() + "}")).(*batchv1.Job)
		endless := with(job("podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [1]}}]}, template: {"+ruled()+"}"), "metadata: {name: endless}")
		s.create(endless)
		await(s, limited, HaveField("Status.Conditions", ContainElement(HaveField("Type", batchv1.JobFailed))), HaveField("Status.Failed", int32(7)))
		Eventually(func() int { return len(s.pods()) }).Should(BeNumerically(">", 7+10))
		Eventually(shared.Busy).Should(BeFalse())
		Expect(await(s, endless).Status).To(And(HaveField("Failed", int32(0)), HaveField("Conditions", BeEmpty())))
		s.remove(endless, metav1.DeletePropagationBackground)
	}))

	It("gives a LoadBalancer a loopback address, unless it is another controller's", inSpace(func() {
		theirs := with(&corev1.Service{}, "{metadata: {name: theirs}, spec: {type: LoadBalancer, loadBalancerClass: example.test/lb, ports: [{port: 80}]}}")
		ours := with(&corev1.Service{}, "{metadata: {name: ours, labels: {a: b}}, spec: {ports: [{port: 80}]}}")
		s.create(theirs)
		s.patch(s.create(ours), `{"spec": {"type": "LoadBalancer"}}`)
		await(s, ours, HaveField("Status.LoadBalancer.Ingress", ConsistOf(HaveField("IP", HavePrefix("127.129.")))), HaveField("Labels", HaveKey("a")))
		Expect(await(s, theirs).Status.LoadBalancer.Ingress).To(BeEmpty())
	}))

	It("finalizes a namespace once its last finalizer goes, so that it can be made again", inSpace(func() {
		held := s.create(with(configMap("held"), "metadata: {finalizers: [example.test/hold]}"))
		s.deleteNamespace()
		namespace := await(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}},
			HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("example.test/hold")))))
		Eventually(shared.Busy).Should(BeFalse())
		s.patch(held, `{"metadata": {"finalizers": null}}`)
		s.awaitGone(namespace)
		s.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}})
		Eventually(s.fullState).Should(BeEmpty())
	}))
})
