package trial

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
)

// Install is what a subject needs in the cluster, beyond its CRDs and namespaces.
type Install struct {
	// Namespace, if set, is the default for its kubeconfig and its manifests. Account, if set, is who it runs as there.
	Namespace, Account string
	Manifests          []*unstructured.Unstructured
	// Hooks is nil for a subject that needs no certificate.
	Hooks *webhook.Hooks
	// ServesWebhooks is set if the apiserver's calls go to it: to WebhookPort, or to a free port if that is 0.
	ServesWebhooks bool
	WebhookPort    int
	// CertSecret names a Secret that holds the certificate too.
	CertSecret string
	// Container is the one that runs the subject in a real cluster, if that is known. Own has its Deployment and Services.
	Container pod.Container
	Own       []*unstructured.Unstructured
	// Token asks for a token that the apiserver vouches for, with leave to read metrics and profiles.
	Token bool
}

// install gives each instance its place. Webhooks come last, because nothing answers them until the subject runs.
func (t *trial) install() (err error) {
	if t.admin, err = client.NewWithWatch(t.cluster.Config(), client.Options{}); err != nil {
		return err
	}
	// The last to apply a Deployment is of the version that has most replicas.
	byReplica := slices.SortedStableFunc(slices.Values(t.instances), func(a, b *instance) int { return a.versions[0].Replica - b.versions[0].Replica })
	if err := each(byReplica, (*instance).applyOwn); err != nil {
		return err
	}
	if err := t.issueCertificate(); err != nil {
		return fmt.Errorf("issuing the subject's certificate: %w", err)
	}
	if err := each(t.instances, (*instance).connect); err != nil {
		return err
	}
	t.webhooks.front.Aim(t.dialAny)
	if err := hooksOf(t.current).Install(t.ctx, t.admin, nil); err != nil {
		return fmt.Errorf("installing the subject's webhooks: %w", err)
	}
	return nil
}

// applyOwn leaves the manifests of a process that only a later version has to the upgrade.
func (in *instance) applyOwn() error {
	first := in.versions[0]
	in.place.NamespacePrefix, _ = in.cluster.Namespaces()
	in.place.Namespace = in.place.NamespacePrefix + cmp.Or(first.Namespace, metav1.NamespaceDefault)
	if !in.isAmong(in.current) {
		return in.apply(first.Own)
	}
	return in.apply(slices.Concat(first.Manifests, first.Own))
}

// connect starts the tap, and fills the parts of the place that last across restarts.
func (in *instance) connect() (err error) {
	first, last := in.versions[0], in.versions[len(in.versions)-1]
	if in.scratch, err = tempdir.New(os.TempDir(), "subject"); err != nil {
		return fmt.Errorf("making a folder for the subject: %w", err)
	}
	if in.place.Scratch = in.scratch.Path; first.Token || last.Token {
		if in.place.Token, err = in.issueToken(); err != nil {
			return fmt.Errorf("issuing a token for the subject's endpoints: %w", err)
		}
		in.redactor.Add(in.place.Token, "token")
	}
	if in.tap, err = in.cluster.StartTap(in.Plan.Seed); err != nil {
		return err
	}
	// The account of a process that only a later version has comes with the upgrade.
	if first.Account != "" && in.isAmong(in.current) {
		if err := in.cluster.ActAs(in.ctx, in.tap, in.place.Namespace, first.Account); err != nil {
			return err
		}
	}
	if err := in.findPod(); err != nil {
		return err
	}
	return in.makePlace()
}

func (in *instance) apply(all manifests.List) error {
	others := all.Where(func(o *unstructured.Unstructured) bool { return o.GetKind() != "Namespace" })
	for _, manifest := range slices.Concat(all.Of("Namespace"), others) {
		object := manifest.DeepCopy()
		namespaced, err := in.admin.IsObjectNamespaced(object)
		if namespaced {
			object.SetNamespace(in.place.NamespacePrefix + cmp.Or(object.GetNamespace(), in.versions[0].Namespace, metav1.NamespaceDefault))
		}
		if err == nil {
			err = in.admin.Apply(in.ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("reconbench"), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("creating the subject's %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func (in *instance) issueToken() (string, error) {
	meta := metav1.ObjectMeta{Name: strings.TrimSuffix("reconbench-scraper-"+in.name, "-")}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: meta.Name, Namespace: metav1.NamespaceSystem}}
	objects := []client.Object{
		account,
		&rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, NonResourceURLs: []string{"*"}}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: account.Name, Namespace: account.Namespace}},
		},
	}
	// The subject asks the apiserver about the token only because the harness sends it.
	reviewers := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: meta.Name + "-reviewer"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:auth-delegator"}}
	for _, v := range lists.Filter(in.versions, func(v *Version) bool { return v.Account != "" }) {
		reviewers.Subjects = append(reviewers.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: v.Account, Namespace: in.place.Namespace})
	}
	for _, object := range append(objects, reviewers) {
		if err := in.admin.Create(in.ctx, object); err != nil {
			return "", err
		}
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	err := in.admin.SubResource("token").Create(in.ctx, account, request)
	return request.Status.Token, err
}
