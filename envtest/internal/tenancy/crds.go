package tenancy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/lists"
)

// installCRD leaves one of that name that the cluster has as it is.
func (c *Claim) installCRD(ctx context.Context, wanted *apiextensionsv1.CustomResourceDefinition) error {
	labelled := wanted.DeepCopy()
	labelled.ResourceVersion, labelled.ManagedFields = "", nil
	metav1.SetMetaDataLabel(&labelled.ObjectMeta, trialLabel, c.id)
	var crd *apiextensionsv1.CustomResourceDefinition
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (_ bool, err error) {
		if crd, err = c.client.CRDs.Get(ctx, wanted.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return err == nil && crd.DeletionTimestamp == nil, err
		}
		if crd, err = c.client.CRDs.Create(context.WithoutCancel(ctx), labelled, metav1.CreateOptions{}); err != nil {
			return false, client.IgnoreAlreadyExists(err)
		}
		return true, c.client.Backdate(ctx, crd.Name)
	})
	if err != nil {
		return err
	}
	if crd.Labels[trialLabel] != c.id && !sameSpec(wanted, crd) {
		c.Notes = append(c.Notes, fmt.Sprintf("The cluster's CRD %s differs from the one asked for, and is used as it is.", crd.Name))
	}
	return c.client.AwaitDiscovery(crd)
}

// sameSpec reports whether the cluster's CRD is what installing the wanted one would give.
func sameSpec(wanted, stored *apiextensionsv1.CustomResourceDefinition) bool {
	wanted = wanted.DeepCopy()
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(wanted)
	return apiequality.Semantic.DeepEqual(wanted.Spec, stored.Spec)
}

// removeCRDs removes those that a run installed and no trial uses, whichever run that was: the last to leave does it.
func (c Client) removeCRDs(ctx context.Context, note func(string)) error {
	list, err := c.CRDs.List(ctx, metav1.ListOptions{LabelSelector: trialLabel})
	if err != nil {
		return fmt.Errorf("listing CRDs: %w", err)
	}
	trials, err := c.trials(ctx)
	if err != nil {
		return err
	}
	var used []string
	for _, namespaces := range trials {
		used = append(used, strings.Split(namespaces[0].Annotations[crdsAnnotation], ",")...)
	}
	for _, crd := range list.Items {
		if slices.Contains(used, crd.Name) {
			continue
		}
		reason, err := c.reasonToKeep(ctx, &crd)
		switch {
		case err == nil && reason == "":
			err = c.deleteCRD(ctx, &crd)
		case err == nil:
			note(fmt.Sprintf("The CRD %s, which reconbench installed, stays for good: %s.", crd.Name, reason))
			_, err = c.CRDs.Patch(ctx, crd.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, trialLabel), metav1.PatchOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("removing the CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func (c Client) reasonToKeep(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) (string, error) {
	kind, served := kube.CustomKind(crd)
	writers := lists.Filter(crd.ManagedFields, func(m metav1.ManagedFieldsEntry) bool { return m.Subresource == "" })
	switch {
	case crd.DeletionTimestamp != nil:
		return "", nil
	case crd.Generation > 1, len(writers) > 1: // An installer that applies the same spec leaves the generation as it is.
		return "someone has changed or applied it", nil
	case !served:
		return "", nil // it never had an object
	}
	if used, err := c.HasObjects(ctx, kind.Resource); !used {
		return "", err
	}
	return "someone else has objects of it", nil
}

func (c Client) deleteCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := c.CRDs.Delete(ctx, crd.Name, *metav1.NewPreconditionDeleteOptions(string(crd.UID))); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		stored, err := c.CRDs.Get(ctx, crd.Name, metav1.GetOptions{})
		return err == nil && stored.UID != crd.UID, err // not found, which the caller takes as success, ends it too
	})
}
