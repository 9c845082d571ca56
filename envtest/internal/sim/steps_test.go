package sim

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"
)

func running(pod *corev1.Pod) *corev1.Pod {
	markRunning(pod)
	return pod
}

var _ = Describe("A StatefulSet's steps", func() {
	It("end at its ordinals, updated from the partition on, and in order have one Pod down at most", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			start, replicas, partition := rapid.IntRange(0, 3).Draw(t, "start"), rapid.IntRange(0, 6).Draw(t, "replicas"), rapid.IntRange(0, 7).Draw(t, "partition")
			set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}, Spec: appsv1.StatefulSetSpec{
				Replicas: new(int32(replicas)), Ordinals: &appsv1.StatefulSetOrdinals{Start: int32(start)},
				PodManagementPolicy: rapid.SampledFrom([]appsv1.PodManagementPolicyType{appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement}).Draw(t, "policy"),
				UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
					Type: appsv1.RollingUpdateStatefulSetStrategyType, RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(partition))},
				},
			}}
			pods, revision := map[int]*corev1.Pod{}, map[bool]string{true: "old", false: "new"}
			add := func(ordinal int, old bool) {
				pods[ordinal] = newStatefulPod(set, &set.Spec.Template, metav1.OwnerReference{}, ordinal, revision[old])
			}
			for _, ordinal := range rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "there") {
				add(ordinal, true)
				markRunning(pods[ordinal])
			}
			for steps := 0; ; steps++ {
				g.Expect(steps).To(BeNumerically("<", 100))
				create, remove := statefulStep(set, pods)
				for _, pod := range remove {
					delete(pods, ordinalOf(set, pod))
				}
				for _, ordinal := range create {
					add(ordinal, heldBack(set, ordinal))
				}
				starting := without(slices.Sorted(maps.Keys(pods)), func(ordinal int) bool { return ready(pods[ordinal]) })
				if set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement {
					g.Expect(len(starting) + len(remove)).To(BeNumerically("<=", 1))
				}
				if len(create)+len(remove) > 0 {
					continue
				}
				if len(starting) == 0 {
					break
				}
				markRunning(pods[rapid.SampledFrom(starting).Draw(t, "turns ready")])
			}
			g.Expect(pods).To(HaveLen(replicas))
			for i := range replicas {
				g.Expect(pods[start+i].Labels).To(HaveKeyWithValue(revisionLabel, revision[i < partition]))
			}
		})
	})
})

var _ = Describe("A DaemonSet's update", func() {
	It("ends, and keeps within its surge or its availability on the way", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			count, surge, unavailable := rapid.IntRange(1, 6).Draw(t, "nodes"), 0, rapid.IntRange(1, 3).Draw(t, "at a time")
			if rapid.Bool().Draw(t, "surges") {
				surge, unavailable = unavailable, 0
			}
			set := &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: new(intstr.FromInt(surge)), MaxUnavailable: new(intstr.FromInt(unavailable))},
			}}}
			var (
				nodes []*corev1.Node
				pods  []*corev1.Pod
			)
			for i := range count {
				nodes = append(nodes, newNode(fmt.Sprint(i), "", ""))
				pods = append(pods, running(newDaemonPod(set, metav1.OwnerReference{}, nodes[i].Name, "old")))
			}
			for steps := 0; ; steps++ {
				g.Expect(steps).To(BeNumerically("<", 100))
				create, remove := daemonStep(set, placements(set, nodes, pods), "new")
				pods = without(pods, func(pod *corev1.Pod) bool { return slices.Contains(remove, pod) })
				for _, node := range create {
					pods = append(pods, newDaemonPod(set, metav1.OwnerReference{}, node, "new"))
				}
				starting := without(pods, ready)
				g.Expect(len(pods)).To(BeNumerically("<=", count+surge))
				g.Expect(len(pods) - len(starting)).To(BeNumerically(">=", count-unavailable))
				if len(create)+len(remove) > 0 {
					continue
				}
				if len(starting) == 0 {
					break
				}
				markRunning(starting[rapid.IntRange(0, len(starting)-1).Draw(t, "turns ready")])
			}
			g.Expect(pods).To(And(HaveLen(count), HaveEach(HaveField("Labels", HaveKeyWithValue(revisionLabel, "new")))))
		})
	})
})

var _ = Describe("A Job", func() {
	It("completes each index once, within its parallelism, whatever fails on the way", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			completions, parallelism := rapid.Int32Range(0, 8).Draw(t, "completions"), rapid.Int32Range(1, 5).Draw(t, "parallelism")
			job := &batchv1.Job{Spec: batchv1.JobSpec{
				Completions: &completions, Parallelism: &parallelism, BackoffLimit: new(int32(3)), CompletionMode: new(batchv1.IndexedCompletion),
			}}
			var attempts []attempt
			now := tallyOf(job, nil)
			for kind, _, _ := now.outcome(job); kind == ""; kind, _, _ = now.outcome(job) {
				create, remove := now.step(job)
				g.Expect(remove).To(BeEmpty())
				for _, index := range create {
					pod := newPod(job, &job.Spec.Template, metav1.OwnerReference{})
					setIndex(pod, job, index)
					attempts = append(attempts, attempt{Pod: pod})
				}
				active := tallyOf(job, attempts).active
				g.Expect(len(active)).To(And(BeNumerically(">", 0), BeNumerically("<=", parallelism)))
				markEnded(active[rapid.IntRange(0, len(active)-1).Draw(t, "ends")], rapid.SampledFrom([]int32{0, 0, 0, 1}).Draw(t, "exit code"))
				now = tallyOf(job, attempts)
			}
			if kind, _, _ := now.outcome(job); kind == batchv1.JobFailureTarget {
				g.Expect(now.failed).To(BeEquivalentTo(4))
			} else {
				g.Expect(now.completed).To(HaveLen(int(completions)))
				g.Expect(attempts).To(HaveLen(int(completions + now.failed)))
			}
		})
	})

	It("writes indexes as Kubernetes does, and reads them back", func() {
		Expect(formatIndexes(sets.New(0, 1, 3, 4, 5, 9))).To(Equal("0,1,3-5,9"))
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			indexes := sets.New(rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "indexes")...)
			NewWithT(t).Expect(parseIndexes(formatIndexes(indexes))).To(Equal(indexes))
		})
	})
})
