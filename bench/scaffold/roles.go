package scaffold

import (
	"maps"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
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

func allows(rules []rbacv1.PolicyRule, verb, group, resource string) bool {
	has := func(values []string, want string) bool {
		return slices.Contains(values, want) || slices.Contains(values, "*")
	}
	return slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool {
		return has(r.Verbs, verb) && has(r.APIGroups, group) && has(r.Resources, resource)
	})
}

func (p *Project) watchesOwn(rules []rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(p.own, func(d definition) bool { return allows(rules, "watch", d.crd.Spec.Group, d.crd.Spec.Names.Plural) })
}

// forUsers matches the roles that a project offers to the users of its resources.
var forUsers = words(`editor|viewer|admin|edit|view|reader|user`)

// findRoles looks for the operator's role if the deployment binds none, with those beside it for leader election and metrics.
func (p *Project) findRoles() {
	if p.deployment.hasRoles() {
		return
	}
	holds := func(m *manifest, wanted func([]rbacv1.PolicyRule) bool) bool {
		return !m.mayHold(bindingKinds...) && slices.ContainsFunc(m.objects(roleKinds...).Roles(), func(role *rbacv1.Role) bool {
			return !forUsers.MatchString(role.Name) && wanted(role.Rules)
		})
	}
	i := slices.IndexFunc(p.repo.manifests, func(m *manifest) bool {
		return unlikeliness(p.dir, m.path) < exampleScore && holds(m, p.watchesOwn)
	})
	if i < 0 {
		p.notes.Add("Found no role of the operator, so it runs as an administrator. Name its roles under roles to have them checked.")
		return
	}
	p.roles = []*manifest{p.repo.manifests[i]}
	for _, m := range p.repo.manifests {
		if m != p.roles[0] && path.Dir(m.path) == path.Dir(p.roles[0].path) && holds(m, func(rules []rbacv1.PolicyRule) bool {
			return allows(rules, "create", "coordination.k8s.io", "leases") || allows(rules, "create", "authentication.k8s.io", "tokenreviews")
		}) {
			p.roles = append(p.roles, m)
		}
	}
}

// watched returns the namespaces that the operator is told to watch, or that its roles confine it to.
func (p *Project) watched() (namespaces []string) {
	if len(p.settings.Watched) > 0 {
		return slices.Clone(p.settings.Watched)
	}
	for _, g := range p.deployment.grants() {
		if p.watchesOwn(g.Rules) || len(p.own) == 0 && watchesBuiltIn(g.Rules) {
			if g.Kind == "ClusterRoleBinding" {
				return nil
			}
			namespaces = append(namespaces, g.Namespace)
		}
	}
	return namespaces
}

func watchesBuiltIn(rules []rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(workload.BuiltInKinds())), func(r schema.GroupResource) bool {
		return allows(rules, "watch", r.Group, r.Resource)
	})
}
