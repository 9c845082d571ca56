package reconcilers

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/syncmap"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// trigger has the fields of Fission's triggers and canary configs that the model reads.
type trigger struct {
	Spec struct {
		Type, Trigger, NewFunction, OldFunction, Duration string
		WeightIncrement                                   int64
	}
	Status struct{ Conditions []metav1.Condition }
}

func parseTrigger(obj *unstructured.Unstructured) (t trigger) {
	data, _ := obj.MarshalJSON()
	_ = json.Unmarshal(data, &t) // A field of another type counts as unset.
	return t
}

// setConditions reports whether it changed one.
func setConditions(obj *unstructured.Unstructured, reason string, wanted map[string]metav1.ConditionStatus) (changed bool) {
	conditions := parseTrigger(obj).Status.Conditions
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		changed = meta.SetStatusCondition(&conditions, metav1.Condition{Type: name, Status: wanted[name], Reason: reason, ObservedGeneration: obj.GetGeneration()}) || changed
	}
	obj.Object["status"], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(&struct {
		Conditions []metav1.Condition `json:"conditions"`
	}{conditions})
	return changed
}

// subscriber keeps something running for each object, and starts it anew on every reconcile. As in Fission, a status
// update that fails is not tried again.
func subscriber(d Deps, condition string, start func(own context.Context, obj *unstructured.Unstructured) error) reconcile.Reconciler {
	var running syncmap.Map[types.NamespacedName, context.CancelFunc]
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if stop, ok := running.Take(req.NamespacedName); ok {
			stop()
		}
		obj := d.Object.DeepCopyObject().(*unstructured.Unstructured)
		if err := d.Client.Get(ctx, req.NamespacedName, obj); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		own, stop := context.WithCancel(ctx)
		running.Set(req.NamespacedName, stop)
		err := start(own, obj)
		if err == nil && setConditions(obj, condition, map[string]metav1.ConditionStatus{condition: metav1.ConditionTrue, "Ready": metav1.ConditionTrue}) {
			_ = d.Client.Status().Update(ctx, obj)
		}
		return reconcile.Result{}, err
	})
}

// publisher and schedule stand for the goroutines that would invoke a Function.
func publisher(ended <-chan struct{}) { <-ended }
func schedule(ctx context.Context)    { <-ctx.Done() }

// timer starts a publisher with each schedule, and never stops it. That leak is Fission's.
func timer(d Deps) reconcile.Reconciler {
	return subscriber(d, "Scheduled", func(own context.Context, _ *unstructured.Unstructured) error {
		go publisher(d.Ended)
		go schedule(own)
		return nil
	})
}

// kubewatcher opens a watch for each trigger. They share one publisher.
func kubewatcher(d Deps) reconcile.Reconciler {
	go publisher(d.Ended)
	return subscriber(d, "Subscribed", func(own context.Context, obj *unstructured.Unstructured) error {
		group, resource := d.Kube.CoreV1().RESTClient(), strings.ToLower(parseTrigger(obj).Spec.Type)+"s"
		if resource == "jobs" {
			group = d.Kube.BatchV1().RESTClient()
		}
		request := group.Get().Namespace(obj.GetNamespace()).Resource(resource).Param("watch", "true")
		events, err := request.Watch(own)
		go func(events watch.Interface, err error) {
			for ; err == nil; events, err = request.Watch(own) {
				for range events.ResultChan() { //nolint:revive // No router takes them.
				}
			}
		}(events, err)
		return err
	})
}

// canary moves the first share of an HTTPTrigger's traffic to the new Function. It then waits for figures of that
// traffic, which never come.
func canary(d Deps) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		obj, route := d.Object.DeepCopyObject().(*unstructured.Unstructured), &unstructured.Unstructured{}
		route.SetGroupVersionKind(v1.GroupVersion.WithKind("HTTPTrigger"))
		err := d.Client.Get(ctx, req.NamespacedName, obj)
		spec := parseTrigger(obj).Spec
		interval, _ := time.ParseDuration(spec.Duration)
		if err != nil || interval <= 0 || spec.WeightIncrement <= 0 {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		key, at := client.ObjectKey{Namespace: req.Namespace, Name: spec.Trigger}, []string{"spec", "functionref", "functionweights"}
		_ = d.Client.Get(ctx, key, route) // Like any failure of a step, this waits for the next.
		if weights, found, _ := unstructured.NestedMap(route.Object, at...); found && cmp.Or[any](weights[spec.NewFunction], int64(0)) == int64(0) {
			old, _ := weights[spec.OldFunction].(int64)
			weights[spec.NewFunction], weights[spec.OldFunction] = min(100, spec.WeightIncrement), max(0, old-spec.WeightIncrement)
			_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
				if err := cmp.Or(d.Live.Get(ctx, key, route), unstructured.SetNestedMap(route.Object, weights, at...)); err != nil {
					return err
				}
				return d.Client.Update(ctx, route)
			})
		}
		if before := obj.DeepCopy(); setConditions(obj, "InProgress", map[string]metav1.ConditionStatus{"Progressing": metav1.ConditionTrue, "Ready": metav1.ConditionFalse}) {
			_ = d.Client.Status().Patch(ctx, obj, client.MergeFrom(before))
		}
		return reconcile.Result{RequeueAfter: interval}, nil
	})
}
