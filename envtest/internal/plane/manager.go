package plane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StartControllerManager runs those controllers of kube-controller-manager that the simulator also has, and returns
// once it rolls out and collects.
func (p *Plane) StartControllerManager(ctx context.Context, binary string) error {
	kubeconfig, serverCA := filepath.Join(p.work.Path, "admin.kubeconfig"), filepath.Join(p.work.Path, "server-ca.crt")
	tokenKey := filepath.Join(p.work.Path, "sa-signer.key") // where envtest puts the apiserver's
	if err := errors.Join(os.WriteFile(kubeconfig, p.Kubeconfig(), 0o600), os.WriteFile(serverCA, p.Config().CAData, 0o600)); err != nil {
		return err
	}
	guarded, err := p.guardHostPaths(ctx)
	if err != nil {
		return fmt.Errorf("creating the admission policy %s: %w", hostPathPolicy, err)
	}
	manager, err := p.add("kube-controller-manager", binary)
	if err != nil {
		return err
	}
	cmd := exec.Command(manager.launcher, controllerManagerArgs(kubeconfig, serverCA, tokenKey, guarded)...)
	cmd.Stdout, cmd.Stderr = manager.output, manager.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", manager.name, err)
	}
	go func() { _ = cmd.Wait() }() // watch reports its end
	p.watch(manager)
	if err := probeControllers(ctx, p.Client.AppsV1()); err != nil {
		return fmt.Errorf("%w: %w", err, manager.explain("did not get ready"))
	}
	if guarded {
		return p.awaitHostPathGuard(ctx)
	}
	return nil
}

// probeControllers has a Deployment of no Pods rolled out and then collected.
func probeControllers(ctx context.Context, apps appsclient.AppsV1Interface) error {
	const name = "reconbench-probe"
	deployments, labels := apps.Deployments(metav1.NamespaceDefault), map[string]string{"app": name}
	_, err := deployments.Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: "none"}}},
			},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		sets, err := apps.ReplicaSets(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
		return err == nil && len(sets.Items) > 0 && sets.Items[0].Status.ObservedGeneration > 0, err
	})
	if err != nil {
		return err
	}
	if err := deployments.Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		_, err := deployments.Get(ctx, name, metav1.GetOptions{})
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}
