package scaffold

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/internal/lists"
)

var (
	roleKinds    = []string{"Role", "ClusterRole"}
	bindingKinds = []string{"RoleBinding", "ClusterRoleBinding"}
)

// grants returns the roles that are bound to the manager's account.
func (d *deployment) grants() []manifests.Grant {
	if d.manager == nil {
		return nil
	}
	return d.objects.Grants(d.namespace(), d.account())
}

func (d *deployment) hasRoles() bool { return len(d.grants()) > 0 }

// installable is false of a base that leaves the namespace to an overlay, since the apiserver would refuse its bindings.
func (d *deployment) installable() bool {
	return !slices.ContainsFunc(d.objects.Of("ClusterRoleBinding").Bindings(), func(binding *rbacv1.RoleBinding) bool {
		return slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Kind == rbacv1.ServiceAccountKind && s.Namespace == "" })
	})
}

// mayWatch reports whether a binding lets the manager watch a resource.
func mayWatch(g manifests.Grant, r schema.GroupResource) bool {
	covers, _ := validation.Covers(g.Rules, []rbacv1.PolicyRule{{Verbs: []string{"watch"}, APIGroups: []string{r.Group}, Resources: []string{r.Resource}}})
	return covers
}

// watched returns the namespaces that the operator is told to watch, or that its roles confine it to.
func (p *Project) watched() (namespaces []string) {
	if len(p.settings.Watched) > 0 {
		return slices.Clone(p.settings.Watched)
	}
	driven := lists.Map(p.own, func(d definition) schema.GroupResource { return schema.ParseGroupResource(d.crd.Name) })
	if len(driven) == 0 {
		driven = slices.Collect(maps.Values(workload.BuiltInKinds()))
	}
	for _, g := range p.deployment.grants() {
		if slices.ContainsFunc(driven, func(r schema.GroupResource) bool { return mayWatch(g, r) }) {
			if g.Kind == "ClusterRoleBinding" {
				return nil
			}
			namespaces = append(namespaces, g.Namespace)
		}
	}
	return namespaces
}
