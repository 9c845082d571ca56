package plane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StartControllerManager runs those controllers of kube-controller-manager that the simulator also has, and returns
// once they work.
func (p *Plane) StartControllerManager(ctx context.Context, binary string) error {
	kubeconfig, serverCA := filepath.Join(p.work.Path, "admin.kubeconfig"), filepath.Join(p.work.Path, "server-ca.crt")
	tokenKey := filepath.Join(p.work.Path, "sa-signer.key") // where envtest puts the apiserver's
	if err := errors.Join(os.WriteFile(kubeconfig, p.Kubeconfig, 0o600), os.WriteFile(serverCA, p.Config.CAData, 0o600)); err != nil {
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
	if err := p.awaitCollector(ctx); err != nil {
		return fmt.Errorf("%w: %w", err, manager.explain("did not get ready"))
	}
	if guarded {
		return p.awaitHostPathGuard(ctx)
	}
	return nil
}

// awaitCollector has a ConfigMap deleted in the foreground. The garbage collector, which does that, waits for the caches
// of all the other controllers.
func (p *Plane) awaitCollector(ctx context.Context) error {
	configMaps := p.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	probe, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "reconbench-probe"}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		err := configMaps.Delete(ctx, probe.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}

// hostPathPolicy refuses a hostPath volume that is to be deleted on release. The volume binder of
// kube-controller-manager would remove that folder from this machine, and no flag stops it.
const hostPathPolicy = "reconbench-keep-host-paths"

// guardHostPaths creates the policy. It reports false on an apiserver before 1.30, which has no such policies.
func (p *Plane) guardHostPaths(ctx context.Context) (bool, error) {
	meta, admission := metav1.ObjectMeta{Name: hostPathPolicy}, p.Client.AdmissionregistrationV1()
	_, err := admission.ValidatingAdmissionPolicies().Create(ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"persistentvolumes"}},
		}}}},
		Validations: []admissionv1.Validation{{
			Expression: "!has(object.spec.hostPath) || object.spec.persistentVolumeReclaimPolicy != 'Delete'",
			Message:    "kube-controller-manager would delete this hostPath from your machine: use the reclaim policy Retain, or simulated controllers",
		}},
	}}, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = admission.ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: hostPathPolicy, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}, metav1.CreateOptions{})
	return err == nil, err
}

// awaitHostPathGuard waits until the policy is enforced, which takes up to a second.
func (p *Plane) awaitHostPathGuard(ctx context.Context) error {
	probe := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PersistentVolumeSpec{
		AccessModes:                   []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Capacity:                      corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1")},
		PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: p.work.Path}},
	}}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		_, err := p.Client.CoreV1().PersistentVolumes().Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && strings.Contains(err.Error(), hostPathPolicy) {
			return true, nil
		}
		return false, err
	})
}
