package sim

import (
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
)

// tally is what a Job's Pods add up to.
type tally struct {
	active                   []*corev1.Pod
	terminating              int
	succeeded, failed        int32
	ignored                  int32 // failures that the podFailurePolicy does not count
	lastFailure              time.Time
	fatal                    bool // a failure that the podFailurePolicy fails the Job for
	completed, failedIndexes sets.Set[int]
	indexFailures            map[int]int32
}

func indexed(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// indexOf is -1 for a Pod with no index that the Job has.
func indexOf(job *batchv1.Job, pod *corev1.Pod) int {
	index, err := strconv.ParseUint(pod.Annotations[batchv1.JobCompletionIndexAnnotation], 10, 31)
	if !indexed(job) || err != nil || int32(index) >= *job.Spec.Completions {
		return -1
	}
	return int(index)
}

func tallyOf(job *batchv1.Job, attempts []attempt) tally {
	t := tally{completed: sets.New[int](), failedIndexes: sets.New[int](), indexFailures: map[int]int32{}}
	for _, a := range attempts {
		switch index := indexOf(job, a.Pod); {
		case a.DeletionTimestamp != nil && !a.gone && !finished(a.Pod):
			t.terminating++
		case a.withdrawn:
		case a.Status.Phase == corev1.PodSucceeded && !indexed(job):
			t.succeeded++
		case a.Status.Phase == corev1.PodSucceeded && index >= 0:
			t.completed.Insert(index)
			t.succeeded = int32(len(t.completed))
		case a.Status.Phase == corev1.PodSucceeded:
		case a.Status.Phase == corev1.PodFailed || a.gone:
			t.addFailure(job, a, index)
		default:
			t.active = append(t.active, a.Pod)
		}
	}
	t.failedIndexes = t.failedIndexes.Difference(t.completed)
	return t
}

func (t *tally) addFailure(job *batchv1.Job, a attempt, index int) {
	if a.seen.After(t.lastFailure) {
		t.lastFailure = a.seen
	}
	action := failureAction(job.Spec.PodFailurePolicy, a.Pod)
	if action == batchv1.PodFailurePolicyActionIgnore {
		t.ignored++
		return
	}
	t.failed++
	t.fatal = t.fatal || action == batchv1.PodFailurePolicyActionFailJob
	if limit := job.Spec.BackoffLimitPerIndex; limit != nil && index >= 0 {
		if t.indexFailures[index]++; t.indexFailures[index] > *limit || action == batchv1.PodFailurePolicyActionFailIndex {
			t.failedIndexes.Insert(index)
		}
	}
}

// failureAction returns that of the first rule that matches a failed Pod.
func failureAction(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) batchv1.PodFailurePolicyAction {
	for _, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		exitMatches := func(c corev1.ContainerStatus) bool {
			codes, end := rule.OnExitCodes, c.State.Terminated
			return codes != nil && end != nil && end.ExitCode != 0 && ptr.Deref(codes.ContainerName, c.Name) == c.Name &&
				slices.Contains(codes.Values, end.ExitCode) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		}
		holds := func(pattern batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
			return podCondition(pod, pattern.Type).Status == pattern.Status
		}
		if slices.ContainsFunc(slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses), exitMatches) || slices.ContainsFunc(rule.OnPodConditions, holds) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

// outcome returns the condition that announces the Job's end, if that is decided.
func (t tally) outcome(job *batchv1.Job) (kind batchv1.JobConditionType, reason, message string) {
	spec := job.Spec
	restarted := lists.Sum(t.active, restarts)
	switch deadline, hasDeadline := deadlineOf(job); {
	case t.fatal:
		return batchv1.JobFailureTarget, batchv1.JobReasonPodFailurePolicy, "A Pod's failure matches a FailJob rule"
	case t.failed > *spec.BackoffLimit, spec.Template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && restarted >= max(1, *spec.BackoffLimit):
		return batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"
	case hasDeadline && time.Now().After(deadline):
		return batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline"
	case spec.MaxFailedIndexes != nil && len(t.failedIndexes) > int(*spec.MaxFailedIndexes):
		return batchv1.JobFailureTarget, batchv1.JobReasonMaxFailedIndexesExceeded, "Too many indexes have failed"
	case len(t.failedIndexes) > 0 && len(t.failedIndexes)+len(t.completed) >= int(*spec.Completions):
		return batchv1.JobFailureTarget, batchv1.JobReasonFailedIndexes, "Job has failed indexes"
	case spec.SuccessPolicy != nil && slices.ContainsFunc(spec.SuccessPolicy.Rules, t.meets):
		return batchv1.JobSuccessCriteriaMet, batchv1.JobReasonSuccessPolicy, "A rule of the successPolicy is met"
	case len(t.active) == 0 && t.succeeded >= ptr.Deref(spec.Completions, 1):
		return batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods"
	}
	return "", "", ""
}

func (t tally) meets(rule batchv1.SuccessPolicyRule) bool {
	counted := t.completed
	if rule.SucceededIndexes != nil {
		counted = parseIndexes(*rule.SucceededIndexes)
	}
	return len(counted.Intersection(t.completed)) >= int(ptr.Deref(rule.SucceededCount, int32(len(counted))))
}

// deadlineOf counts from the Job's start, or from when it was last resumed.
func deadlineOf(job *batchv1.Job) (time.Time, bool) {
	if job.Spec.ActiveDeadlineSeconds == nil || job.Status.StartTime == nil || suspended(job) {
		return time.Time{}, false
	}
	start := job.Status.StartTime.Time
	if resumed := jobCondition(job, batchv1.JobSuspended).LastTransitionTime; resumed.After(start) {
		start = resumed.Time
	}
	return start.Add(time.Duration(min(*job.Spec.ActiveDeadlineSeconds, 1<<31)) * time.Second), true
}

// step says which Pods the Job no longer wants, and the indexes of those to create. Without indexes these are -1.
func (t tally) step(job *batchv1.Job) (create []int, remove []*corev1.Pod) {
	wanted := int(*job.Spec.Parallelism)
	switch {
	case suspended(job):
		wanted = 0
	case job.Spec.Completions != nil:
		wanted = max(0, min(wanted, int(*job.Spec.Completions-t.succeeded)))
	case t.succeeded > 0: // the work queue is empty, and the other Pods finish what they have
		wanted = len(t.active)
	}
	taken, kept := t.completed.Union(t.failedIndexes), 0
	for _, pod := range slices.Backward(slices.SortedFunc(slices.Values(t.active), deletionOrder)) {
		if index := indexOf(job, pod); kept == wanted || (indexed(job) && (index < 0 || taken.Has(index))) {
			remove = append(remove, pod)
		} else {
			taken.Insert(index)
			kept++
		}
	}
	for index := 0; len(create) < min(wanted-kept, podBurst) && (!indexed(job) || index < int(*job.Spec.Completions)); index++ {
		if !indexed(job) {
			create = append(create, -1)
		} else if !taken.Has(index) {
			create = append(create, index)
		}
	}
	return create, remove
}
