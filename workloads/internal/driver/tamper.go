package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// pickInterval is the time between searches for objects to pick, while there are too few.
const pickInterval = 100 * time.Millisecond

// tamper changes objects of the subject's behind its back, and marks that as a fault.
func (r *run) tamper(ctx context.Context, op *plan.Op) ([]history.Write, error) {
	var view judge.View
	if _, err := r.await(ctx, func(j *judge.Judge) (current bool) {
		view, current = j.View(op)
		return current
	}); err != nil {
		return nil, err
	}
	change := r.changeChildren
	if op.Child == nil {
		change = r.pick
	}
	writes, changed, err := change(ctx, op, view)
	if changed == 0 {
		view.Label += " (found nothing to change)"
	}
	r.log.Add(history.Event{Fault: op.Kind + ": " + view.Label})
	return writes, err
}

func (r *run) changeChildren(ctx context.Context, op *plan.Op, view judge.View) ([]history.Write, int, error) {
	resource, err := r.client.Resource(op.Child.Kind)
	if err != nil {
		return nil, 0, err
	}
	var all []history.Write
	for _, child := range view.Children {
		var writes []history.Write
		if op.Verb == spec.Delete {
			writes, err = remove(ctx, resource.In(child.GetNamespace()), child.GetName(), child.GetUID())
		} else {
			child, err = patchLive(ctx, resource, child, op.Mutation, view.Scope)
			writes = writesOf(child)
		}
		if err != nil {
			return nil, 0, err
		}
		all = append(all, writes...)
	}
	return all, len(all), nil
}

func patchLive(ctx context.Context, resource kube.Resource, target *unstructured.Unstructured, m *spec.Mutation, scope *expr.Scope) (*unstructured.Unstructured, error) {
	scope.Values["child"] = target.Object
	value, err := m.Patch.Render(scope)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return patch(ctx, resource.In(target.GetNamespace()), target.GetName(), m, body)
}

// picker patches objects that it chooses by label, for one parent.
type picker struct {
	*run
	op       *plan.Op
	scope    *expr.Scope
	resource kube.Resource
	selector string
	picked   map[string]bool // by UID
	writes   []history.Write
}

func (r *run) pick(ctx context.Context, op *plan.Op, view judge.View) ([]history.Write, int, error) {
	if view.Scope == nil {
		return nil, 0, nil
	}
	p := &picker{run: r, op: op, scope: view.Scope, picked: map[string]bool{}}
	var err error
	if p.resource, err = r.client.Resource(op.Mutation.Kind); err != nil {
		return nil, 0, err
	}
	if p.selector, err = selectorOf(op.Mutation.Pick, view.Scope); err != nil {
		return nil, 0, err
	}
	_, err = r.waitInPhase(ctx, func(limit context.Context) error {
		for {
			// The time-out must not cut a patch short, or the observer would not hear of it.
			if err := p.search(ctx); err != nil || len(p.picked) == op.Mutation.Pick.Count {
				return err
			}
			if err := sleep(limit, pickInterval); err != nil {
				return err
			}
		}
	})
	return p.writes, len(p.picked), err
}

func selectorOf(pick *spec.Pick, scope *expr.Scope) (string, error) {
	value, err := pick.Labels.Render(scope)
	if err != nil {
		return "", err
	}
	entries, _ := value.(map[string]any)
	if len(entries) == 0 {
		return "", errors.New("pick has no label to choose by")
	}
	set := labels.Set{}
	for key, item := range entries {
		set[key] = expr.Format(item)
	}
	selector, err := labels.ValidatedSelectorFromSet(set)
	if err != nil {
		return "", fmt.Errorf("the labels of pick: %w", err)
	}
	return selector.String(), nil
}

// search runs for one parent at a time, so that two never take the same object.
func (p *picker) search(ctx context.Context) error {
	p.picking.Lock()
	defer p.picking.Unlock()
	list, err := p.resource.Dynamic().List(ctx, metav1.ListOptions{LabelSelector: p.selector})
	if err != nil {
		return err
	}
	m := p.op.Mutation
	for i := 0; i < len(list.Items) && len(p.picked) < m.Pick.Count; i++ {
		candidate := &list.Items[i]
		if !p.client.Ours(candidate) {
			continue
		}
		p.scope.Values["child"] = candidate.Object
		fits, err := m.Pick.Where.Holds(p.scope)
		if errors.Is(err, expr.ErrTooCostly) {
			return err
		}
		if !fits || candidate.GetDeletionTimestamp() != nil || p.picked[string(candidate.GetUID())] {
			continue
		}
		stored, err := patchLive(ctx, p.resource, candidate, m, p.scope)
		if err != nil {
			return err
		}
		if stored == nil {
			continue
		}
		p.picked[string(stored.GetUID())] = true
		if p.observer.IsChild(p.op.Object, stored) {
			p.writes = append(p.writes, judge.Stored(stored))
		}
	}
	return nil
}
