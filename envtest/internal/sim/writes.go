package sim

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Every write here is conditional on the version it was decided from, and returns once the
// mirror shows it.

// writeWaiter waits for a write to show in a mirror of any type.
type writeWaiter interface {
	awaitChange(ctx context.Context, old metav1.Object)
}

// write calls a typed client's Create, Update or UpdateStatus.
func write[T object, O metav1.CreateOptions | metav1.UpdateOptions](ctx context.Context, m *mirror[T], call func(context.Context, T, O) (T, error), obj T) error {
	var options O
	reply, err := call(ctx, obj, options)
	if err == nil {
		m.awaitWrite(ctx, reply)
	}
	return err
}

func (c *cluster) remove(ctx context.Context, k kind, m writeWaiter, obj metav1.Object, o metav1.DeleteOptions) error {
	if k == podKind { // a grace period would only cost one more write
		o.GracePeriodSeconds = ptr.To[int64](0)
	}
	o.Preconditions = &metav1.Preconditions{UID: ptr.To(obj.GetUID()), ResourceVersion: ptr.To(obj.GetResourceVersion())}
	err := c.meta.Resource(k.resource).Namespace(obj.GetNamespace()).Delete(ctx, obj.GetName(), o)
	return afterChange(ctx, m, obj, err)
}

// metadataPatch is a JSON merge patch; a nil list is left as it is.
type metadataPatch struct {
	ResourceVersion string                  `json:"resourceVersion"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences,omitzero"`
	Finalizers      []string                `json:"finalizers,omitzero"`
}

func (c *cluster) patch(ctx context.Context, k kind, m writeWaiter, obj metav1.Object, patch metadataPatch) error {
	patch.ResourceVersion = obj.GetResourceVersion()
	body, err := json.Marshal(map[string]metadataPatch{"metadata": patch})
	if err != nil {
		return err
	}
	_, err = c.meta.Resource(k.resource).Namespace(obj.GetNamespace()).Patch(ctx, obj.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	return afterChange(ctx, m, obj, err)
}

func afterChange(ctx context.Context, m writeWaiter, obj metav1.Object, err error) error {
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	m.awaitChange(ctx, obj)
	return nil
}

// without returns a new list, never nil, that lacks the items to drop.
func without[T any](items []T, drop func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func disown(child metav1.Object, owner types.UID) metadataPatch {
	return metadataPatch{OwnerReferences: without(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner })}
}
