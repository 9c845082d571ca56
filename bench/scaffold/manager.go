package scaffold

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/scaffold/internal/source"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
)

var managerKinds = []string{"Deployment", "StatefulSet"}

// manager is a container that may run the program.
type manager struct {
	// owner is object with its type. A StatefulSet has the same template.
	object *unstructured.Unstructured
	owner  *appsv1.Deployment
	index  int
	// score counts the signs that it runs the program, and rivals are the others that score as much.
	score  int
	rivals []string
}

func (m *manager) container() corev1.Container { return m.owner.Spec.Template.Spec.Containers[m.index] }

func (m *manager) String() string { return m.owner.Name + "/" + m.container().Name }

func names(managers []*manager) (all []string) {
	for _, m := range managers {
		all = lists.AppendNew(all, m.String())
	}
	return all
}

// managers returns every container, likeliest first.
func (p *Project) managers(all manifests.List) (found []*manager) {
	for _, object := range all.Of(managerKinds...) {
		for _, owner := range manifests.Typed[appsv1.Deployment](object) {
			for i := range owner.Spec.Template.Spec.Containers {
				m := &manager{object: object, owner: owner, index: i}
				m.score, found = p.score(m), append(found, m)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *manager) int { return cmp.Compare(b.score, a.score) })
	return found
}

var namesSidecar = words(`proxy|sidecar|reloader|exporter`)

// namesProgram goes by the name of the program's folder, or of its module if that folder is cmd or the root.
func namesProgram(p *source.Program) func(name string) bool {
	own := strings.ToLower(path.Base(strings.TrimSuffix(path.Join(p.Module, relative(p.ModuleDir, p.Dir)), "/cmd")))
	return func(name string) bool { return name == own || strings.HasSuffix(name, "-"+own) }
}

// runs returns the names of the container's image and of its command, which may be empty.
func (m *manager) runs() (image, command string) {
	c := m.container()
	image, _, _ = strings.Cut(path.Base(c.Image), ":")
	if len(c.Command) > 0 {
		command = path.Base(c.Command[0])
	}
	return image, command
}

func (p *Project) score(m *manager) int {
	c := m.container()
	image, command := m.runs()
	own := []string{c.Name, image, command}
	words := slices.Concat(c.Command, c.Args)
	flags := p.program.Flags(words)
	passesFlag := slices.ContainsFunc(words, func(word string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		_, defined := flags[name]
		return defined && strings.HasPrefix(word, "-")
	})
	return 2*count(slices.ContainsFunc(own, namesManager.MatchString), passesFlag) +
		3*count(slices.ContainsFunc(own, namesProgram(p.program))) +
		count(namesManager.MatchString(m.owner.Name)) -
		count(namesHelper.MatchString(c.Name)) -
		3*count(namesSidecar.MatchString(c.Name) && len(m.owner.Spec.Template.Spec.Containers) > 1)
}

// chooseManager returns nil if no container is the one that the user named, or shows a sign of running the program.
func (p *Project) chooseManager(candidates []*manager) *manager {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(m *manager) bool {
		if p.options.Manager != "" {
			return p.options.Manager != m.String() && p.options.Manager != m.owner.Name
		}
		return m.score <= 0
	})
	if len(candidates) == 0 {
		return nil
	}
	best := candidates[0]
	best.rivals = names(slices.DeleteFunc(candidates[1:], func(m *manager) bool { return m.score < best.score }))
	return best
}

func (d *deployment) account() string {
	spec := d.manager.owner.Spec.Template.Spec
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")
}

// namespace is where the manager runs. Manifests that leave that to kubectl may still name it in a binding.
func (d *deployment) namespace() string {
	namespace := d.manager.owner.Namespace
	for _, binding := range d.objects.Bindings() {
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind && subject.Name == d.account() {
				namespace = cmp.Or(namespace, subject.Namespace)
			}
		}
	}
	return cmp.Or(namespace, "default")
}

// container returns the manager's container, with the ConfigMaps and Secrets that it can use.
func (d *deployment) container() pod.Container {
	if d.manager == nil {
		return pod.Container{}
	}
	return pod.New(d.manager.owner, d.manager.index, d.namespace(), d.objects)
}
