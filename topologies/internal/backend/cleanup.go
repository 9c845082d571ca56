package backend

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const (
	cleanupQueueName = "SpecializedPodCleanupQueue"
	cleanupRetries   = 15
)

// Queue describes a queue that belongs to no controller.
type Queue struct {
	Name    string `json:"name"`
	Workers int    `json:"workers"`
}

// Queues returns the clean-up queue and the queue of each pool that now exists.
func (p *Poolmgr) Queues() []Queue {
	ready := slices.Repeat([]Queue{{Name: readyQueueName}}, len(p.pools.Snapshot()))
	return append([]Queue{{Name: cleanupQueueName, Workers: 1}}, ready...)
}

// RetireSpecialized queues for deletion the active pods that were taken from among the given warm ones.
func (p *Poolmgr) RetireSpecialized(ctx context.Context, namespace string, warm labels.Set) error {
	var pods corev1.PodList
	if err := p.Cache.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels(objects.Specialized(warm))); err != nil {
		return failed("list specialized pods", err)
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; objects.IsActive(pod) {
			p.cleanup.Add(client.ObjectKeyFromObject(pod))
		}
	}
	return nil
}

// RunCleanup is the clean-up queue's one worker. It returns after Close.
func (p *Poolmgr) RunCleanup(ctx context.Context) {
	for {
		key, closed := p.cleanup.Get()
		if closed {
			return
		}
		err := remove(ctx, p.Kube.CoreV1().Pods(key.Namespace), key.Name)
		if err != nil && ctx.Err() == nil {
			p.Log.Error(err, "Deleting a specialized pod failed", "pod", key)
		}
		if err != nil && p.cleanup.NumRequeues(key) < cleanupRetries {
			p.cleanup.AddRateLimited(key)
		} else {
			p.cleanup.Forget(key)
		}
		p.cleanup.Done(key)
	}
}

// Close shuts every queue down. It may be called more than once.
func (p *Poolmgr) Close() {
	p.cleanup.ShutDown()
	for _, pool := range p.pools.Snapshot() {
		pool.ready.ShutDown()
	}
}
