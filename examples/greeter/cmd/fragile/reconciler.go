package main

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconbench/reconbench/examples/greeter/internal/greeting"
)

const finalizer = "examples.reconbench.test/directory"

// reconciler keeps, for each Greeting, an account with a generated name, a message, a server, and an entry in the
// directory. The entry has no owner, as if it were in another system. There is one worker, so nothing needs a lock.
type reconciler struct {
	client.Client
	live client.Reader
	bug  string
	// handled has the generation of each Greeting that was last worked through.
	handled  map[string]int64
	degraded bool
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	g := &greeting.Greeting{}
	if err := r.Get(ctx, request.NamespacedName, g); apierrors.IsNotFound(err) {
		delete(r.handled, request.String())
		if r.isUnguarded() {
			err = r.Delete(ctx, entryOf(request.Namespace, request.Name))
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	} else if err != nil {
		return ctrl.Result{}, err
	}
	// The bug: a name and a generation do not tell a Greeting from its successor.
	if r.bug == "relist" && r.handled[request.String()] == g.Generation {
		return ctrl.Result{}, nil
	}
	if !g.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, g)
	}
	for _, step := range []func(context.Context, *greeting.Greeting) error{r.guard, r.keepAccount, r.keepMessage, r.keepServer, r.keepStatus} {
		if err := step(ctx, g); err != nil {
			if r.bug == "panic" && apierrors.IsInternalError(err) {
				panic("the apiserver never fails")
			}
			r.degraded = r.degraded || r.bug == "loop" && apierrors.IsInternalError(err)
			return ctrl.Result{}, err
		}
	}
	r.handled[request.String()] = g.Generation
	if r.degraded { // The bug: nothing clears this.
		return ctrl.Result{RequeueAfter: 20 * time.Millisecond}, nil
	}
	return ctrl.Result{}, nil
}

// isUnguarded is true of the versions that have no finalizer, and remove the entry when they see the delete.
func (r *reconciler) isUnguarded() bool { return r.bug == "downtime" || r.bug == "relist" }

func entryOf(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name + "-entry"}}
}

func (r *reconciler) guard(ctx context.Context, g *greeting.Greeting) error {
	if r.isUnguarded() || !controllerutil.AddFinalizer(g, finalizer) {
		return nil
	}
	return r.Update(ctx, g)
}

func (r *reconciler) finalize(ctx context.Context, g *greeting.Greeting) error {
	// The bug: an error is taken for an entry that is gone.
	if err := client.IgnoreNotFound(r.Delete(ctx, entryOf(g.Namespace, g.Name))); err != nil && r.bug != "refusal" {
		return err
	}
	controllerutil.RemoveFinalizer(g, finalizer)
	return client.IgnoreNotFound(r.Update(ctx, g))
}

func (r *reconciler) keepAccount(ctx context.Context, g *greeting.Greeting) error {
	reader, labels := r.live, client.MatchingLabels{"greeting": string(g.UID)}
	if r.bug == "lag" { // The bug: the cache may not have the account that was just made.
		reader = r.Client
	}
	var accounts corev1.ServiceAccountList
	if err := reader.List(ctx, &accounts, client.InNamespace(g.Namespace), labels); err != nil || len(accounts.Items) > 0 {
		return err
	}
	create := func() error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name + "-" + strings.ToLower(rand.Text()[:8]), Labels: labels}}
		if err := ctrl.SetControllerReference(g, account, r.Scheme()); err != nil {
			return err
		}
		return r.Create(ctx, account)
	}
	err := create()
	if err != nil && r.bug == "error" { // The bug: the first may have been stored.
		return create()
	}
	return err
}

func (r *reconciler) keepMessage(ctx context.Context, g *greeting.Greeting) error {
	message := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name}}
	done, err := ctrl.CreateOrUpdate(ctx, r.Client, message, func() error {
		message.Data, message.OwnerReferences = map[string]string{"message": "Hello, " + g.Spec.Name}, nil
		return ctrl.SetControllerReference(g, message, r.Scheme())
	})
	// The bug: a message that exists is taken to have its entry.
	if r.bug == "crash" && err == nil && done != controllerutil.OperationResultCreated {
		return nil
	}
	if err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(r.Create(ctx, entryOf(g.Namespace, g.Name)))
}

func (r *reconciler) keepServer(ctx context.Context, g *greeting.Greeting) error {
	server, labels := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: g.Name}}, map[string]string{"greeting": g.Name}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, server, func() error {
		pod := &server.Spec.Template
		if server.ResourceVersion == "" {
			server.Spec.Selector, pod.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
			pod.Spec.Containers = []corev1.Container{{Name: "server", Image: "example.invalid/server"}}
		} else if r.bug == "never-ready" && (server.Status.AvailableReplicas == 0 || r.handled[client.ObjectKeyFromObject(g).String()] == g.Generation) {
			return nil // The bug: it does not disturb a rollout, and does not come back to the change.
		}
		pod.Spec.Containers[0].Args, server.OwnerReferences = []string{g.Spec.Name}, nil
		return ctrl.SetControllerReference(g, server, r.Scheme())
	})
	if r.bug == "timeout" && apierrors.IsTimeout(err) { // The bug: it starts afresh, and takes a running server down for that.
		_ = r.Delete(ctx, server)
	}
	return err
}

func (r *reconciler) keepStatus(ctx context.Context, g *greeting.Greeting) error {
	if g.Status.ObservedGeneration == g.Generation {
		return nil
	}
	patch := client.MergeFromWithOptions(g.DeepCopy(), client.MergeFromWithOptimisticLock{})
	g.Status.ObservedGeneration = g.Generation
	return client.IgnoreNotFound(r.Status().Patch(ctx, g, patch))
}
