package scaffold

import (
	"cmp"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
)

var (
	roleKinds    = []string{"Role", "ClusterRole"}
	bindingKinds = []string{"RoleBinding", "ClusterRoleBinding"}
)

// grant is a role that is bound to the manager, in one namespace or else in all.
type grant struct {
	namespace string
	rules     []rbacv1.PolicyRule
}

func (d *deployment) grants() (all []grant) {
	if d.manager == nil {
		return nil
	}
	namespace := d.namespace()
	roles := typed[rbacv1.Role](d.objects.of(roleKinds...))
	for _, binding := range typed[rbacv1.RoleBinding](d.objects.of(bindingKinds...)) {
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
			return s.Kind == rbacv1.ServiceAccountKind && s.Name == d.account() && cmp.Or(s.Namespace, namespace) == namespace
		}) {
			continue
		}
		var g grant
		if binding.Kind == "RoleBinding" {
			g.namespace = cmp.Or(binding.Namespace, namespace)
		}
		for _, role := range roles {
			if role.Kind == binding.RoleRef.Kind && role.Name == binding.RoleRef.Name {
				g.rules = append(g.rules, role.Rules...)
			}
		}
		all = append(all, g)
	}
	return all
}

func (d *deployment) hasRoles() bool { return len(d.grants()) > 0 }

// installable is false of a base that leaves the namespace to an overlay, since the apiserver would refuse its bindings.
func (d *deployment) installable() bool {
	return !slices.ContainsFunc(typed[rbacv1.RoleBinding](d.objects.of("ClusterRoleBinding")), func(binding *rbacv1.RoleBinding) bool {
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
		return !m.mayHold(bindingKinds...) && slices.ContainsFunc(typed[rbacv1.Role](m.objects(roleKinds...)), func(role *rbacv1.Role) bool {
			return !forUsers.MatchString(role.Name) && wanted(role.Rules)
		})
	}
	i := slices.IndexFunc(p.repo.manifests, func(m *manifest) bool {
		return unlikeliness(p.dir, m.path) < exampleScore && holds(m, p.watchesOwn)
	})
	if i < 0 {
		p.notes.add("Found no role of the operator, so it runs as an administrator. Name its roles under roles to have them checked.")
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
		if p.watchesOwn(g.rules) || len(p.own) == 0 && watchesBuiltIn(g.rules) {
			if g.namespace == "" {
				return nil
			}
			namespaces = append(namespaces, g.namespace)
		}
	}
	return namespaces
}
