package trial

import (
	"cmp"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
)

// Install is what a subject needs in the cluster, beyond its CRDs and namespaces.
type Install struct {
	// Namespace, if set, is the default for its kubeconfig and its manifests. Account, if set, is who it runs as there.
	Namespace, Account string
	Manifests          []*unstructured.Unstructured
	// Hooks is nil for a subject that needs no certificate.
	Hooks *webhook.Hooks
	// WebhookPort is where the subject serves its webhooks, or 0 for a free port.
	WebhookPort int
	// CertSecret names a Secret that holds the certificate too.
	CertSecret string
	// Container is the one that runs the subject in a real cluster, if that is known. Own has its Deployment and Services.
	Container pod.Container
	Own       []*unstructured.Unstructured
	// Token asks for a token that the apiserver vouches for, with leave to read metrics and profiles.
	Token bool
}

// install starts the tap, and fills the parts of the trial's place that last across restarts. Webhooks come last,
// because nothing answers them until the subject runs.
func (t *trial) install() (err error) {
	if t.admin, err = client.NewWithWatch(t.cluster.Config(), client.Options{}); err != nil {
		return err
	}
	first, last := t.Versions[0], t.Versions[len(t.Versions)-1]
	t.place.Namespace = t.place.NamespacePrefix + cmp.Or(first.Namespace, metav1.NamespaceDefault)
	if err := t.apply(slices.Concat(first.Manifests, first.Own)); err != nil {
		return err
	}
	if first.Token || last.Token {
		if t.place.Token, err = t.issueToken(); err != nil {
			return fmt.Errorf("issuing a token for the subject's endpoints: %w", err)
		}
		t.redactor.add(map[string]string{t.place.Token: "token"})
	}
	// A tap has one holder, so versions with different accounts run as an administrator.
	if first.Account == "" || first.Account != last.Account {
		t.tap, err = t.cluster.StartTap(t.Plan.Seed)
	} else {
		t.tap, err = t.cluster.StartTapAs(t.ctx, t.Plan.Seed, t.place.Namespace, first.Account)
	}
	if err != nil {
		return err
	}
	if err := t.findPod(); err != nil {
		return err
	}
	if hooks := cmp.Or(first.Hooks, last.Hooks); hooks != nil {
		t.webhooks.front = hooks.Front
	}
	if err := t.issueCertificate(); err != nil {
		return fmt.Errorf("issuing the subject's certificate: %w", err)
	}
	if err := t.makePlace(); err != nil {
		return err
	}
	t.webhooks.front.Aim(t.dialWebhooks)
	if err := first.Hooks.Install(t.ctx, t.admin, nil); err != nil {
		return fmt.Errorf("installing the subject's webhooks: %w", err)
	}
	return nil
}

func (t *trial) apply(all manifests.List) error {
	others := all.Where(func(o *unstructured.Unstructured) bool { return o.GetKind() != "Namespace" })
	for _, manifest := range slices.Concat(all.Of("Namespace"), others) {
		object := manifest.DeepCopy()
		namespaced, err := t.admin.IsObjectNamespaced(object)
		if namespaced {
			object.SetNamespace(t.place.NamespacePrefix + cmp.Or(object.GetNamespace(), t.Versions[0].Namespace, metav1.NamespaceDefault))
		}
		if err == nil {
			err = t.admin.Apply(t.ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("reconbench"), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("creating the subject's %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (t *trial) issueToken() (string, error) {
	meta := metav1.ObjectMeta{Name: "reconbench-scraper"}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Namespace: metav1.NamespaceSystem}}
	objects := []client.Object{
		account,
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, NonResourceURLs: []string{"*"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name, Namespace: account.Namespace}},
		},
	}
	if own := t.Versions[0].Account; own != "" {
		// The subject asks the apiserver about the token only because the harness sends it.
		objects = append(objects, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: meta.Name + "-reviewer"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:auth-delegator"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: own, Namespace: t.place.Namespace}},
		})
	}
	for _, object := range objects {
		if err := t.admin.Create(t.ctx, object); err != nil {
			return "", err
		}
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	err := t.admin.SubResource("token").Create(t.ctx, account, request)
	return request.Status.Token, err
}
