package envtest_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func account(name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func (s space) enforce(level string) {
	GinkgoHelper()
	s.patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": %q}}}`, level)
}

func failsToCreate(why string) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(
		HaveField("Type", appsv1.DeploymentReplicaFailure), HaveField("Reason", "FailedCreate"), HaveField("Message", ContainSubstring(why)))))
}

var _ = Describe("Admission", func() {
	It("knows the system's PriorityClasses, and mounts the default ServiceAccount of a namespace that is new", func(ctx context.Context) {
		Expect(newSpace(ctx, admin).create(barePod("critical", "priorityClassName: system-node-critical"))).To(HaveField("Spec", And(
			HaveField("Priority", HaveValue(BeEquivalentTo(2000001000))), HaveField("ServiceAccountName", "default"),
			HaveField("Volumes", ConsistOf(HaveField("Name", HavePrefix("kube-api-access-")))))))
	})

	DescribeTable("refuses Pods, which leaves the simulator at rest until it can try again", func(ctx context.Context, spec, why string, allow func(space)) {
		s := newSpace(ctx, admin)
		s.enforce("baseline")
		template := "template: {spec: {" + spec + "}}"
		Eventually(func() error { return s.Create(ctx, barePod("bare", spec), client.DryRunAll) }).Should(MatchError(ContainSubstring(why)))
		web := with(deployment("web", 1), "spec: {"+template+"}")
		s.create(web)
		s.create(statefulSet(1, template))
		s.create(daemonSet(template))
		s.create(job(template))
		await(s, web, failsToCreate(why))
		Eventually(shared.Busy).Should(BeFalse())
		Expect(s.pods()).To(BeEmpty())

		allow(s)
		Eventually(shared.Busy, "1s").WithPolling(0).Should(BeTrue())
		Eventually(shared.Busy).Should(BeFalse())
		Expect(s.pods()).To(And(HaveLen(6), HaveEach(HaveField("Status.Phase", BeElementOf(corev1.PodRunning, corev1.PodSucceeded)))))
		await(s, web, Not(failsToCreate("")))
	},
		Entry("without their ServiceAccount", "serviceAccountName: late", `serviceaccount "late" not found`, func(s space) { s.create(account("late")) }),
		Entry("without their PriorityClass", "priorityClassName: late", "no PriorityClass with name late", func(s space) {
			s.create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "late"}})
		}),
		Entry("that break their namespace's security level", "hostPID: true", `violates PodSecurity "baseline:latest"`, func(s space) { s.enforce("privileged") }),
	)

	It("is reported in the same way by kube-controller-manager", func(ctx context.Context) {
		_, c := managedCluster()
		s, web := newSpace(ctx, c), with(deployment("web", 1), "spec: {template: {spec: {serviceAccountName: late}}}")
		s.create(web)
		await(s, web, failsToCreate(`serviceaccount "late" not found`))
		s.create(account("late"))
		await(s, web, Not(failsToCreate("")), HaveField("Status.ReadyReplicas", int32(1)))
	})
})
