// Package manifests reads the objects that install an operator.
package manifests

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconbench/reconbench/internal/lists"
)

// List is some objects, in the order in which they were written.
type List []*unstructured.Unstructured

// Where returns the objects that pass a test.
func (l List) Where(keep func(*unstructured.Unstructured) bool) List { return lists.Filter(l, keep) }

// Of returns the objects of some kinds.
func (l List) Of(kinds ...string) List {
	return l.Where(func(o *unstructured.Unstructured) bool { return slices.Contains(kinds, o.GetKind()) })
}

// Typed converts objects, and leaves out those that do not fit the type. The apiserver would refuse them.
func Typed[T any](objects ...*unstructured.Unstructured) (converted []*T) {
	for _, o := range objects {
		if t := new(T); runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, t) == nil {
			converted = append(converted, t)
		}
	}
	return converted
}

// IsRBAC reports whether an object is a role or a binding.
func IsRBAC(o *unstructured.Unstructured) bool { return o.GroupVersionKind().Group == rbacv1.GroupName }

// Roles includes the ClusterRoles, which have the same rules.
func (l List) Roles() []*rbacv1.Role {
	return Typed[rbacv1.Role](l.Where(IsRBAC).Of("Role", "ClusterRole")...)
}

// Bindings includes the ClusterRoleBindings, which have the same fields.
func (l List) Bindings() []*rbacv1.RoleBinding {
	return Typed[rbacv1.RoleBinding](l.Where(IsRBAC).Of("RoleBinding", "ClusterRoleBinding")...)
}

// Grant is a binding, with the rules of its role.
type Grant struct {
	*rbacv1.RoleBinding
	Rules []rbacv1.PolicyRule
}

// Grants returns the bindings that name a ServiceAccount, or may do so by a group. Its namespace is also that of the
// objects which have none.
func (l List) Grants(namespace, account string) (grants []Grant) {
	roles := l.Roles()
	for _, binding := range l.Bindings() {
		binding.Namespace = cmp.Or(binding.Namespace, namespace)
		if !slices.ContainsFunc(binding.Subjects, func(to rbacv1.Subject) bool {
			if to.Kind != rbacv1.ServiceAccountKind {
				return strings.HasPrefix(to.Name, "system:serviceaccount")
			}
			return to.Name == account && cmp.Or(to.Namespace, binding.Namespace) == namespace
		}) {
			continue
		}
		grant := Grant{RoleBinding: binding}
		for _, role := range roles {
			if role.Kind == binding.RoleRef.Kind && role.Name == binding.RoleRef.Name {
				grant.Rules = append(grant.Rules, role.Rules...)
			}
		}
		grants = append(grants, grant)
	}
	return grants
}
