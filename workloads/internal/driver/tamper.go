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
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// pickInterval is the time between searches for objects to pick, while there are too few.
const pickInterval = 100 * time.Millisecond

// tampering is an operation on objects of the subject's: a parent's children, or those that it picks by label.
type tampering struct {
	*run
	judge.View
	op       *plan.Op
	resource kube.Resource
	picked   map[types.UID]bool
	writes   []history.Write // of the parent's children
}

// tamper changes objects behind the subject's back, and marks that as a fault.
func (r *run) tamper(ctx context.Context, op *plan.Op, resource kube.Resource) ([]history.Write, error) {
	t := &tampering{run: r, op: op, resource: resource, picked: map[types.UID]bool{}}
	_, err := r.await(ctx, func(j *judge.Judge) (current bool) {
		t.View, current = j.View(op)
		return current
	})
	switch {
	case err != nil:
		return nil, err
	case op.Child != nil:
		err = t.changeChildren(ctx)
	case t.Scope != nil:
		err = t.pick(ctx)
	}
	if len(t.picked)+len(t.writes) == 0 {
		t.Label += " (found nothing to change)"
	}
	r.log.Add(history.Event{Fault: op.Kind + ": " + t.Label})
	return t.writes, err
}

func (t *tampering) changeChildren(ctx context.Context) (err error) {
	for _, child := range t.Children {
		var writes []history.Write
		if t.op.Verb == spec.Delete {
			writes, err = remove(ctx, t.resource.In(child.GetNamespace()), child.GetName(), child.GetUID())
		} else {
			child, err = t.patch(ctx, child)
			writes = writesOf(child)
		}
		if err != nil {
			return err
		}
		t.writes = append(t.writes, writes...)
	}
	return nil
}

func (t *tampering) patch(ctx context.Context, target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	t.Scope.Values["child"] = target.Object
	value, err := t.op.Mutation.Patch.Render(t.Scope)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return patch(ctx, t.resource.In(target.GetNamespace()), target.GetName(), t.op.Mutation, body)
}

func (t *tampering) pick(ctx context.Context) error {
	selector, err := selectorOf(t.op.Mutation.Pick, t.Scope)
	if err != nil {
		return err
	}
	_, err = t.waitInPhase(ctx, func(limit context.Context) error {
		for {
			// The time-out must not cut a patch short, or the observer would not hear of it.
			if err := t.search(ctx, selector); err != nil || len(t.picked) == t.op.Mutation.Pick.Count {
				return err
			}
			if err := sleep(limit, pickInterval); err != nil {
				return err
			}
		}
	})
	return err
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
func (t *tampering) search(ctx context.Context, selector string) error {
	t.picking.Lock()
	defer t.picking.Unlock()
	list, err := t.resource.Dynamic().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return err
	}
	m := t.op.Mutation
	for i := 0; i < len(list.Items) && len(t.picked) < m.Pick.Count; i++ {
		candidate := &list.Items[i]
		if !t.client.Ours(candidate) {
			continue
		}
		t.Scope.Values["child"] = candidate.Object
		fits, err := m.Pick.Where.Holds(t.Scope)
		if errors.Is(err, expr.ErrTooCostly) {
			return err
		}
		if !fits || candidate.GetDeletionTimestamp() != nil || t.picked[candidate.GetUID()] {
			continue
		}
		stored, err := t.patch(ctx, candidate)
		if err != nil {
			return err
		}
		if stored == nil {
			continue
		}
		t.picked[stored.GetUID()] = true
		if t.observer.Holds(func(j *judge.Judge) bool { return j.IsChild(t.op.Object, stored) }) {
			t.writes = append(t.writes, judge.Stored(stored))
		}
	}
	return nil
}
