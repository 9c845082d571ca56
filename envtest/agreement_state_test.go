package envtest_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fullState describes a namespace and its volumes in lines that hold no generated name. A revision goes by its number.
func (s space) fullState() (lines []string) {
	GinkgoHelper()
	var (
		stateful   appsv1.StatefulSetList
		daemons    appsv1.DaemonSetList
		revisions  appsv1.ControllerRevisionList
		jobs       batchv1.JobList
		claims     corev1.PersistentVolumeClaimList
		volumes    corev1.PersistentVolumeList
		configMaps corev1.ConfigMapList
	)
	for _, list := range []client.ObjectList{&stateful, &daemons, &revisions, &jobs, &claims, &configMaps} {
		Expect(s.List(s.ctx, list)).To(Succeed())
	}
	Expect(s.root.List(s.ctx, &volumes)).To(Succeed())
	add := func(obj metav1.Object, format string, args ...any) {
		var owners []string
		for _, ref := range obj.GetOwnerReferences() {
			owners = append(owners, fmt.Sprint(ref.Kind, "/", ptr.Deref(ref.Controller, false)))
		}
		lines = append(lines, fmt.Sprintf(format, args...)+fmt.Sprintf(" owners=%v labels=%v deleting=%t", owners, slices.Sorted(maps.Keys(obj.GetLabels())), obj.GetDeletionTimestamp() != nil))
	}
	number := map[string]int64{}
	for _, r := range revisions.Items {
		number[r.Name], number[r.Labels[appsv1.ControllerRevisionHashLabelKey]] = r.Revision, r.Revision
		// Clients before 1.34 write the empty creation time.
		add(&r, "Revision %d %s", r.Revision, strings.ReplaceAll(string(r.Data.Raw), `"creationTimestamp":null,`, ""))
	}
	delete(number, "")
	for _, set := range stateful.Items {
		st := set.Status
		add(&set, "StatefulSet %d/%d observed=%t available=%d current=%d@%d updated=%d@%d", st.ReadyReplicas, st.Replicas, st.ObservedGeneration == set.Generation,
			st.AvailableReplicas, st.CurrentReplicas, number[st.CurrentRevision], st.UpdatedReplicas, number[st.UpdateRevision])
	}
	for _, set := range daemons.Items {
		add(&set, "DaemonSet %d/%d %v", set.Status.NumberReady, set.Status.DesiredNumberScheduled, &set.Status)
	}
	for _, job := range jobs.Items {
		add(&job, "Job %s", describeJob(job.Status))
	}
	for _, pod := range s.pods() {
		add(&pod, "Pod %s-%s revision=%d %s", pod.Spec.Containers[0].Image, pod.Status.Phase, number[pod.Labels[appsv1.ControllerRevisionHashLabelKey]], describePod(pod))
	}
	for _, claim := range claims.Items {
		add(&claim, "Claim %s-%s %s class=%s %v", claim.Status.Phase, claim.Status.Capacity.Storage(), claim.Name, *claim.Spec.StorageClassName, claim.Status.AccessModes)
	}
	for _, volume := range volumes.Items {
		if ref := volume.Spec.ClaimRef; ref != nil && ref.Namespace == s.name {
			add(&volume, "Volume %s %s %s", volume.Status.Phase, ref.Name, volume.Spec.Capacity.Storage())
		}
	}
	for _, cm := range configMaps.Items {
		add(&cm, "ConfigMap %s", cm.Name)
	}
	lines = append(lines, s.describeNamespace()...)
	slices.Sort(lines)
	return lines
}

// describeNamespace has no line for a live namespace with its default ServiceAccount.
func (s space) describeNamespace() []string {
	GinkgoHelper()
	namespace := &corev1.Namespace{}
	if err := s.root.Get(s.ctx, client.ObjectKey{Name: s.name}, namespace); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return []string{"Namespace gone"}
	}
	hasAccount := s.Get(s.ctx, client.ObjectKey{Name: "default"}, &corev1.ServiceAccount{}) == nil
	if hasAccount && namespace.Status.Phase == corev1.NamespaceActive {
		return nil
	}
	var conditions []string
	for _, c := range namespace.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			conditions = append(conditions, fmt.Sprint(c.Type, "/", c.Reason))
		}
	}
	return []string{fmt.Sprintf("Namespace %s account=%t %v", namespace.Status.Phase, hasAccount, conditions)}
}

func describeJob(st batchv1.JobStatus) string {
	last, conditions := "Started", ""
	for _, c := range st.Conditions {
		last, conditions = c.Reason, fmt.Sprint(conditions, " ", c.Type, "=", c.Status, "/", c.Reason)
	}
	return fmt.Sprintf("%s active=%d ready=%d terminating=%d succeeded=%d failed=%d indexes=%q/%q started=%t completed=%t%s", last, st.Active, ptr.Deref(st.Ready, -1),
		ptr.Deref(st.Terminating, -1), st.Succeeded, st.Failed, st.CompletedIndexes, ptr.Deref(st.FailedIndexes, "unset"), st.StartTime != nil, st.CompletionTime != nil, conditions)
}

// tokenVolume is the name that admission generates.
var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

func describePod(pod corev1.Pod) string {
	spec := pod.Spec.DeepCopy()
	spec.NodeName = "" // a seeded choice, but for a DaemonSet's Pod, which has it in its affinity too
	return tokenVolume.ReplaceAllString(fmt.Sprintf("%s name=%s index=%s%s bound=%t annotations=%v %v", pod.GenerateName, pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel],
		pod.Labels[batchv1.JobCompletionIndexAnnotation], pod.Spec.NodeName != "", pod.Annotations, spec), "kube-api-access")
}
