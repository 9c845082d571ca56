package backend

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// Poolmgr is the backend that keeps warm pods for each Environment. A Function has nothing of its own until one of them
// is specialized for it, which the model leaves to the workload.
type Poolmgr struct {
	Deps

	poolWork sync.Mutex // pools are created, changed and destroyed one at a time
	pools    syncmap.Map[types.UID, pool]
	cleanup  workqueue.TypedRateLimitingInterface[types.NamespacedName]

	firstSeen map[types.UID]time.Time              // of specialized pods; the reaper's alone
	synced    syncmap.Map[types.UID, syncedInputs] // kept only when level-triggered
}

// syncedInputs is the state of a Function's inputs at its last Sync.
type syncedInputs struct {
	generation int64
	references versions
}

func newPoolmgr(deps Deps) *Poolmgr {
	return &Poolmgr{Deps: deps, cleanup: workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.DefaultTypedControllerRateLimiter[types.NamespacedName](),
		workqueue.TypedRateLimitingQueueConfig[types.NamespacedName]{Name: cleanupQueueName},
	)}
}

// Create implements [Backend]. It is lazy, and makes no request.
func (p *Poolmgr) Create(context.Context, *v1.Function) error { return nil }

// Repair implements [Backend]. There is nothing to repair.
func (p *Poolmgr) Repair(context.Context, *v1.Function) error { return nil }

// Update implements [Backend]. Any repeat reconcile is a refresh, whatever its cause.
func (p *Poolmgr) Update(ctx context.Context, _, fn *v1.Function) error { return p.Refresh(ctx, fn) }

// Delete implements [Backend]. It makes no request: specialized pods are left to the reaper.
func (p *Poolmgr) Delete(_ context.Context, fn *v1.Function) error {
	p.synced.Take(fn.UID)
	return nil
}

// Refresh implements [Backend]. It deletes the Function's specialized pods.
func (p *Poolmgr) Refresh(ctx context.Context, fn *v1.Function) error {
	w, err := p.liveWorkload(ctx, fn)
	if err != nil {
		return err
	}
	if err := p.ensurePool(ctx, w.Environment); err != nil {
		return err
	}
	pods := p.Kube.CoreV1().Pods(p.Config.WorkloadNamespace(fn.Namespace))
	selector := labels.Merge(objects.Specialized(objects.PoolLabels(w.Environment)), objects.FunctionLabels(fn))
	specialized, err := pods.List(ctx, matching(selector))
	if err != nil {
		return failed("list specialized pods", err)
	}
	for i := range specialized.Items {
		if err := remove(ctx, pods, specialized.Items[i].Name); err != nil {
			return failed("delete a specialized pod", err)
		}
	}
	return nil
}

// Sync implements [Backend]. A specialized pod does not say what it was specialized with, but it cannot be newer than
// the moment at which a change is first seen. So the pods go when the inputs differ from the last Sync's.
func (p *Poolmgr) Sync(ctx context.Context, fn *v1.Function) error {
	references, err := readVersions(ctx, p.readCached, fn, false)
	if err != nil {
		return err
	}
	now := syncedInputs{fn.Generation, references}
	if last, ok := p.synced.Get(fn.UID); ok && now.supersedes(last) {
		if err := p.Refresh(ctx, fn); err != nil {
			return err
		}
	}
	p.synced.Set(fn.UID, now)
	return nil
}

// supersedes counts what the edge-triggered controllers act on: a new spec, or an update of a reference. A reference
// that came or went is not one.
func (s syncedInputs) supersedes(last syncedInputs) bool {
	for uid, version := range s.references {
		if before, ok := last.references[uid]; ok && before != version {
			return true
		}
	}
	return s.generation != last.generation
}
