package backend

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

const (
	defaultIdleTimeout   = 2 * time.Minute
	containerIdleTimeout = time.Minute
)

// forEachParallel calls do for every item, ten at a time, and goes on after an error. It returns the first.
func forEachParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(10)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

func idleTimeout(fn *v1.Function) time.Duration {
	switch {
	case fn.Spec.IdleTimeout != nil:
		return time.Duration(*fn.Spec.IdleTimeout) * time.Second
	case fn.Executor() == v1.ExecutorContainer:
		return containerIdleTimeout
	default:
		return defaultIdleTimeout
	}
}

// listEnvironments is part of Fission's idle traffic, though no decision of the model's reaper rests on the answer.
func (d Deps) listEnvironments(ctx context.Context) error {
	_, err := d.Fission.Environments(d.Config.ResourceNamespace()).List(ctx, metav1.ListOptions{})
	return failed("list Environments", err)
}

// Reap implements [Backend]. It scales Functions that have been idle for too long down to MinScale.
func (d *Deployer) Reap(ctx context.Context) error {
	if d.executor == v1.ExecutorNewdeploy {
		if err := d.listEnvironments(ctx); err != nil {
			return err
		}
	}
	entries := d.entries.Snapshot()
	maps.DeleteFunc(entries, func(_ types.UID, e entry) bool { return time.Since(e.lastUse) < d.Config.ReaperInterval })
	return forEachParallel(slices.Collect(maps.Keys(entries)), func(uid types.UID) error {
		return client.IgnoreNotFound(d.reapOne(ctx, uid, entries[uid]))
	})
}

func (d *Deployer) reapOne(ctx context.Context, uid types.UID, e entry) error {
	fn, err := d.Fission.Functions(e.function.Namespace).Get(ctx, e.function.Name, metav1.GetOptions{})
	if err != nil || fn.UID != uid || fn.Executor() != d.executor || time.Since(e.lastUse) < idleTimeout(fn) {
		return failed("read the Function", err)
	}
	c := d.childrenOf(fn)
	minScale := int32(fn.Spec.InvokeStrategy.ExecutionStrategy.MinScale)
	deployment, err := c.deployments.Get(ctx, c.key.Name, metav1.GetOptions{})
	if err != nil || *deployment.Spec.Replicas <= minScale {
		return failed("read the Deployment", err)
	}
	// Noted first, so that the wake-up which the scaling causes already finds it.
	stillIdle := false
	d.entries.Update(uid, func(now *entry) {
		if stillIdle = now.lastUse.Equal(e.lastUse); stillIdle {
			now.replicas = minScale
		}
	})
	if !stillIdle {
		return nil
	}
	return c.scale(ctx, minScale)
}

// Reap implements [Backend]. It deletes idle specialized pods, taking its first sight of one as its last use.
func (p *Poolmgr) Reap(ctx context.Context) error {
	if err := p.listEnvironments(ctx); err != nil {
		return err
	}
	functions, err := p.Fission.Functions(p.Config.ResourceNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return failed("list Functions", err)
	}
	timeouts := make(map[string]time.Duration, len(functions.Items))
	for i := range functions.Items {
		timeouts[string(functions.Items[i].UID)] = idleTimeout(&functions.Items[i])
	}
	var pods corev1.PodList
	if err := p.Cache.List(ctx, &pods, client.MatchingLabels(objects.Specialized(nil))); err != nil {
		return failed("list specialized pods", err)
	}
	var idle []types.NamespacedName
	seen := make(map[types.UID]time.Time, len(pods.Items))
	for i := range pods.Items {
		pod := &pods.Items[i]
		since := cmp.Or(p.firstSeen[pod.UID], time.Now())
		seen[pod.UID] = since
		timeout, ok := timeouts[pod.Labels[objects.FunctionUIDLabel]]
		if !ok {
			timeout = defaultIdleTimeout
		}
		if pod.DeletionTimestamp == nil && time.Since(since) >= timeout {
			idle = append(idle, client.ObjectKeyFromObject(pod))
		}
	}
	p.firstSeen = seen
	return forEachParallel(idle, func(key types.NamespacedName) error {
		return failed("delete an idle pod", remove(ctx, p.Kube.CoreV1().Pods(key.Namespace), key.Name))
	})
}
