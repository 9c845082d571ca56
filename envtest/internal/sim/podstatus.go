package sim

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/reconbench/reconbench/internal/lists"
)

const (
	sigtermExitCode = 143
	// backOffMessage tells the kubelet's own back-off from one that a workload wrote into a status, which stays.
	backOffMessage = "back-off restarting a container that a rule of the simulator fails"
)

// markCreating is for a Pod whose containers do not start.
func markCreating(pod *corev1.Pod) {
	mark(pod, corev1.PodPending, func(c *corev1.ContainerStatus) {
		c.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}
	})
}

func markRunning(pod *corev1.Pod) { mark(pod, corev1.PodRunning, run) }

func markCrashing(pod *corev1.Pod, exitCode int32) {
	mark(pod, corev1.PodRunning, func(c *corev1.ContainerStatus) {
		c.LastTerminationState = exited(c, exitCode)
		c.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: backOffMessage}}
		c.RestartCount++
	})
}

func markEnded(pod *corev1.Pod, exitCode int32) {
	phase := corev1.PodSucceeded
	if exitCode != 0 {
		phase = corev1.PodFailed
	}
	mark(pod, phase, func(c *corev1.ContainerStatus) { c.State = exited(c, exitCode) })
}

// outdated is true of a running Pod whose spec or readiness gates have changed. An apiserver before 1.34 keeps no
// observedGeneration.
func outdated(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil {
		return false
	}
	if len(pod.Spec.ReadinessGates) > 0 && podCondition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue && gatesOpen(pod) != ready(pod) {
		return true
	}
	return pod.Status.ObservedGeneration > 0 && pod.Status.ObservedGeneration < pod.Generation
}

// markObserved restarts the running containers that have a new image, and follows the readiness gates.
func markObserved(pod *corev1.Pod) {
	pod.Status.ObservedGeneration = pod.Generation
	for _, container := range pod.Spec.Containers {
		for i, c := range pod.Status.ContainerStatuses {
			if c.Name == container.Name && c.Image != container.Image && c.State.Running != nil {
				c.LastTerminationState, c.RestartCount = exited(&c, 0), c.RestartCount+1
				pod.Status.ContainerStatuses[i] = containerStatus(pod, container, c, run)
			}
		}
	}
	if len(pod.Spec.ReadinessGates) > 0 && podCondition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue {
		setPodCondition(pod, corev1.PodReady, gatesOpen(pod), "ReadinessGatesNotReady")
	}
}

func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return podCondition(pod, gate.ConditionType).Status != corev1.ConditionTrue
	})
}

func crashing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Message == backOffMessage
	})
}

func restarts(pod *corev1.Pod) int32 {
	return lists.Sum(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) int32 { return c.RestartCount })
}

// mark gives a Pod a phase, its containers a state, and the rest of its status what follows from those.
func mark(pod *corev1.Pod, phase corev1.PodPhase, setState func(*corev1.ContainerStatus)) {
	status := &pod.Status
	status.Phase, status.ObservedGeneration = phase, pod.Generation
	status.StartTime = cmp.Or(status.StartTime, new(metav1.Now()))
	status.InitContainerStatuses = lists.Map(pod.Spec.InitContainers, func(spec corev1.Container) corev1.ContainerStatus {
		c := containerStatus(pod, spec, statusOf(spec, status.InitContainerStatuses), func(c *corev1.ContainerStatus) {
			switch sidecar := ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways; {
			case sidecar && !finished(pod) && c.State.Running == nil:
				run(c)
			case (!sidecar || finished(pod)) && c.State.Terminated == nil:
				c.State = exited(c, 0)
			}
		})
		c.Ready = c.Ready || c.State.Terminated != nil
		return c
	})
	status.ContainerStatuses = lists.Map(pod.Spec.Containers, func(spec corev1.Container) corev1.ContainerStatus {
		return containerStatus(pod, spec, statusOf(spec, status.ContainerStatuses), setState)
	})

	running := !slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
	reason := "ContainersNotReady"
	switch {
	case phase == corev1.PodSucceeded:
		reason = "PodCompleted"
	case phase == corev1.PodFailed:
		reason = "PodFailed"
	case running:
		reason = "ReadinessGatesNotReady"
	}
	setPodCondition(pod, corev1.PodScheduled, true, "")
	setPodCondition(pod, corev1.PodInitialized, true, "")
	setPodCondition(pod, corev1.ContainersReady, running, reason)
	setPodCondition(pod, corev1.PodReady, running && gatesOpen(pod), reason)
}

func statusOf(spec corev1.Container, statuses []corev1.ContainerStatus) corev1.ContainerStatus {
	return firstOf(statuses, func(c corev1.ContainerStatus) bool { return c.Name == spec.Name })
}

func containerStatus(pod *corev1.Pod, spec corev1.Container, c corev1.ContainerStatus, setState func(*corev1.ContainerStatus)) corev1.ContainerStatus {
	setState(&c)
	c.Name, c.Image = spec.Name, spec.Image
	c.Ready, c.Started = c.State.Running != nil, new(c.State.Running != nil)
	if c.State.Waiting == nil || c.RestartCount > 0 {
		c.ImageID, c.ContainerID = spec.Image, fmt.Sprintf("simulated://%s-%s-%d", pod.UID, spec.Name, c.RestartCount)
	}
	return c
}

func run(c *corev1.ContainerStatus) {
	c.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
}

func exited(c *corev1.ContainerStatus, exitCode int32) corev1.ContainerState {
	end := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Completed", StartedAt: metav1.Now(), FinishedAt: metav1.Now()}
	if exitCode != 0 {
		end.Reason = "Error"
	}
	if c.State.Running != nil {
		end.StartedAt = c.State.Running.StartedAt
	}
	return corev1.ContainerState{Terminated: end}
}

func setPodCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool, whyNot string) {
	next := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !holds {
		next.Status, next.Reason = corev1.ConditionFalse, whyNot
	}
	conditions := pod.Status.Conditions
	switch i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		pod.Status.Conditions = append(pod.Status.Conditions, next)
	case conditions[i].Status != next.Status:
		conditions[i] = next
	default:
		conditions[i].Reason = next.Reason
	}
}
