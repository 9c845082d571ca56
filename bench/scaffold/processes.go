package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/lists"
)

// process is a container of the installation that runs one of the repository's programs.
type process struct {
	manager *manager
	program *source.Program
}

// findOthers looks for the Deployments beside the manager's that run a program of the repository. The user's choice of
// a manager leaves them out.
func (p *Project) findOthers() {
	d := p.deployment
	if p.options.Manager != "" || p.takes(managerAlone) {
		return
	}
	image, command := d.manager.runs()
	programs, _ := p.repo.programs(p.dir) // One that does not parse is left out.
	for _, m := range p.managers(d.objects) {
		ownImage, ownCommand := m.runs()
		// Another project's image may well hold a program called webhook.
		isOurs := ownImage == image || path.Dir(m.container().Image) == path.Dir(d.manager.container().Image)
		program, found := lists.Find(programs, func(o *source.Program) bool { return namesProgram(o)(cmp.Or(ownCommand, ownImage)) })
		if ownImage == image && ownCommand == command {
			program, found = p.program, true
		}
		if found && isOurs && !slices.ContainsFunc(p.processes(), func(o process) bool { return o.manager.owner.Name == m.owner.Name }) {
			p.others = append(p.others, process{m, program})
		}
	}
}

// processes starts with the manager, which may be nil.
func (p *Project) processes() []process {
	return append([]process{{p.deployment.manager, p.program}}, p.others...)
}

// as returns the project as if one of its processes were the manager.
func (p *Project) as(own process) *Project {
	other, d := *p, *p.deployment
	d.manager, other.program, other.deployment = own.manager, own.program, &d
	other.serves = p.servesWebhooks() && (len(p.others) == 0 || own.manager == p.webhookServer())
	other.settings = settings.Choose(settings.Input{
		Program: own.program, Container: d.container(), Webhooks: other.serves, Deployed: p.deploysWebhooks(), Replicated: other.replicas() > 1,
	})
	return &other
}

// replicas is 0 for one. Two are enough to show a failover.
func (p *Project) replicas() int {
	if m := p.deployment.manager; m == nil || m.owner.Spec.Replicas == nil || *m.owner.Spec.Replicas < 2 || p.takes(oneReplica) {
		return 0
	}
	return 2
}

// selects reports whether one of the installation's Services leads to a container.
func (d *deployment) selects(service string, m *manager) bool {
	return slices.ContainsFunc(manifests.Typed[corev1.Service](d.objects.Of("Service")...), func(s *corev1.Service) bool {
		return s.Name == service && labels.SelectorFromSet(s.Spec.Selector).Matches(labels.Set(m.owner.Spec.Template.Labels))
	})
}

// webhookServer is the first process that the apiserver calls, or else the manager.
func (p *Project) webhookServer() *manager {
	d := p.deployment
	called := webhook.Services(manifests.Typed[apiextensionsv1.CustomResourceDefinition](d.objects.Of(crdKind)...), d.objects.Of(webhookKinds...))
	own, _ := lists.Find(p.processes(), func(o process) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(called)), func(service string) bool { return d.selects(service, o.manager) })
	})
	return cmp.Or(own.manager, d.manager)
}

// processName leaves out the words with which all the Deployments' names begin.
func (p *Project) processName(own process) string {
	name := own.manager.owner.Name
	for _, word := range strings.SplitAfter(name, "-") {
		shared := own.manager.owner.Name[:len(own.manager.owner.Name)-len(name)] + word
		if !strings.HasSuffix(word, "-") || slices.ContainsFunc(p.processes(), func(o process) bool { return !strings.HasPrefix(o.manager.owner.Name, shared) }) {
			break
		}
		name = name[len(word):]
	}
	return strings.ReplaceAll(name, ".", "-")
}
