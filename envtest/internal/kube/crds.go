package kube

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

const crdPollInterval = 10 * time.Millisecond

// CustomKind returns what a CRD, which may be nil, serves. It prefers the storage version, which needs no conversion.
func CustomKind(crd *apiextensionsv1.CustomResourceDefinition) (k Kind, served bool) {
	if crd == nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return Kind{}, false
	}
	for _, version := range crd.Spec.Versions {
		if version.Served && (!served || version.Storage) {
			in := schema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}
			k, served = NewKind(in, crd.Spec.Names.Kind, crd.Spec.Names.Plural, crd.Spec.Scope == apiextensionsv1.NamespaceScoped), true
		}
	}
	return k, served
}

// HasObjects reports whether a resource has any, in any namespace.
func (c *Clients) HasObjects(ctx context.Context, resource schema.GroupVersionResource) (bool, error) {
	list, err := c.Metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	return err == nil && len(list.Items) > 0, err
}

// Backdate waits until a new CRD is established, and makes that look long past. The apiserver
// holds every create for 2 s while a CRD is under 5 s old, which would pass for a slow subject.
func (c *Clients) Backdate(ctx context.Context, name string) error {
	return wait.PollUntilContextCancel(ctx, crdPollInterval, true, func(ctx context.Context) (bool, error) {
		crd, err := c.CRDs.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		if apihelpers.IsCRDConditionFalse(crd, apiextensionsv1.NamesAccepted) {
			return false, fmt.Errorf("its names clash with another CRD's: %s", apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted).Message)
		}
		if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return false, nil
		}
		apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
		if _, err = c.CRDs.UpdateStatus(ctx, crd, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			return false, nil
		}
		return err == nil, err
	})
}

// AwaitDiscovery waits until clients can find every served version of the CRDs.
func (c *Clients) AwaitDiscovery(crds ...*apiextensionsv1.CustomResourceDefinition) error {
	if err := crenvtest.WaitForCRDs(c.config, crds, crenvtest.CRDInstallOptions{PollInterval: crdPollInterval, MaxTime: 30 * time.Second}); err != nil {
		return fmt.Errorf("waiting for CRDs to be served: %w", err)
	}
	return nil
}
