package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// madeAccount is the ServiceAccount of a subject that names only its roles.
const madeAccount = "reconbench-subject"

// account is who the subject runs as, or empty for an administrator.
func (s Subject) account() string {
	if s.ServiceAccount == "" && len(s.Roles) > 0 {
		return madeAccount
	}
	return s.ServiceAccount
}

func (s Subject) namespace() string { return cmp.Or(s.Namespace, metav1.NamespaceDefault) }

// namespaceOf is where an object goes, if its kind has namespaces.
func (s Subject) namespaceOf(o *unstructured.Unstructured) string {
	return cmp.Or(o.GetNamespace(), s.namespace())
}

// asBinding reads either kind of binding, which have the same fields. The apiserver will refuse a malformed one.
func asBinding(o *unstructured.Unstructured) (binding rbacv1.RoleBinding, ok bool) {
	ok = isRBAC(o) && strings.HasSuffix(o.GetKind(), "Binding")
	return binding, ok && runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &binding) == nil
}

// access returns the subject's account and its Roles, with the bindings that give those to it.
func (s Subject) access() []*unstructured.Unstructured {
	if s.account() == "" {
		return nil
	}
	var objects []*unstructured.Unstructured
	account := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ServiceAccount"}}
	if account.SetName(s.account()); !s.isAmong(account, slices.Concat(s.Deploy, s.Manifests)) {
		objects = append(objects, account)
	}
	for _, object := range s.Roles {
		if binding, ok := asBinding(object); ok {
			object = s.adopt(object, binding)
		} else if !s.isBound(object) {
			objects = append(objects, s.bind(object))
		}
		objects = append(objects, object)
	}
	return objects
}

// adopt adds the subject to a binding that is meant for it. Before kustomize has run, its account there has a
// placeholder for a namespace.
func (s Subject) adopt(object *unstructured.Unstructured, binding rbacv1.RoleBinding) *unstructured.Unstructured {
	meant := slices.ContainsFunc(binding.Subjects, func(to rbacv1.Subject) bool {
		return to.Kind == rbacv1.ServiceAccountKind && (s.ServiceAccount == "" || to.Name == s.ServiceAccount)
	})
	if !meant {
		return object
	}
	object = object.DeepCopy()
	subjects, _ := object.Object["subjects"].([]any)
	object.Object["subjects"] = append(subjects, s.asGrantee())
	return object
}

func (s Subject) asGrantee() map[string]any {
	return map[string]any{"kind": rbacv1.ServiceAccountKind, "name": s.account(), "namespace": s.namespace()}
}

// isBound counts the bindings of Deploy only if they can be for the subject, whose role this one then replaces.
func (s Subject) isBound(role *unstructured.Unstructured) bool {
	bindings := s.Roles
	if s.ServiceAccount != "" {
		bindings = slices.Concat(bindings, slices.DeleteFunc(slices.Clone(s.Deploy), func(o *unstructured.Unstructured) bool { return !s.isGranted(o) }))
	}
	return slices.ContainsFunc(bindings, func(o *unstructured.Unstructured) bool {
		binding, ok := asBinding(o)
		return ok && binding.RoleRef.Kind == role.GetKind() && binding.RoleRef.Name == role.GetName() &&
			(role.GetKind() != "Role" || s.namespaceOf(o) == s.namespaceOf(role))
	})
}

// isGranted reports whether an object is a binding that names the subject's account, or may do so by a group.
func (s Subject) isGranted(o *unstructured.Unstructured) bool {
	binding, ok := asBinding(o)
	return ok && slices.ContainsFunc(binding.Subjects, func(to rbacv1.Subject) bool {
		if to.Kind != rbacv1.ServiceAccountKind {
			return strings.HasPrefix(to.Name, "system:serviceaccount")
		}
		return to.Name == s.ServiceAccount && cmp.Or(to.Namespace, s.namespaceOf(o)) == s.namespace()
	})
}

func (s Subject) bind(role *unstructured.Unstructured) *unstructured.Unstructured {
	binding := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": role.GetKind() + "Binding", "subjects": []any{s.asGrantee()},
		"roleRef": map[string]any{"apiGroup": rbacv1.GroupName, "kind": role.GetKind(), "name": role.GetName()},
	}}
	binding.SetName(madeAccount + ":" + role.GetName())
	binding.SetNamespace(role.GetNamespace())
	return binding
}

// checkAccount finds an account that nothing is bound to, which would otherwise show only as a subject that never starts.
func (s Subject) checkAccount() error {
	objects := slices.Concat(s.Deploy, s.Manifests)
	if s.ServiceAccount == "" || len(s.Roles) > 0 || slices.ContainsFunc(objects, s.isGranted) {
		return nil
	}
	var bound []string
	for _, o := range objects {
		binding, _ := asBinding(o)
		for _, to := range binding.Subjects {
			if to.Kind == rbacv1.ServiceAccountKind {
				bound = append(bound, cmp.Or(to.Namespace, s.namespaceOf(o))+"/"+to.Name)
			}
		}
	}
	remedy := "give its roles under deploy or roles"
	if len(bound) > 0 {
		remedy = "set namespace and serviceAccount to one of " + strings.Join(slices.Compact(slices.Sorted(slices.Values(bound))), ", ")
	}
	return fmt.Errorf("no role is bound to the account %s/%s: %s", s.namespace(), s.ServiceAccount, remedy)
}
