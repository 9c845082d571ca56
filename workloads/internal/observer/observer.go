// Package observer watches a cluster, times each operation until the rules hold again, and says which do not.
//
// An event is stamped as it arrives and judged later, on one goroutine. Only the objects that it bears on are judged:
// the object itself or the child's parent, and those that refer to it.
package observer

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// Observer holds the observed state of a plan's objects.
type Observer struct {
	ctx    context.Context // ends, with the cause, when the observer fails or is stopped
	fail   context.CancelCauseFunc
	tasks  sync.WaitGroup
	events inbox

	mu         sync.Mutex
	namespaced map[*spec.Set]bool
	parents    []*parent // by the plan's ID
	byName     map[name]*parent
	byUID      map[types.UID]*parent // of every incarnation
	families   map[familyKey]family
	places     map[filed][]familyKey
	broken     map[*parent]struct{} // with a violation
	behind     map[*parent]struct{} // with a write of the driver's that has not been seen
	changed    chan struct{}        // closed at the next change; nil if nobody waits
	operations []*Operation         // of this phase
	lags       []time.Duration      // of this phase's events
}

type name struct {
	kind            schema.GroupKind
	namespace, name string
}

// parent is one of the plan's objects.
type parent struct {
	*plan.Object
	key    name
	wanted bool                       // the plan has created it, and not deleted it since
	live   *unstructured.Unstructured // nil while it does not exist; never changed in place
	uids   []types.UID
	goneAt time.Time

	refs       []link
	refErr     error
	referrers  map[*parent]struct{}
	violations []Violation

	timing
}

func (p *parent) String() string {
	if p.key.namespace == "" {
		return p.Name
	}
	return p.Namespace + "/" + p.Name
}

// Start returns once the observer has listed all that it watches. It runs until Stop, or until ctx ends.
func Start(ctx context.Context, client *kube.Client, p *plan.Plan) (*Observer, error) {
	o := &Observer{
		events:     inbox{ready: make(chan struct{}, 1)},
		namespaced: map[*spec.Set]bool{}, byName: map[name]*parent{}, byUID: map[types.UID]*parent{}, families: map[familyKey]family{},
		places: map[filed][]familyKey{}, broken: map[*parent]struct{}{}, behind: map[*parent]struct{}{},
	}
	o.ctx, o.fail = context.WithCancelCause(ctx)
	if err := o.watchAll(client, p); err != nil {
		o.Stop()
		return nil, err
	}
	for _, object := range p.Objects {
		added := &parent{Object: object, key: o.nameOf(object.Set, object.Home(), object.Name)}
		o.parents, o.byName[added.key] = append(o.parents, added), added
	}
	o.process()
	o.lags = nil
	o.tasks.Go(func() {
		for {
			select {
			case <-o.events.ready:
				o.process()
			case <-o.ctx.Done():
				return
			}
		}
	})
	return o, nil
}

func (o *Observer) nameOf(set *spec.Set, namespace, object string) name {
	if !o.namespaced[set] {
		namespace = ""
	}
	return name{set.Kind.GroupKind(), namespace, object}
}

// Stop ends the watches and waits for them.
func (o *Observer) Stop() {
	o.fail(context.Canceled)
	o.tasks.Wait()
}

// process judges the events that have arrived. It takes them under the lock, which keeps them in order.
func (o *Observer) process() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.events.take() {
		o.lags = append(o.lags, time.Since(e.at))
		if e.child == nil {
			o.parentChanged(e)
		} else {
			o.childChanged(e)
		}
	}
	o.notify()
}

func (o *Observer) notify() {
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// await returns when a condition holds. It checks it under the lock, after each change.
func (o *Observer) await(ctx context.Context, condition func() bool) error {
	for o.ctx.Err() == nil {
		o.mu.Lock()
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		holds, changed := condition(), o.changed
		o.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-o.ctx.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(o.ctx)
}

func (o *Observer) satisfied() bool { return len(o.broken)+len(o.behind) == 0 && o.ctx.Err() == nil }

// Satisfied reports whether the driver's writes have all been seen, and every rule holds.
func (o *Observer) Satisfied() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.satisfied()
}

// WaitSatisfied returns when Satisfied is true.
func (o *Observer) WaitSatisfied(ctx context.Context) error { return o.await(ctx, o.satisfied) }

// WaitGone returns when the last delete of an object has been seen to finish.
func (o *Observer) WaitGone(ctx context.Context, object *plan.Object, uid types.UID) error {
	p := o.parents[object.ID]
	return o.await(ctx, func() bool { return o.byUID[uid] == p && (p.live == nil || p.live.GetUID() != uid) })
}

func include(set map[*parent]struct{}, p *parent, member bool) {
	if member {
		set[p] = struct{}{}
	} else {
		delete(set, p)
	}
}
