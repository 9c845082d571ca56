package bench

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// grants lists the resources that the subject's roles name, such as "deployments.apps". It leaves out wildcards, and
// any role that is only for leader election.
func (s Subject) grants() []string {
	var resources []string
	for _, object := range slices.Concat(s.Roles, s.Deploy, s.Manifests) {
		var role rbacv1.Role // A ClusterRole has the same rules.
		if !s.holds(object) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role) != nil || isForElection(role) {
			continue
		}
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					resource, _, _ = strings.Cut(resource, "/")
					resources = append(resources, schema.GroupResource{Group: group, Resource: resource}.String())
				}
			}
		}
	}
	resources = slices.DeleteFunc(resources, func(name string) bool { return strings.Contains(name, "*") })
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}

// holds reports whether an object is a role that the subject's account has.
func (s Subject) holds(role *unstructured.Unstructured) bool {
	if s.account() == "" || !isRBAC(role) || !strings.HasSuffix(role.GetKind(), "Role") {
		return false
	}
	return slices.Contains(s.Roles, role) || slices.ContainsFunc(slices.Concat(s.Deploy, s.Manifests), func(o *unstructured.Unstructured) bool {
		binding, _ := asBinding(o)
		return s.isGranted(o) && binding.RoleRef.Kind == role.GetKind() && binding.RoleRef.Name == role.GetName()
	})
}

func isForElection(role rbacv1.Role) bool {
	var resources []string
	for _, rule := range role.Rules {
		resources = append(resources, rule.Resources...)
	}
	return slices.Contains(resources, "leases") && !slices.ContainsFunc(resources, func(resource string) bool {
		resource, _, _ = strings.Cut(resource, "/")
		return !slices.Contains([]string{"leases", "configmaps", "endpoints", "events"}, resource)
	})
}
