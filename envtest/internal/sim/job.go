package sim

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

const (
	// retryDelay stands for Kubernetes' back-off of 10 s and more. Pods that started together all end within it.
	retryDelay = maxReadyDelay
	// After quickRetries failures for each Pod that a Job runs at a time, it waits retryPause instead, which does not
	// count as work. So a Job that never gives up lets the simulator come to rest.
	quickRetries = 10
	retryPause   = 10 * time.Second
)

// jobController runs each Job's Pods until it is complete or has failed, and deletes it after its time to live.
type jobController struct {
	*cluster
	ledger *ledger
	loop   *objectLoop
}

func (c *cluster) addJobs() *objectLoop {
	// The ledger's handlers come first, so that it is up to date when a Job is woken.
	jc := &jobController{cluster: c, ledger: newLedger(c)}
	jc.loop = control(c.tasks, c.jobs, unlessDeleted(jc.sync), c.pods.store)
	return jc.loop
}

func (jc *jobController) sync(ctx context.Context, job *batchv1.Job) (time.Duration, error) {
	if end, ended := firstTrue(job, batchv1.JobComplete, batchv1.JobFailed); ended {
		return 0, jc.expire(ctx, job, end.LastTransitionTime.Time)
	}
	if ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return 0, nil
	}
	if err := jc.pods.claim(ctx, parent{job, jc.jobs.store, job.Spec.Selector}, nil); err != nil {
		return 0, err
	}
	t := tallyOf(job, jc.ledger.of(job))
	if t.terminating > 0 { // the kubelet is about to end them
		return 0, nil
	}
	next := *job
	again, err := jc.advance(ctx, &next, t)
	t = tallyOf(job, jc.ledger.of(job))
	markCounts(&next, t)
	if outcome, decided := firstTrue(&next, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet); decided && len(t.active)+t.terminating == 0 {
		markFinished(&next, outcome)
	}
	if !equality.Semantic.DeepEqual(next.Status, job.Status) {
		err = errors.Join(err, jc.report(ctx, &next))
	}
	return again, err
}

func (jc *jobController) report(ctx context.Context, job *batchv1.Job) error {
	err := jc.jobs.updateStatus(ctx, job)
	if _, complete := firstTrue(job, batchv1.JobComplete); complete && apierrors.IsInvalid(err) {
		// Kubernetes 1.30 allows this condition only with a successPolicy.
		job.Status.Conditions = without(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobSuccessCriteriaMet })
		return jc.jobs.updateStatus(ctx, job)
	}
	return err
}

func (jc *jobController) advance(ctx context.Context, job *batchv1.Job, t tally) (time.Duration, error) {
	switch outcome, _ := firstTrue(job, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet); outcome.Type {
	case batchv1.JobFailureTarget:
		return 0, jc.pods.remove(ctx, t.active...)
	case batchv1.JobSuccessCriteriaMet:
		return 0, jc.withdraw(ctx, t.active)
	}
	markStarted(job)
	if kind, reason, message := t.outcome(job); kind != "" { // stored before the Pods that show it are deleted
		setJobCondition(job, kind, corev1.ConditionTrue, reason, message)
		return 0, nil
	}
	create, remove := t.step(job)
	if err := jc.withdraw(ctx, remove); err != nil {
		return 0, err
	}
	next, hasNext := deadlineOf(job)
	if retry := t.lastFailure.Add(retryPause); int(t.failed+t.ignored) > quickRetries*int(*job.Spec.Parallelism) && time.Now().Before(retry) {
		if create = nil; !hasNext || retry.Before(next) {
			next, hasNext = retry, true
		}
	}
	if hasNext {
		jc.loop.remind(cache.MetaObjectToName(job), time.Until(next))
	}
	if left := time.Until(t.lastFailure.Add(retryDelay)); left > 0 && len(create) > 0 {
		return left, nil
	}
	return 0, jc.create(ctx, job, t, create)
}

func (jc *jobController) create(ctx context.Context, job *batchv1.Job, t tally, indexes []int) error {
	for _, index := range indexes {
		pod := newPod(job, &job.Spec.Template, jc.jobs.controllerRef(job))
		if indexed(job) {
			setIndex(pod, job, index)
		}
		if job.Spec.BackoffLimitPerIndex != nil {
			pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = fmt.Sprint(t.indexFailures[index])
		}
		if err := jc.pods.create(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

// withdraw deletes Pods without counting them as failed.
func (jc *jobController) withdraw(ctx context.Context, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if err := jc.pods.remove(ctx, pod); err != nil {
			return err
		}
		jc.ledger.withdrawn.Set(pod.UID, true)
	}
	return nil
}

func (jc *jobController) expire(ctx context.Context, job *batchv1.Job, ended time.Time) error {
	if job.Spec.TTLSecondsAfterFinished == nil {
		return nil
	}
	if left := time.Until(ended.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second)); left > 0 {
		jc.loop.remind(cache.MetaObjectToName(job), left)
		return nil
	}
	return jc.jobs.removeWith(ctx, job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}
