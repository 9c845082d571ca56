package sim

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/lists"
)

// Every write here is conditional on the version it was decided from, and returns once the
// mirror shows it.

// writeSyncTimeout bounds that wait, in case the mirror's watch has broken.
const writeSyncTimeout = 30 * time.Second

func (m mirror[T]) create(ctx context.Context, obj T) error { return m.write(ctx, m.group.Post(), obj) }

func (m mirror[T]) update(ctx context.Context, obj T) error {
	return m.write(ctx, m.group.Put().Name(obj.GetName()), obj)
}

func (m mirror[T]) updateStatus(ctx context.Context, obj T) error {
	return m.write(ctx, m.group.Put().Name(obj.GetName()).SubResource("status"), obj)
}

func (m mirror[T]) write(ctx context.Context, request *rest.Request, obj T) error {
	reply, err := request.NamespaceIfScoped(obj.GetNamespace(), m.kind.Namespaced).Resource(m.kind.Resource.Resource).Body(obj).Do(ctx).Get()
	if stored, ok := reply.(T); ok {
		m.awaitWrite(ctx, stored)
	}
	return err
}

// remove stops at the first error.
func (m mirror[T]) remove(ctx context.Context, objects ...T) error {
	for _, obj := range objects {
		if err := m.removeWith(ctx, obj, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) removeWith(ctx context.Context, obj metav1.Object, o metav1.DeleteOptions) error {
	if s.kind == podKind { // a grace period would only cost one more write
		o.GracePeriodSeconds = new(int64(0))
	}
	o.Preconditions = &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	return s.afterChange(ctx, obj, s.client.Namespace(obj.GetNamespace()).Delete(ctx, obj.GetName(), o))
}

// metadataPatch is a JSON merge patch; a nil list is left as it is.
type metadataPatch struct {
	ResourceVersion string                  `json:"resourceVersion"`
	OwnerReferences []metav1.OwnerReference `json:"ownerReferences,omitzero"`
	Finalizers      []string                `json:"finalizers,omitzero"`
}

func (s *store) patch(ctx context.Context, obj metav1.Object, patch metadataPatch) error {
	patch.ResourceVersion = obj.GetResourceVersion()
	body := kube.JSON(map[string]metadataPatch{"metadata": patch})
	_, err := s.client.Namespace(obj.GetNamespace()).Patch(ctx, obj.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	return s.afterChange(ctx, obj, err)
}

// awaitWrite waits until the store has caught up with the apiserver's reply to a write.
func (s *store) awaitWrite(ctx context.Context, reply metav1.Object) {
	ctx, cancel := context.WithTimeout(ctx, writeSyncTimeout)
	defer cancel()
	s.await(ctx, func() bool { return s.version >= kube.ParseVersion(reply.GetResourceVersion()) })
}

// afterChange takes the result of a write that replies with no version, and waits until the store no longer holds the old one.
func (s *store) afterChange(ctx context.Context, old metav1.Object, err error) error {
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, writeSyncTimeout)
	defer cancel()
	s.await(ctx, func() bool {
		now, ok := get[metav1.Object](s.objects, keyOf(old))
		return !ok || now.GetResourceVersion() != old.GetResourceVersion()
	})
	return nil
}

// live asks the apiserver, for when the store may be behind. It returns nil if the name is free or another UID has it.
func (s *store) live(ctx context.Context, namespace, name string, uid types.UID) (metav1.Object, error) {
	if !s.kind.Namespaced {
		namespace = ""
	}
	obj, err := s.client.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || obj.UID != uid {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// without returns a new list, never nil, that lacks the items to drop.
func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), drop)
}

func disown(child metav1.Object, owner types.UID) metadataPatch {
	return metadataPatch{OwnerReferences: without(child.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner })}
}

// firstOf returns the first item that matches, or the zero value.
func firstOf[T any](items []T, matches func(T) bool) T {
	first, _ := lists.Find(items, matches)
	return first
}
