package sim

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/internal/syncmap"
)

// attempt is a Job's Pod as it was last seen.
type attempt struct {
	*corev1.Pod
	seen      time.Time
	gone      bool
	withdrawn bool // by the Job itself, so its end is no failure
}

// ledger remembers every Pod that each Job has had, so that one that is deleted still counts. Kubernetes uses a
// finalizer for that, which costs a write a Pod and would outlive the simulator on someone else's cluster.
type ledger struct {
	attempts  cache.ThreadSafeStore // by the Pod's UID, and filed under its Job
	withdrawn syncmap.Map[types.UID, bool]
}

func newLedger(c *cluster) *ledger {
	l := &ledger{attempts: newIndex(childKeys[attempt])}
	c.pods.handle(func(old, now *corev1.Pod) {
		if now != nil && ofJob(now) {
			l.attempts.Update(string(now.UID), attempt{Pod: now, seen: time.Now()})
		} else if old != nil && ofJob(old) { // It is deleted, or released.
			l.attempts.Update(string(old.UID), attempt{Pod: old, seen: time.Now(), gone: true, withdrawn: now != nil && !finished(old)})
			ref := metav1.GetControllerOfNoCopy(old)
			if job, ok := c.jobs.get(cache.NewObjectName(old.Namespace, ref.Name)); !ok || job.UID != ref.UID {
				l.forget(old.UID)
			}
		}
	})
	c.jobs.handle(func(old, now *batchv1.Job) {
		if now == nil {
			for _, a := range l.of(old) {
				l.forget(a.UID)
			}
		}
	})
	return l
}

func (l *ledger) forget(pod types.UID) {
	l.attempts.Delete(string(pod))
	l.withdrawn.Take(pod)
}

func (l *ledger) of(job *batchv1.Job) []attempt {
	attempts := find[attempt](l.attempts, ownedKey(job.Namespace, string(job.UID)))
	for i, a := range attempts {
		withdrawn, _ := l.withdrawn.Get(a.UID)
		attempts[i].withdrawn = a.withdrawn || withdrawn
	}
	return attempts
}
