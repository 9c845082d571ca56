package envtest

import (
	"context"
	"fmt"

	"github.com/reconbench/reconbench/internal/lists"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

// InstallCRDs creates or replaces CRDs, and returns once they are served. It does not work on an existing cluster.
func (c *Cluster) InstallCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	// Creating a CRD overwrites it with the reply, and the caller may use it for the next cluster.
	crds = lists.Map(crds, (*apiextensionsv1.CustomResourceDefinition).DeepCopy)
	for _, crd := range crds {
		crd.ResourceVersion = "" // of the cluster that it was exported from; a create refuses one
	}
	if err := crenvtest.CreateCRDs(c.config, crds); err != nil {
		return err
	}
	for _, crd := range crds {
		if err := c.plane.Client.Backdate(ctx, crd.Name); err != nil {
			return fmt.Errorf("installing CRD %s: %w", crd.Name, err)
		}
	}
	return c.plane.Client.AwaitDiscovery(crds...)
}

// install puts the CRDs and the namespaces on a new control plane.
func (c *Cluster) install(ctx context.Context, o Options) error {
	if err := c.InstallCRDs(ctx, o.CRDs); err != nil {
		return err
	}
	for _, name := range o.Namespaces {
		_, err := c.plane.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating namespace %q: %w", name, err)
		}
	}
	return nil
}

// checkNoneToConvert fails if objects are left that a webhook converts. The apiserver has a cache for each version,
// and with the webhook gone it could not tell those caches of the objects' end.
func (c *Cluster) checkNoneToConvert(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		if conversion := crd.Spec.Conversion; conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter || len(crd.Spec.Versions) < 2 {
			continue
		}
		stored, _ := apihelpers.GetCRDStorageVersion(crd) // It is installed, so it has one.
		left, err := c.plane.Client.HasObjects(ctx, schema.GroupVersionResource{Group: crd.Spec.Group, Version: stored, Resource: crd.Spec.Names.Plural})
		if err != nil {
			return fmt.Errorf("listing %s: %w", crd.Name, err)
		}
		if left {
			return fmt.Errorf("%s were left, which need a conversion webhook", crd.Name)
		}
	}
	return nil
}
