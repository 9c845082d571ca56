package reconcilers

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconbench/reconbench/topologies/internal/syncmap"
)

// Shared returns one reconciler, with one memo, for three Function controllers that each get only their own type.
// After a type switch, the new type's controller finds the old workload in the memo.
func Shared(deps Deps) reconcile.Reconciler { return &shared{merged: merged{Deps: deps}} }

type shared struct {
	merged
	// busy holds a channel for each Function in hand. A queue keeps only its own workers off one key.
	busy syncmap.Map[types.NamespacedName, chan struct{}]
}

func (r *shared) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	done := make(chan struct{})
	for {
		other, mine := r.busy.Add(req.NamespacedName, done)
		if mine {
			break
		}
		<-other
	}
	defer close(done)
	defer r.busy.Take(req.NamespacedName)
	return r.merged.Reconcile(ctx, req)
}
