package sim

import (
	"maps"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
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
	jobs mirror[*batchv1.Job]

	mu       sync.Mutex
	attempts map[types.UID]map[types.UID]attempt // by Job and Pod
}

func newLedger(c *cluster) *ledger {
	l := &ledger{jobs: c.jobs, attempts: map[types.UID]map[types.UID]attempt{}}
	c.pods.handle(l.observe)
	c.jobs.handle(func(old, now *batchv1.Job) {
		if now == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.attempts, old.UID)
		}
	})
	return l
}

func (l *ledger) observe(old, now *corev1.Pod) {
	if old != nil && ofJob(old) && (now == nil || !ofJob(now)) {
		l.record(attempt{Pod: old, gone: true, withdrawn: now != nil && !finished(old)})
	}
	if now != nil && ofJob(now) {
		l.record(attempt{Pod: now})
	}
}

func (l *ledger) record(a attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ref := metav1.GetControllerOfNoCopy(a.Pod)
	if job, ok := l.jobs.get(cache.NewObjectName(a.Namespace, ref.Name)); a.gone && (!ok || job.UID != ref.UID) {
		if delete(l.attempts[ref.UID], a.UID); len(l.attempts[ref.UID]) == 0 {
			delete(l.attempts, ref.UID)
		}
		return
	}
	if l.attempts[ref.UID] == nil {
		l.attempts[ref.UID] = map[types.UID]attempt{}
	}
	a.seen, a.withdrawn = time.Now(), a.withdrawn || l.attempts[ref.UID][a.UID].withdrawn
	l.attempts[ref.UID][a.UID] = a
}

func (l *ledger) withdraw(job *batchv1.Job, pod *corev1.Pod) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a, ok := l.attempts[job.UID][pod.UID]; ok {
		a.withdrawn = true
		l.attempts[job.UID][pod.UID] = a
	}
}

func (l *ledger) of(job *batchv1.Job) []attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.attempts[job.UID]))
}
