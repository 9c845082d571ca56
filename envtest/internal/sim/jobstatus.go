package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/cpuset"
	"k8s.io/utils/ptr"
)

func suspended(job *batchv1.Job) bool { return ptr.Deref(job.Spec.Suspend, false) }

func jobCondition(job *batchv1.Job, kind batchv1.JobConditionType) batchv1.JobCondition {
	return firstOf(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind })
}

// firstTrue returns the first of these conditions that holds.
func firstTrue(job *batchv1.Job, kinds ...batchv1.JobConditionType) (batchv1.JobCondition, bool) {
	for _, kind := range kinds {
		if condition := jobCondition(job, kind); condition.Status == corev1.ConditionTrue {
			return condition, true
		}
	}
	return batchv1.JobCondition{}, false
}

func setJobCondition(job *batchv1.Job, kind batchv1.JobConditionType, status corev1.ConditionStatus, reason, message string) {
	if jobCondition(job, kind).Status != status {
		now := metav1.Now()
		job.Status.Conditions = append(without(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }),
			batchv1.JobCondition{Type: kind, Status: status, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now})
	}
}

// markStarted follows spec.suspend. The apiserver lets no startTime change while a Job is not suspended.
func markStarted(job *batchv1.Job) {
	if suspended(job) {
		setJobCondition(job, batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended")
		return
	}
	if jobCondition(job, batchv1.JobSuspended).Status == corev1.ConditionTrue {
		setJobCondition(job, batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed")
	}
	job.Status.StartTime = cmp.Or(job.Status.StartTime, new(metav1.Now()))
}

// markFinished adds the final condition to the one that announced it. The apiserver wants both, and no active Pod.
func markFinished(job *batchv1.Job, outcome batchv1.JobCondition) {
	now, kind := metav1.Now(), batchv1.JobFailed
	job.Status.StartTime = cmp.Or(job.Status.StartTime, &now)
	if outcome.Type == batchv1.JobSuccessCriteriaMet {
		kind, job.Status.CompletionTime = batchv1.JobComplete, &now
	}
	setJobCondition(job, kind, corev1.ConditionTrue, outcome.Reason, outcome.Message)
}

func markCounts(job *batchv1.Job, t tally) {
	status := &job.Status
	status.Active, status.Succeeded, status.Failed = int32(len(t.active)), t.succeeded, max(t.failed, status.Failed)
	status.Ready, status.Terminating = new(readinessOf(t.active, 0).ready), new(int32(t.terminating))
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	status.CompletedIndexes = formatIndexes(t.completed)
	if job.Spec.BackoffLimitPerIndex != nil {
		status.FailedIndexes = new(formatIndexes(t.failedIndexes))
	}
}

// formatIndexes writes runs of three or more as ranges: "0,1,3-5".
func formatIndexes(indexes sets.Set[int]) string {
	var parts []string
	for rest := sets.List(indexes); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n < 3 {
			parts, rest = append(parts, strconv.Itoa(rest[0])), rest[1:]
		} else {
			parts, rest = append(parts, fmt.Sprint(rest[0], "-", rest[n-1])), rest[n:]
		}
	}
	return strings.Join(parts, ",")
}

// parseIndexes reads a list that the apiserver has validated. A list of CPUs has the same syntax.
func parseIndexes(text string) sets.Set[int] {
	indexes, _ := cpuset.Parse(text)
	return sets.New(indexes.UnsortedList()...)
}

// setIndex tells a Pod of an Indexed Job which it is, in every way that Kubernetes does.
func setIndex(pod *corev1.Pod, job *batchv1.Job, index int) {
	const key, variable, maxGenerateName = batchv1.JobCompletionIndexAnnotation, "JOB_COMPLETION_INDEX", 58
	value := strconv.Itoa(index)
	pod.Labels[key] = value
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	pod.Spec.Hostname = job.Name + "-" + value
	pod.GenerateName = job.Name[:min(len(job.Name), maxGenerateName-len(value)-2)] + "-" + value + "-"
	source := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + key + "']"}}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			if !slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == variable }) {
				containers[i].Env = append(containers[i].Env, corev1.EnvVar{Name: variable, ValueFrom: source})
			}
		}
	}
}
