package backend

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// resource is the part of a typed client that the backends share code over.
type resource[T client.Object] interface {
	deleter
	Get(ctx context.Context, name string, opts metav1.GetOptions) (T, error)
	Create(ctx context.Context, obj T, opts metav1.CreateOptions) (T, error)
	Update(ctx context.Context, obj T, opts metav1.UpdateOptions) (T, error)
}

type deleter interface {
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// origin says how ensure obtained an object.
type origin int

const (
	found origin = iota
	created
	adopted
)

// ensure creates want if it is absent. An object of another process gets want's metadata and whatever copySpec gives
// it. One of this process is left as it is. A conflict is retried here, because the start-up sweep deletes what
// adoption missed, and a status write is enough to cause one.
func ensure[T client.Object](ctx context.Context, api resource[T], want T, copySpec func(have T)) (have T, from origin, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		have, from, err = ensureOnce(ctx, api, want, copySpec)
		return err
	})
	return have, from, err
}

func ensureOnce[T client.Object](ctx context.Context, api resource[T], want T, copySpec func(have T)) (T, origin, error) {
	have, err := api.Get(ctx, want.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if have, err = api.Create(ctx, want, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			return have, created, err
		}
		have, err = api.Get(ctx, want.GetName(), metav1.GetOptions{})
	}
	if err != nil || instanceOf(have) == instanceOf(want) {
		return have, found, err
	}
	copyMeta(have, want)
	copySpec(have)
	have, err = api.Update(ctx, have, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) { // The start-up sweep was quicker.
		have, err = api.Create(ctx, want, metav1.CreateOptions{})
		return have, created, err
	}
	return have, adopted, err
}

func copyMeta(to, from metav1.Object) {
	to.SetLabels(from.GetLabels())
	to.SetAnnotations(from.GetAnnotations())
	to.SetOwnerReferences(from.GetOwnerReferences())
}

func instanceOf(obj metav1.Object) string { return obj.GetAnnotations()[objects.InstanceAnnotation] }

func inBackground() metav1.DeleteOptions {
	return metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
}

// remove deletes an object that may be gone already.
func remove(ctx context.Context, api deleter, name string) error {
	return client.IgnoreNotFound(api.Delete(ctx, name, inBackground()))
}

func matching(set labels.Set) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: set.String()}
}
