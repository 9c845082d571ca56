package sim

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/address"
	"github.com/reconbench/reconbench/internal/fault"
)

// maxRestarts is how often a Job's failing containers are restarted, which is more than a usual backoffLimit.
// Those of other Pods are restarted once. Then they stay in back-off, so that the simulator comes to rest.
const maxRestarts = 20

// kubelet takes each Pod through its stages: bound, running, and for a Job's, finished.
type kubelet struct {
	*cluster
	loop      *objectLoop
	addresses atomic.Uint32 // how many were given out

	mu      sync.Mutex
	rules   []fault.Pods                   // the latest first
	waiting map[cache.ObjectName]time.Time // Pods with a stage ahead, and when each entered the present one
}

func newKubelet(c *cluster) *kubelet {
	k := &kubelet{cluster: c, waiting: map[cache.ObjectName]time.Time{}}
	c.pods.handle(k.observe) // first, so that waiting is up to date when a Pod is woken
	k.loop = reconcile(c.tasks, c.pods, k.sync)
	return k
}

func (k *kubelet) observe(old, now *corev1.Pod) {
	name := cache.MetaObjectToName(latest(old, now))
	k.mu.Lock()
	defer k.mu.Unlock()
	_, wasWaiting := k.waiting[name]
	if now == nil || !hasStageAhead(now) {
		delete(k.waiting, name)
	} else if !wasWaiting || old.Status.Phase != now.Status.Phase || restarts(old) != restarts(now) {
		k.waiting[name] = time.Now()
	}
}

func hasStageAhead(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 || finished(pod) {
		return false
	}
	return pod.Status.Phase == corev1.PodPending || ofJob(pod) || crashing(pod)
}

// ofJob picks the Pods that end by themselves. A restartPolicy would not: operators give servers Never too.
func ofJob(pod *corev1.Pod) bool {
	ref := metav1.GetControllerOfNoCopy(pod)
	return ref != nil && ref.Kind == jobKind.Kind && ref.APIVersion == jobKind.GroupVersion().String()
}

// needsStopping is true of a deleted Pod whose end someone may wait to see. Any other just goes.
func needsStopping(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0 && !finished(pod)
}

// SetPodRule adds a rule, which wins over those before it.
func (s *Simulator) SetPodRule(rule fault.Pods) {
	k := s.kubelet
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rules = slices.Insert(k.rules, 0, rule)
	for name := range k.waiting {
		k.loop.add(name)
	}
}

// ruleFor returns a Pod's rule, and when its next stage is due, if it has one.
func (k *kubelet) ruleFor(pod *corev1.Pod) (rule fault.Pods, due time.Time, waiting bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	since, waiting := k.waiting[cache.MetaObjectToName(pod)]
	rule = firstOf(k.rules, func(r fault.Pods) bool { return r.Selector == nil || r.Selector.Matches(labels.Set(pod.Labels)) })
	if rule.Delay <= 0 {
		rule.Delay = k.readyDelay(pod)
	}
	return rule, since.Add(rule.Delay), waiting
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	switch {
	case needsStopping(pod):
		return 0, k.report(ctx, pod, func(pod *corev1.Pod) { markEnded(pod, sigtermExitCode) })
	case ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0:
		return 0, k.pods.remove(ctx, pod)
	case outdated(pod):
		return 0, k.report(ctx, pod, markObserved)
	case !hasStageAhead(pod):
		return 0, nil
	}
	if node := k.nodeFor(pod); node != "" {
		return 0, k.bind(ctx, pod, node)
	}
	return k.advance(ctx, pod)
}

func (k *kubelet) advance(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	rule, due, waiting := k.ruleFor(pod)
	switch left := time.Until(due); {
	case !waiting, rule.Never && len(pod.Status.ContainerStatuses) > 0:
		return 0, nil
	case rule.Never:
		return 0, k.report(ctx, pod, markCreating)
	case rule.Fail && crashing(pod) && (!ofJob(pod) || restarts(pod) >= maxRestarts):
		return 0, nil
	case left > 0:
		return left, nil
	}
	return 0, k.report(ctx, pod, func(pod *corev1.Pod) {
		if pod.Status.PodIP == "" {
			ip := address.Nth(k.Ranges.Pods, k.addresses.Add(1)).String()
			pod.Status.PodIP, pod.Status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
		}
		switch exitCode := cmp.Or(rule.ExitCode, 1); {
		case rule.Fail && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
			markEnded(pod, exitCode)
		case rule.Fail:
			markCrashing(pod, exitCode)
		case pod.Status.Phase == corev1.PodPending || crashing(pod):
			markRunning(pod)
		default:
			markEnded(pod, 0)
		}
	})
}

// report writes the status that mark gives a copy of the Pod.
func (k *kubelet) report(ctx context.Context, pod *corev1.Pod, mark func(*corev1.Pod)) error {
	pod = pod.DeepCopy()
	mark(pod)
	host := k.hostAddress(pod.Spec.NodeName)
	pod.Status.HostIP, pod.Status.HostIPs = host, []corev1.HostIP{{IP: host}}
	return k.pods.updateStatus(ctx, pod)
}
