package greeting

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Reconciler writes a Greeting's ConfigMap.
//
// +kubebuilder:object:generate=false
type Reconciler struct {
	Client client.Client
}

// Register runs r for every change to a Greeting's spec.
func Register(mgr ctrl.Manager, r reconcile.ObjectReconciler[*Greeting]) error {
	AddToScheme(mgr.GetScheme())
	return ctrl.NewControllerManagedBy(mgr).
		For(&Greeting{}).
		WithEventFilter(predicate.GenerationChangedPredicate{}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), r))
}

// Reconcile implements reconcile.ObjectReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, g *Greeting) (ctrl.Result, error) {
	message := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name}}
	if _, err := ctrl.CreateOrUpdate(ctx, r.Client, message, func() error {
		message.Data = map[string]string{"message": "Hello, " + g.Spec.Name}
		return ctrl.SetControllerReference(g, message, r.Client.Scheme())
	}); err != nil {
		return ctrl.Result{}, fmt.Errorf("writing the message: %w", err)
	}
	patch := client.MergeFrom(g.DeepCopy())
	g.Status.ObservedGeneration = g.Generation
	return ctrl.Result{}, client.IgnoreNotFound(r.Client.Status().Patch(ctx, g, patch))
}
