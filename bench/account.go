package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/lists"
)

// madeAccount is the ServiceAccount of a subject that names only its roles.
const madeAccount = "reconbench-subject"

// account is who the subject runs as, or empty for an administrator.
func (s Subject) account() string {
	if s.ServiceAccount == "" && len(s.Roles) > 0 {
		return madeAccount + s.accountSuffix
	}
	return s.ServiceAccount
}

func (s Subject) hasAccount() bool { return s.account() != "" }

// missingAccount returns a ServiceAccount of the subject's namespace, unless its manifests have that.
func (s Subject) missingAccount(name string) manifests.List {
	account := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ServiceAccount"}}
	if account.SetName(name); s.isAmong(account, slices.Concat(s.Deploy, s.Manifests)) {
		return nil
	}
	return manifests.List{account}
}

// access returns the subject's account and its Roles, with the bindings that give those to it.
func (s Subject) access() manifests.List {
	if s.account() == "" {
		return nil
	}
	bindings := manifests.List(s.Roles).Bindings()
	if s.ServiceAccount != "" {
		// A role that replaces one of Deploy is bound no more widely than that.
		for _, grant := range manifests.List(s.Deploy).Grants(s.namespace(), s.ServiceAccount) {
			bindings = append(bindings, grant.RoleBinding)
		}
	}
	objects := s.missingAccount(s.account())
	for _, o := range s.Roles {
		bindsIt := func(b *rbacv1.RoleBinding) bool {
			return b.RoleRef.Kind == o.GetKind() && b.RoleRef.Name == o.GetName() &&
				(o.GetKind() != "Role" || cmp.Or(b.Namespace, s.namespace()) == s.namespaceOf(o))
		}
		if own := (manifests.List{o}).Bindings(); len(own) > 0 {
			o = s.adopt(o, own[0])
		} else if !slices.ContainsFunc(bindings, bindsIt) {
			objects = append(objects, s.bind(o))
		}
		objects = append(objects, o)
	}
	return objects
}

// adopt adds the subject to a binding that is meant for it. Before kustomize has run, its account there has a
// placeholder for a namespace.
func (s Subject) adopt(object *unstructured.Unstructured, binding *rbacv1.RoleBinding) *unstructured.Unstructured {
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

func (s Subject) bind(role *unstructured.Unstructured) *unstructured.Unstructured {
	binding := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": role.GetKind() + "Binding", "subjects": []any{s.asGrantee()},
		"roleRef": map[string]any{"apiGroup": rbacv1.GroupName, "kind": role.GetKind(), "name": role.GetName()},
	}}
	binding.SetName(madeAccount + s.accountSuffix + ":" + role.GetName())
	binding.SetNamespace(role.GetNamespace())
	return binding
}

// checkAccount finds an account that nothing is bound to, which would otherwise show only as a subject that never starts.
func (s Subject) checkAccount() error {
	objects := manifests.List(slices.Concat(s.Deploy, s.Manifests))
	if s.ServiceAccount == "" || len(s.Roles) > 0 || len(objects.Grants(s.namespace(), s.ServiceAccount)) > 0 {
		return nil
	}
	var bound []string
	for _, binding := range objects.Bindings() {
		for _, to := range binding.Subjects {
			if to.Kind == rbacv1.ServiceAccountKind {
				bound = append(bound, cmp.Or(to.Namespace, binding.Namespace, s.namespace())+"/"+to.Name)
			}
		}
	}
	remedy := "give its roles under deploy or roles"
	if len(bound) > 0 {
		remedy = "set namespace and serviceAccount to one of " + strings.Join(slices.Compact(slices.Sorted(slices.Values(bound))), ", ")
	}
	return fmt.Errorf("no role is bound to the account %s/%s: %s", s.namespace(), s.ServiceAccount, remedy)
}

// grants lists the resources that the subject's roles name, such as "deployments.apps". It leaves out wildcards, and
// any role that is only for leader election.
func (s Subject) grants() (resources []string) {
	var all []manifests.Grant
	for _, p := range lists.Filter(s.programs(), Subject.hasAccount) {
		all = append(all, slices.Concat(p.deployed(false), p.Manifests, p.access()).Grants(p.namespace(), p.account())...)
	}
	for _, grant := range all {
		var names []string
		var hasLeases, hasOthers bool
		for _, rule := range grant.Rules {
			for _, resource := range rule.Resources {
				resource, _, _ = strings.Cut(resource, "/")
				hasLeases = hasLeases || resource == "leases"
				hasOthers = hasOthers || !slices.Contains([]string{"leases", "configmaps", "endpoints", "events"}, resource)
				for _, group := range rule.APIGroups {
					names = append(names, schema.GroupResource{Group: group, Resource: resource}.String())
				}
			}
		}
		if hasOthers || !hasLeases {
			resources = append(resources, names...)
		}
	}
	resources = slices.DeleteFunc(resources, func(name string) bool { return strings.Contains(name, "*") })
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}
