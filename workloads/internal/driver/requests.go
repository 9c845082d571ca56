package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// errBlocked means that the object's predecessor of the same name would not go.
var errBlocked = errors.New("blocked by a terminating object")

// send carries out an operation, and logs its beginning and how it went.
func (r *run) send(ctx context.Context, op *plan.Op, planned time.Time, lag time.Duration) error {
	o := &r.objects[op.Object.ID]
	begun := &history.Operation{
		Object: op.Object.ID, Name: r.observer.Name(op.Object), Kind: op.Kind, Verb: string(op.Verb), Effect: op.Effect,
		Planned: planned.Sub(r.log.Started()), Lag: lag,
	}
	if op.Child != nil {
		begun.Child = op.Child.Name
	}
	r.log.Add(history.Event{Operation: begun})
	writes, err := r.write(ctx, o, op)
	sent := &history.Sent{Object: op.Object.ID, Writes: writes, Failed: err != nil}
	if refused := new(apierrors.StatusError); op.Object.Set.MayBeRefused && errors.As(err, &refused) {
		if op.Verb == spec.Create {
			o.refused = err
		}
		sent.Writes, sent.Refused, err = nil, cmp.Or(refused.Error(), "no reason was given"), nil
	}
	r.log.Add(history.Event{Sent: sent})
	if err == nil || errors.Is(err, errBlocked) {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op.Kind, begun.Name, err)
}

func (r *run) write(ctx context.Context, o *object, op *plan.Op) ([]history.Write, error) {
	kind := op.Object.Set.Kind
	if op.Child != nil {
		kind = op.Child.Kind
	} else if op.Mutation != nil {
		kind = op.Mutation.Kind
	}
	resource, err := r.client.Resource(kind)
	if err != nil {
		return nil, err
	}
	switch api := resource.In(op.Object.Home()); {
	case op.Verb == spec.Create && op.Object.Within != nil && r.objects[op.Object.Within.ID].blocked:
		o.blocked = true
		return nil, errBlocked
	case op.Verb == spec.Create:
		return r.create(ctx, api, o, op)
	case o.refused != nil:
		return nil, o.refused
	case o.blocked:
		return nil, errBlocked
	case op.Child != nil || op.Mutation != nil && op.Mutation.Live():
		return r.tamper(ctx, op, resource)
	case op.Verb == spec.Delete:
		return remove(ctx, api, op.Object.Name, o.uid)
	default:
		stored, err := patch(ctx, api, op.Object.Name, op.Mutation, op.Body)
		return writesOf(stored), err
	}
}

func (r *run) create(ctx context.Context, api kube.Resource, o *object, op *plan.Op) ([]history.Write, error) {
	stored, err := api.Create(ctx, op.Body)
	if apierrors.IsAlreadyExists(err) && o.uid != "" {
		var gone bool
		if gone, err = r.await(ctx, func(j *judge.Judge) bool { return j.Gone(op.Object, o.uid) }); gone {
			stored, err = api.Create(ctx, op.Body)
		} else if err == nil {
			o.blocked, err = true, errBlocked
		}
	}
	if err != nil {
		return nil, err
	}
	o.uid, o.refused, o.blocked = stored.GetUID(), nil, false
	return writesOf(stored), nil
}

// patch sends no resourceVersion, so it cannot conflict with the subject, and leaves alone what it does not name.
// It returns nil if the object is gone.
func patch(ctx context.Context, api kube.Resource, name string, m *spec.Mutation, body []byte) (*unstructured.Unstructured, error) {
	kind := types.MergePatchType
	if bytes.HasPrefix(body, []byte("[")) {
		kind = types.JSONPatchType
	}
	stored, err := api.Patch(ctx, name, m.Subresource, kind, body)
	if !apierrors.IsNotFound(err) {
		return stored, err
	}
	if m.Subresource != "" {
		if _, err := api.Dynamic().Get(ctx, name, metav1.GetOptions{}); err == nil {
			return nil, fmt.Errorf("the resource has no %s subresource", m.Subresource)
		}
	}
	return nil, nil
}

func writesOf(stored *unstructured.Unstructured) []history.Write {
	if stored == nil {
		return nil
	}
	return []history.Write{judge.Stored(stored)}
}

// remove writes nothing if that incarnation is gone already.
func remove(ctx context.Context, api kube.Resource, name string, uid types.UID) ([]history.Write, error) {
	err := api.Dynamic().Delete(ctx, name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil, nil
	}
	return []history.Write{{UID: uid, Deleted: true}}, err
}
