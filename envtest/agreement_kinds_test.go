package envtest_test

import (
	"context"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/fault"
)

const (
	// slowPoll spares the processors while many scenarios wait at once.
	slowPoll = 100 * time.Millisecond

	claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	stuckPods     = "template: {metadata: {labels: {broken: 'yes'}}}"
	failingPods   = "template: {metadata: {labels: {fails: 'yes'}}}"
)

// scenario is something to do in a namespace, and the outline of the state that it ends in.
type scenario struct {
	name, outline string
	run           func(space)
}

var statefulScenarios = []scenario{
	{"a StatefulSet with claims, scaled down", "2 Claim Bound-1Gi, Pod v1-Running, Revision 1, StatefulSet 1/1, 2 Volume Bound", func(s space) {
		s.patch(s.started(statefulSet(2, claimTemplate)), `{"spec": {"replicas": 1}}`)
	}},
	{"a StatefulSet's update and rollback", "2 Pod v1-Running, Revision 2, Revision 3, StatefulSet 2/2", func(s space) {
		set := s.started(statefulSet(2, "updateStrategy: {type: RollingUpdate}"))
		s.setImage(set, "v2")
		s.setImage(s.awaitPods(set, 2, 2), "v1")
	}},
	{"a partition, with a Pod deleted below it", "Pod v1-Running, Pod v2-Running, Revision 1, Revision 2, StatefulSet 2/2", func(s space) {
		set := s.started(statefulSet(2, "ordinals: {start: 5}, updateStrategy: {rollingUpdate: {partition: 1}}"))
		s.setImage(set, "v2")
		s.awaitPods(set, 2, 1)
		s.remove(barePod("db-5", ""), metav1.DeletePropagationBackground)
	}},
	{"an OnDelete update", "Pod v1-Running, Pod v2-Running, Revision 1, Revision 2, StatefulSet 2/2", func(s space) {
		set := s.started(statefulSet(2, "podManagementPolicy: Parallel, updateStrategy: {type: OnDelete}"))
		s.setImage(set, "v2")
		s.awaitPods(set, 2, 0)
		s.remove(barePod("db-0", ""), metav1.DeletePropagationBackground)
	}},
	{"a StatefulSet with no history", "Pod v2-Running, Revision 2, StatefulSet 1/1", func(s space) {
		s.setImage(s.started(statefulSet(1, "revisionHistoryLimit: 0")), "v2")
	}},
	{"ordered Pods that never turn ready", "Pod v1-Pending, Revision 1, StatefulSet 0/1", func(s space) { s.create(statefulSet(3, stuckPods)) }},
	{"parallel Pods that never turn ready", "3 Pod v1-Pending, Revision 1, StatefulSet 0/3", func(s space) {
		s.create(statefulSet(3, "podManagementPolicy: Parallel, "+stuckPods))
	}},
	{"an update that gets stuck", "Pod v1-Pending, Pod v1-Running, Revision 1, Revision 2, StatefulSet 1/2", func(s space) {
		s.patch(s.started(statefulSet(2, "")), `{"spec": {"template": {"metadata": {"labels": {"broken": "yes"}}}}}`)
	}},
	{"claims that go with their Pods", "Claim Bound-1Gi, Pod v1-Running, Revision 1, StatefulSet 1/1, Volume Bound", func(s space) {
		s.patch(s.started(statefulSet(2, claimTemplate+", persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}")), `{"spec": {"replicas": 1}}`)
	}},
	{"claims that go with their StatefulSet", "", func(s space) {
		s.remove(s.started(statefulSet(1, claimTemplate+", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")), metav1.DeletePropagationBackground)
	}},
	{"an expansion, with the StatefulSet made anew", "Claim Bound-2Gi, Pod v1-Running, Revision 1, StatefulSet 1/1, Volume Bound", func(s space) {
		set, data := s.started(statefulSet(1, claimTemplate)), with(claim(""), "metadata: {name: data-db-0}")
		pod := s.pods()[0]
		s.patch(await(s, data, HaveField("Status.Phase", corev1.ClaimBound)), `{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`)
		s.remove(set, metav1.DeletePropagationOrphan)
		s.awaitGone(set)
		s.started(statefulSet(1, claimTemplate))
		Expect(s.pods()).To(ConsistOf(HaveField("UID", pod.UID)))
	}},
	{"a claim of no class", "Claim Pending-0", func(s space) { s.create(claim("storageClassName: ''")) }},
	{"a claim of a class that does not exist", "Claim Bound-1Gi, Volume Bound", func(s space) { s.create(claim("storageClassName: fast")) }},
	{"a volume made by hand, and released", "Volume Released", func(s space) {
		volume := with(&corev1.PersistentVolume{}, "{metadata: {name: "+s.name+", labels: {for: "+s.name+"}}, "+
			"spec: {storageClassName: manual, accessModes: [ReadWriteOnce], capacity: {storage: 3Gi}, csi: {driver: example.test, volumeHandle: a}}}")
		s.create(volume)
		await(s, volume, HaveField("Status.Phase", corev1.VolumeAvailable))
		data := claim("storageClassName: manual, selector: {matchLabels: {for: " + s.name + "}}")
		s.create(data)
		s.remove(await(s, data, HaveField("Status.Phase", corev1.ClaimBound)), metav1.DeletePropagationBackground)
	}},
}

func updatedDaemons(s space, spec string) {
	set := daemonSet(spec)
	s.create(set)
	s.setImage(await(s, set, HaveField("Status.NumberReady", int32(3))), "v2")
}

var daemonScenarios = []scenario{
	{"a DaemonSet's update", "DaemonSet 3/3, 3 Pod v2-Running, Revision 1, Revision 2", func(s space) { updatedDaemons(s, "") }},
	{"a DaemonSet's surge", "DaemonSet 3/3, 3 Pod v2-Running, Revision 2", func(s space) {
		updatedDaemons(s, "revisionHistoryLimit: 0, updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")
	}},
	{"a DaemonSet that waits for deletes", "DaemonSet 3/3, 3 Pod v1-Running, Revision 1, Revision 2", func(s space) {
		updatedDaemons(s, "updateStrategy: {type: OnDelete}")
	}},
	{"a DaemonSet narrowed to one Node", "DaemonSet 1/1, Pod v1-Running, Revision 1, Revision 2", func(s space) {
		set := await(s, s.create(daemonSet("")).(*appsv1.DaemonSet), HaveField("Status.NumberReady", int32(3)))
		s.patch(set, `{"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "simulated-b"}}}}}`)
	}},
}

func runs(spec string) func(space) { return func(s space) { s.create(job(spec)) } }

var jobScenarios = []scenario{
	{"a Job", "Job CompletionsReached, 3 Pod v1-Succeeded", runs("completions: 3, parallelism: 2")},
	{"a work queue", "Job CompletionsReached, 2 Pod v1-Succeeded", runs("parallelism: 2")},
	{"an Indexed Job", "Job CompletionsReached, 3 Pod v1-Succeeded", runs("completionMode: Indexed, completions: 3, parallelism: 2")},
	{"a successPolicy", "Job SuccessPolicy, Pod v1-Succeeded", runs("completionMode: Indexed, completions: 3, successPolicy: {rules: [{succeededIndexes: '0'}]}")},
	{"a Job that does not end", "Job Started, 2 Pod v1-Pending", runs("completions: 5, parallelism: 2, " + stuckPods)},
	{"a backoffLimit", "Job BackoffLimitExceeded, Pod v1-Failed", runs("backoffLimit: 0, " + failingPods)},
	{"restarts on failure", "Job BackoffLimitExceeded", runs("backoffLimit: 2, template: {metadata: {labels: {fails: 'yes'}}, spec: {restartPolicy: OnFailure}}")},
	{"a podFailurePolicy", "Job PodFailurePolicy, Pod v1-Failed",
		runs("podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: NotIn, values: [42]}}, {action: FailJob, onExitCodes: {operator: In, values: [42]}}]}, " + failingPods)},
	{"failed indexes", "Job FailedIndexes, 2 Pod v1-Failed", runs("completionMode: Indexed, completions: 2, parallelism: 2, backoffLimitPerIndex: 0, " + failingPods)},
	{"a deadline", "Job DeadlineExceeded", runs("activeDeadlineSeconds: 2, " + stuckPods)},
	{"a time to live", "", runs("ttlSecondsAfterFinished: 1")},
	{"a Job of another controller", "Job Started", runs("managedBy: example.test/other")},
	{"a suspended Job", "Job JobSuspended", func(s space) {
		s.patch(await(s, s.create(job(stuckPods)).(*batchv1.Job), HaveField("Status.Active", int32(1))), `{"spec": {"suspend": true}}`)
	}},
	{"a resumed Job", "Job CompletionsReached, Pod v1-Succeeded", func(s space) {
		s.patch(await(s, s.create(job("suspend: true")).(*batchv1.Job), HaveField("Status.Conditions", HaveLen(1))), `{"spec": {"suspend": false}}`)
	}},
	{"a Job's Pod deleted", "Job BackoffLimitExceeded", func(s space) {
		await(s, s.create(job("backoffLimit: 0, "+stuckPods)).(*batchv1.Job), HaveField("Status.Active", int32(1)))
		s.remove(&s.pods()[0], metav1.DeletePropagationBackground)
	}},
}

var namespaceScenarios = []scenario{
	{"a deleted default ServiceAccount", "", func(s space) {
		s.remove(await(s, with(&corev1.ServiceAccount{}, "metadata: {name: default}")), metav1.DeletePropagationBackground)
	}},
	{"a deleted namespace", "Namespace gone", func(s space) {
		s.create(statefulSet(1, claimTemplate))
		s.create(custom("Widget", "inside"))
		s.deleteNamespace()
	}},
	{"a namespace that a finalizer holds up", "ConfigMap held, Namespace Terminating", func(s space) {
		s.create(with(configMap("held"), "metadata: {finalizers: [example.test/hold]}"))
		s.create(configMap("free"))
		s.deleteNamespace()
	}},
}

// The scenarios run all at once, because the real controllers wait: 1 s for each step of a Job, and 5 s for a namespace.
var _ = Describe("The simulator and kube-controller-manager, for the other kinds,", Ordered, ContinueOnFailure, func() {
	var scenarios []scenario
	for _, group := range [][]scenario{namespaceScenarios, jobScenarios, statefulScenarios, daemonScenarios} {
		scenarios = append(scenarios, group...)
	}
	simulated, actual := make([]space, len(scenarios)), make([]space, len(scenarios))

	BeforeAll(func(ctx context.Context) {
		cluster, reference := managedCluster()
		for _, c := range []*envtest.Cluster{cluster, shared} {
			c.SetPodRule(fault.Pods{Selector: labels.SelectorFromSet(labels.Set{"broken": "yes"}), Never: true})
			c.SetPodRule(fault.Pods{Selector: labels.SelectorFromSet(labels.Set{"fails": "yes"}), Fail: true, ExitCode: 42})
		}
		var running sync.WaitGroup
		defer running.Wait()
		for i, scenario := range scenarios {
			simulated[i], actual[i] = newSpace(ctx, admin), newSpace(ctx, reference)
			for _, s := range []space{simulated[i], actual[i]} {
				running.Go(func() {
					defer GinkgoRecover()
					scenario.run(s)
				})
			}
		}
	})

	for i, scenario := range scenarios {
		It("reach the same end state of "+scenario.name, func(ctx context.Context) {
			simulated[i].ctx, actual[i].ctx = ctx, ctx
			Eventually(func(g Gomega) {
				state := simulated[i].fullState()
				g.Expect(outline(state)).To(Equal(scenario.outline))
				g.Expect(actual[i].fullState()).To(ConsistOf(state))
			}).WithPolling(slowPoll).Should(Succeed())
		})
	}
})

var _ = It("kube-controller-manager is never given a hostPath volume to delete", func(ctx context.Context) {
	_, c := managedCluster()
	volume := with(&corev1.PersistentVolume{}, "{metadata: {name: local}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}")
	volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: GinkgoT().TempDir()}
	Expect(c.Create(ctx, volume)).To(Succeed())
	toDelete := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"persistentVolumeReclaimPolicy": "Delete"}}`))
	Expect(c.Patch(ctx, volume, toDelete)).To(MatchError(ContainSubstring("use the reclaim policy Retain")))
})
