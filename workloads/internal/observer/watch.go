package observer

import (
	"fmt"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// watchDeclared watches the kinds of the plan's objects and of their children. The judge cannot do without them, so a
// lost watch ends the trial.
func (o *Observer) watchDeclared(sets []*spec.Set) error {
	watched := map[schema.GroupVersionKind]bool{}
	for _, set := range sets {
		for _, kind := range set.Kinds() {
			if watched[kind] {
				continue
			}
			watched[kind] = true
			resource, err := o.client.Resource(kind)
			if err != nil {
				return set.Node.Errorf("%w", err)
			}
			lost := func(err error) { o.fail(fmt.Errorf("the observer lost its watch of each %s: %w", kind.Kind, err)) }
			if err := o.follow(resource, metav1.ListOptions{}, o.client.Ours, lost); err != nil {
				return set.Node.Errorf("list each %s: %w", kind.Kind, err)
			}
			o.watchOf(resource.Name.GroupResource()).Do(func() {})
		}
	}
	return nil
}

// Watch returns once changes to a resource are recorded, or the history says why they are not.
func (o *Observer) Watch(resource schema.GroupVersionResource) {
	name := resource.GroupResource()
	o.watchOf(name).Do(func() {
		unwatched := func(err error) {
			if o.ctx.Err() == nil {
				o.log.Add(history.Event{Unwatched: &history.Unwatched{Resource: name.String(), Reason: err.Error()}})
			}
		}
		for _, objects := range o.client.Own(resource) {
			// A list from the apiserver's cache keeps the subject waiting least. The watch brings what it lacks.
			switch err := o.follow(objects, metav1.ListOptions{ResourceVersion: "0"}, func(metav1.Object) bool { return true }, unwatched); {
			case apierrors.IsMethodNotSupported(err): // It stores nothing, as with an access review.
				return
			case apierrors.IsNotFound(err): // Its CRD may come later.
				o.watches.Delete(name)
				return
			case err != nil:
				unwatched(err)
			}
		}
	})
}

func (o *Observer) watchOf(resource schema.GroupResource) *sync.Once {
	start, _ := o.watches.LoadOrStore(resource, new(sync.Once))
	return start.(*sync.Once)
}

// follow does not go on after lost events, which cannot be timed. A change to a CRD ends its watches for good, though,
// and an upgrade makes one, as do some operators as they start. So it goes on if the objects are still as it last saw them.
func (o *Observer) follow(objects kube.Resource, options metav1.ListOptions, ours func(metav1.Object) bool, lost func(error)) error {
	list, err := objects.Dynamic().List(o.ctx, options)
	if err != nil {
		return err
	}
	changed := func(object *unstructured.Unstructured, deleted bool) {
		if ours(object) {
			e := history.ChangeOf(object, deleted)
			e.Change.Resource = objects.Name.Resource
			o.log.Add(e)
		}
	}
	for i := range list.Items {
		list.Items[i].SetManagedFields(nil) // as a watch gives it
		changed(&list.Items[i], false)
	}
	o.watchMu.Lock()
	defer o.watchMu.Unlock()
	if o.ctx.Err() == nil {
		o.tasks.Go(func() { lost(o.followFrom(objects, list, changed)) })
	}
	return nil
}

func (o *Observer) followFrom(objects kube.Resource, list *unstructured.UnstructuredList, changed kube.Changed) error {
	for seen := versionsOf(list); ; {
		err := objects.Follow(o.ctx, list.GetResourceVersion(), func(object *unstructured.Unstructured, deleted bool) {
			if seen[object.GetUID()] = object.GetResourceVersion(); deleted {
				delete(seen, object.GetUID())
			}
			changed(object, deleted)
		})
		if !apierrors.IsResourceExpired(err) {
			return err
		}
		now, listErr := objects.Dynamic().List(o.ctx, metav1.ListOptions{})
		if listErr != nil || now.GetResourceVersion() == list.GetResourceVersion() || !maps.Equal(versionsOf(now), seen) {
			return err
		}
		list = now
	}
}

func versionsOf(list *unstructured.UnstructuredList) map[types.UID]string {
	versions := map[types.UID]string{}
	for _, item := range list.Items {
		versions[item.GetUID()] = item.GetResourceVersion()
	}
	return versions
}
