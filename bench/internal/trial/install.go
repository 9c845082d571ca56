package trial

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Install is what a subject needs in the cluster, beyond its CRDs and namespaces.
type Install struct {
	Manifests, Webhooks []*unstructured.Unstructured
	// WebhookPort is where the subject serves its webhooks, or 0 for a free port.
	WebhookPort int
	// Token asks for a token that the apiserver vouches for, with leave to read metrics and profiles.
	Token bool
}

// install fills the parts of the trial's place that last across restarts. Webhooks come last, because
// nothing answers them until the subject runs.
func (t *trial) install() error {
	c, err := client.New(t.cluster.Config(), client.Options{})
	if err != nil {
		return err
	}
	if err := t.createManifests(c); err != nil {
		return err
	}
	if t.Install.Token {
		if t.place.Token, err = issueToken(t.ctx, c); err != nil {
			return fmt.Errorf("issuing a token for the subject's endpoints: %w", err)
		}
		t.redactor.add(map[string]string{t.place.Token: "token"})
	}
	if len(t.Install.Webhooks) > 0 {
		if err := t.installWebhooks(); err != nil {
			return fmt.Errorf("installing the subject's webhooks: %w", err)
		}
	}
	return nil
}

func (t *trial) createManifests(c client.Client) error {
	first := func(o *unstructured.Unstructured) int { return -slices.Index([]string{"Namespace"}, o.GetKind()) }
	for _, manifest := range slices.SortedStableFunc(slices.Values(t.Install.Manifests), func(a, b *unstructured.Unstructured) int { return first(a) - first(b) }) {
		object := manifest.DeepCopy()
		namespaced, err := c.IsObjectNamespaced(object)
		if namespaced {
			object.SetNamespace(t.place.NamespacePrefix + cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		}
		if err == nil {
			err = c.Apply(t.ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("reconbench"), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("creating the subject's %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func issueToken(ctx context.Context, c client.Client) (string, error) {
	meta := metav1.ObjectMeta{Name: "reconbench-scraper"}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Namespace: metav1.NamespaceSystem}}
	for _, object := range []client.Object{
		account,
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, NonResourceURLs: []string{"*"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name, Namespace: account.Namespace}},
		},
	} {
		if err := c.Create(ctx, object); err != nil {
			return "", err
		}
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	err := c.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, err
}

func (t *trial) installWebhooks() error {
	options := crenvtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1", LocalServingPort: t.place.WebhookPort}
	for _, hook := range t.Install.Webhooks {
		var err error
		if hook.GetKind() == "MutatingWebhookConfiguration" {
			options.MutatingWebhooks, err = appendAs[admissionv1.MutatingWebhookConfiguration](options.MutatingWebhooks, hook)
		} else {
			options.ValidatingWebhooks, err = appendAs[admissionv1.ValidatingWebhookConfiguration](options.ValidatingWebhooks, hook)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", hook.GetName(), err)
		}
	}
	// No later run would remove envtest's folder of certificates, so it goes before the wait for the apiserver.
	err := options.PrepWithoutInstalling()
	if err == nil {
		err = os.CopyFS(t.place.CertDir, os.DirFS(options.LocalServingCertDir))
	}
	if err := cmp.Or(err, options.Cleanup()); err != nil {
		return err
	}
	return options.Install(t.cluster.Config())
}

// certDir is where controller-runtime looks for a webhook's certificate, given that TMPDIR is scratch.
func certDir(scratch string) string {
	return filepath.Join(scratch, "k8s-webhook-server", "serving-certs")
}

func appendAs[T any](list []*T, object *unstructured.Unstructured) ([]*T, error) {
	typed := new(T)
	return append(list, typed), runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}
