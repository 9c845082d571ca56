package observer

import (
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/workloads/internal/kube"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// source is what one watch is for: the objects of a kind, or a set's children.
type source struct {
	kind  schema.GroupVersionKind
	set   *spec.Set
	child *spec.Child
}

type event struct {
	*source
	object  *unstructured.Unstructured
	deleted bool
	at      time.Time
}

// inbox has no bound, so that judging never holds up a watch and makes its next stamp late.
type inbox struct {
	mu     sync.Mutex
	events []event
	ready  chan struct{}
}

func (in *inbox) put(from *source, object *unstructured.Unstructured, deleted bool) {
	in.mu.Lock()
	in.events = append(in.events, event{from, object, deleted, time.Now()})
	in.mu.Unlock()
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

func (in *inbox) take() []event {
	in.mu.Lock()
	defer in.mu.Unlock()
	events := in.events
	in.events = nil
	return events
}

func (o *Observer) watchAll(client *kube.Client, p *plan.Plan) error {
	watched := map[schema.GroupKind]bool{}
	for _, set := range p.Spec.Sets {
		resource, err := client.Resource(set.Kind)
		if err == nil && !watched[set.Kind.GroupKind()] {
			err = o.watch(resource, &source{kind: set.Kind}, "")
		}
		o.namespaced[set], watched[set.Kind.GroupKind()] = resource.Namespaced, true
		for _, child := range set.Children {
			if err == nil {
				resource, err = client.Resource(child.Kind)
			}
			if err == nil {
				err = o.watch(resource, &source{child.Kind, set, child}, child.Selector.String())
			}
		}
		if err != nil {
			return set.Node.Errorf("%w", err)
		}
	}
	return nil
}

// watch never lists again: events that are lost cannot be timed.
func (o *Observer) watch(resource kube.Resource, from *source, selector string) error {
	list, err := resource.List(o.ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return fmt.Errorf("list each %s: %w", from.kind.Kind, err)
	}
	for i := range list.Items {
		if resource.Ours(&list.Items[i]) {
			list.Items[i].SetManagedFields(nil) // as a watch gives it
			o.events.put(from, &list.Items[i], false)
		}
	}
	version := list.GetResourceVersion()
	o.tasks.Go(func() {
		err := resource.Follow(o.ctx, version, selector, func(object *unstructured.Unstructured, deleted bool) {
			if resource.Ours(object) {
				o.events.put(from, object, deleted)
			}
		})
		o.fail(fmt.Errorf("the observer lost its watch of each %s: %w", from.kind.Kind, err))
	})
	return nil
}
