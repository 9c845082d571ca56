package reconcilers

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/internal/lists"
	v1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/topologies/internal/objects"
)

// poolKeyPrefix marks a request for an Environment's pool. No Function's name can hold a slash.
const poolKeyPrefix = "pool/"

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

// FunctionByLabels maps a workload to the Function that its labels name, in whichever namespace that is.
func FunctionByLabels(_ context.Context, obj client.Object) []reconcile.Request {
	namespace, name := obj.GetLabels()[objects.FunctionNamespaceLabel], obj.GetLabels()[objects.FunctionNameLabel]
	if namespace == "" || name == "" {
		return nil
	}
	return []reconcile.Request{request(namespace, name)}
}

// Users maps an input to the Functions that refer to it. The cache must have the input's index.
func Users(cache client.Reader, in objects.Input) handler.MapFunc {
	return func(ctx context.Context, obj client.Object) []reconcile.Request {
		var list v1.FunctionList
		err := cache.List(ctx, &list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{in.Field: obj.GetName()}, client.UnsafeDisableDeepCopy)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Index lookup failed", "index", in.Field, "object", client.ObjectKeyFromObject(obj))
		}
		return lists.Map(list.Items, func(fn v1.Function) reconcile.Request { return request(fn.Namespace, fn.Name) })
	}
}

// PoolAndUsers maps an Environment to its pool, which it has even with no Function, and to its Functions.
func PoolAndUsers(cache client.Reader) handler.MapFunc {
	users := Users(cache, objects.Environments())
	return func(ctx context.Context, obj client.Object) []reconcile.Request {
		return append([]reconcile.Request{request(obj.GetNamespace(), poolKeyPrefix+obj.GetName())}, users(ctx, obj)...)
	}
}

// environmentOf returns the Environment behind a pool's key.
func environmentOf(req reconcile.Request) (reconcile.Request, bool) {
	name, ok := strings.CutPrefix(req.Name, poolKeyPrefix)
	return request(req.Namespace, name), ok
}
