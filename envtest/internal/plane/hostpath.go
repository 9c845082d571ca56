package plane

import (
	"context"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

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
