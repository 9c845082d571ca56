package reconcilers

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// Finalizer holds a Function until its workload is gone.
const Finalizer = "fission.io/function-cleanup"

// handleFinalizer adds or drains the finalizer of a live Function, and releases a terminating one whether or not the
// finalizer is switched on. It reports whether the reconcile ends here.
func (d Deps) handleFinalizer(ctx context.Context, fn *v1.Function, memo *functionMemo) (done bool, err error) {
	if !d.Config.KnowsFinalizer {
		return false, nil
	}
	if fn.DeletionTimestamp == nil {
		return false, d.setFinalizer(ctx, fn, d.Config.Finalizer)
	}
	if !controllerutil.ContainsFinalizer(fn, Finalizer) {
		return true, nil
	}
	if err := d.Backends.For(fn).Delete(ctx, fn); err != nil {
		return true, err
	}
	if err := d.setFinalizer(ctx, fn, false); err != nil {
		return true, err
	}
	memo.Take(client.ObjectKeyFromObject(fn))
	return true, nil
}

// setFinalizer uses a full update, as Fission does. That can conflict, and it writes a sparse spec's zero values back.
func (d Deps) setFinalizer(ctx context.Context, fn *v1.Function, present bool) error {
	change := controllerutil.RemoveFinalizer
	if present {
		change = controllerutil.AddFinalizer
	}
	if !change(fn, Finalizer) {
		return nil
	}
	if err := d.Client.Update(ctx, fn); err != nil {
		return fmt.Errorf("update the finalizer: %w", err)
	}
	return nil
}
