package envtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

const crdPollInterval = 10 * time.Millisecond

func installCRDs(ctx context.Context, cfg *rest.Config, given []*apiextensionsv1.CustomResourceDefinition) error {
	if len(given) == 0 {
		return nil
	}
	client, err := crdclient.NewForConfig(cfg)
	if err != nil {
		return err
	}
	// Creating a CRD overwrites it with the reply, and the caller may use it for the next cluster.
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(given))
	for i, crd := range given {
		crds[i] = crd.DeepCopy()
		crds[i].ResourceVersion = "" // of the cluster that it was exported from; a create refuses one
	}
	if err := crenvtest.CreateCRDs(cfg, crds); err != nil {
		return err
	}
	for _, crd := range crds {
		err := wait.PollUntilContextCancel(ctx, crdPollInterval, true, func(ctx context.Context) (bool, error) {
			return backdate(ctx, client.CustomResourceDefinitions(), crd.Name)
		})
		if err != nil {
			return fmt.Errorf("installing CRD %s: %w", crd.Name, err)
		}
	}
	return awaitDiscovery(ctx, client.RESTClient(), crds)
}

// backdate reports whether the CRD is established, and makes that look long past. The apiserver
// holds every create for 2 s while a CRD is under 5 s old, which would pass for a slow subject.
func backdate(ctx context.Context, client crdclient.CustomResourceDefinitionInterface, name string) (bool, error) {
	crd, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	if names := apihelpers.FindCRDCondition(crd, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
		return false, fmt.Errorf("its names clash with another CRD's: %s", names.Message)
	}
	if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return false, nil
	}
	apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
	if _, err = client.UpdateStatus(ctx, crd, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

func createNamespaces(ctx context.Context, cfg *rest.Config, names []string) error {
	client, err := coreclient.NewForConfig(cfg)
	if err != nil {
		return err
	}
	for _, name := range names {
		_, err := client.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating namespace %q: %w", name, err)
		}
	}
	return nil
}

// checkNoneToConvert fails if objects are left that a webhook converts. The apiserver has a cache for each version,
// and with the webhook gone it could not tell those caches of the objects' end.
func checkNoneToConvert(ctx context.Context, cfg *rest.Config, crds []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		if c := crd.Spec.Conversion; c == nil || c.Strategy != apiextensionsv1.WebhookConverter || len(crd.Spec.Versions) < 2 {
			continue
		}
		client, err := metadata.NewForConfig(cfg)
		if err != nil {
			return err
		}
		stored, _ := apihelpers.GetCRDStorageVersion(crd) // It is installed, so it has one.
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: stored, Resource: crd.Spec.Names.Plural}
		left, err := client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return fmt.Errorf("listing %s: %w", crd.Name, err)
		}
		if len(left.Items) > 0 {
			return fmt.Errorf("%s were left, which need a conversion webhook", crd.Name)
		}
	}
	return nil
}

// awaitDiscovery waits until clients can find every served version of the CRDs.
func awaitDiscovery(ctx context.Context, client rest.Interface, crds []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			err := wait.PollUntilContextCancel(ctx, crdPollInterval, true, func(ctx context.Context) (bool, error) {
				var list metav1.APIResourceList
				err := client.Get().AbsPath("apis", crd.Spec.Group, version.Name).Do(ctx).Into(&list)
				if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
					return false, nil
				}
				return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural }), err
			})
			if err != nil {
				return fmt.Errorf("waiting for %s of CRD %s to be served: %w", version.Name, crd.Name, err)
			}
		}
	}
	return nil
}
