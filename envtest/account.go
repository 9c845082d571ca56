package envtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/reconbench/reconbench/envtest/internal/tap"
)

// tokenLifetime is longer than any trial.
const tokenLifetime = 7 * 24 * time.Hour

// ActAs makes a ServiceAccount the holder of a tap, or an administrator if it has no name. The tap then has a new
// kubeconfig. The roles and bindings that exist are in force when it returns. It does not work on an existing cluster.
func (c *Cluster) ActAs(ctx context.Context, t *Tap, namespace, serviceAccount string) error {
	if c.claim != nil {
		return errors.New("on an existing cluster a tap cannot act as a ServiceAccount")
	}
	if serviceAccount == "" {
		t.ActAs(tap.Account{})
		return nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	request, err := c.plane.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("issuing a token for the ServiceAccount %s/%s: %w", namespace, serviceAccount, err)
	}
	t.ActAs(tap.Account{User: "system:serviceaccount:" + namespace + ":" + serviceAccount, Token: request.Status.Token})
	return c.awaitRoles(ctx, namespace)
}

// awaitRoles returns once the roles and bindings that exist, aggregated ones included, are in force in a namespace.
func (c *Cluster) awaitRoles(ctx context.Context, namespace string) error {
	ctx, cancel := withStartTimeout(ctx)
	defer cancel()
	if err := aggregateRoles(ctx, c.plane.Client); err != nil {
		return fmt.Errorf("aggregating ClusterRoles: %w", err)
	}
	if err := awaitAuthorizer(ctx, c.plane.Client, namespace); err != nil {
		return fmt.Errorf("waiting for the roles to be in force: %w", err)
	}
	return nil
}

// aggregateRoles does once what a controller does on a real cluster. Without it, such roles as view allow nothing.
func aggregateRoles(ctx context.Context, client kubernetes.Interface) error {
	all, err := client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, role := range all.Items {
		if role.AggregationRule == nil {
			continue
		}
		role.Rules = rulesOf(role, all.Items, map[string]bool{})
		if _, err := client.RbacV1().ClusterRoles().Update(ctx, &role, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func rulesOf(role rbacv1.ClusterRole, all []rbacv1.ClusterRole, seen map[string]bool) []rbacv1.PolicyRule {
	seen[role.Name] = true
	if role.AggregationRule == nil {
		return role.Rules
	}
	var rules []rbacv1.PolicyRule
	for _, part := range all {
		selected := slices.ContainsFunc(role.AggregationRule.ClusterRoleSelectors, func(given metav1.LabelSelector) bool {
			selector, err := metav1.LabelSelectorAsSelector(&given) // The apiserver has validated it.
			return err == nil && selector.Matches(labels.Set(part.Labels))
		})
		if selected && !seen[part.Name] {
			rules = append(rules, rulesOf(part, all, seen)...)
		}
	}
	return rules
}

// awaitAuthorizer keeps a slow cache of the apiserver's from passing for a missing permission. Each of the four kinds
// has a cache that is filled in order, so one more object of each, once in force, vouches for all before it.
func awaitAuthorizer(ctx context.Context, client kubernetes.Interface, namespace string) error {
	const name = "reconbench-marker"
	rbac, meta := client.RbacV1(), metav1.ObjectMeta{Name: name}
	create, remove := metav1.CreateOptions{}, metav1.DeleteOptions{}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	allow := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{""}, Resources: []string{name}}}
	}
	var errs [4]error
	_, errs[0] = rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: allow("get")}, create)
	_, errs[1] = rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: allow("list")}, create)
	_, errs[2] = rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}}, create)
	_, errs[3] = rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}}, create)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for _, verb := range []string{"get", "list"} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Resource: name},
		}}
		err := wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			answer, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, create)
			return err == nil && answer.Status.Allowed, err
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(rbac.Roles(namespace).Delete(ctx, name, remove), rbac.ClusterRoles().Delete(ctx, name, remove),
		rbac.RoleBindings(namespace).Delete(ctx, name, remove), rbac.ClusterRoleBindings().Delete(ctx, name, remove))
}
