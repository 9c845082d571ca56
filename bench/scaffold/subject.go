package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
)

// subjectFile has the keys that init writes, in their order.
type subjectFile struct {
	Format         int                    `yaml:"format,omitempty"`
	Name           string                 `yaml:"name,omitempty"`
	Package        string                 `yaml:"package,omitempty"`
	Manager        string                 `yaml:"manager,omitempty"`
	Run            []string               `yaml:"run,omitempty"`
	Replicas       int                    `yaml:"replicas,omitempty"`
	Env            map[string]string      `yaml:"env,omitempty"`
	Deploy         []string               `yaml:"deploy,omitempty"`
	CRDs           []string               `yaml:"crds,omitempty"`
	Namespace      string                 `yaml:"namespace,omitempty"`
	Namespaces     []string               `yaml:"namespaces,omitempty"`
	ServiceAccount string                 `yaml:"serviceAccount,omitempty"`
	Webhooks       []string               `yaml:"webhooks,omitempty"`
	WebhookPort    int                    `yaml:"webhookPort,omitempty"`
	CertSecret     string                 `yaml:"certSecret,omitempty"`
	Metrics        map[string]string      `yaml:"metrics,omitempty"`
	Ready          map[string]string      `yaml:"ready,omitempty"`
	Processes      map[string]subjectFile `yaml:"processes,omitempty"`
}

var subjectComments = map[string]string{
	"format": "How reconbench builds and runs this operator. Paths start at this file.",
	"manager": "It gets this container's arguments, variables and volumes, as each revision's manifests have them.\n" +
		"A flag in run or a variable in env replaces the container's of the same name.",
	"replicas":       "It is deployed with several, which elect a leader.",
	"processes":      "Each is a Deployment that runs a program of this repository. The keys above hold for them all.",
	"deploy":         "Its CRDs, webhooks, roles, ConfigMaps and Secrets are installed before the operator starts.",
	"serviceAccount": "It may do only what this account's roles allow. Without this line, it is an administrator.",
	"webhooks":       "These are pointed at the operator, with a certificate made for the trial.",
	"certSecret":     "It manages its own certificate, and finds the trial's in this Secret.",
}

// Subject returns the subject file.
func (p *Project) Subject() (File, error) {
	d, s := p.deployment, p.processFile()
	if len(p.others) > 0 {
		s = subjectFile{Processes: map[string]subjectFile{}}
		for _, own := range p.processes() {
			s.Processes[p.processName(own)] = p.as(own).processFile()
		}
	}
	unversioned, _, _ := module.SplitPathVersion(p.program.Module)
	s.Format, s.Name, s.Deploy = 1, path.Base(cmp.Or(unversioned, "operator")), lists.Map(d.paths, p.fromFiles)
	s.CRDs = p.crdPaths(slices.DeleteFunc(p.crds(), func(c definition) bool { return c.deployed }))
	s.Webhooks = lists.Map(p.webhooks, func(m *manifest) string { return p.fromFiles(m.path) })
	if d.copied {
		s.Deploy = []string{CopyName}
	}
	return render("subject", s, subjectComments, slices.Concat(p.notes, concealedNotes(p.inDeployment.replaced), p.processNotes()))
}

// processFile has the keys that are the manager's own.
func (p *Project) processFile() subjectFile {
	d, controls := p.deployment, p.settings.Sets
	s := subjectFile{Package: p.fromFiles(p.program.Dir), Run: p.command(), Replicas: p.replicas(), Env: p.settings.Env, CertSecret: p.certSecret()}
	if d.manager != nil {
		s.Manager, s.Namespace = d.manager.String(), d.namespace()
	}
	if d.hasRoles() {
		s.ServiceAccount = d.account()
	}
	s.Namespaces = slices.DeleteFunc(p.watched(), func(name string) bool { return name == s.Namespace || name == "default" })
	switch secure := !controls[settings.PlainMetrics] && p.program.SecureMetrics || p.takes(secureMetrics) || p.takes(foundMetrics); {
	case controls[settings.Metrics] && secure && !p.takes(foundMetrics):
		s.Metrics = map[string]string{"url": "https://{{.MetricsAddr}}/metrics", "token": "{{.Token}}"}
	case secure:
		s.Metrics = map[string]string{"url": "auto", "token": "{{.Token}}"}
	case !controls[settings.Metrics]:
		s.Metrics = map[string]string{"url": "auto"}
	}
	if ready := p.readyPath(); ready != "" && controls[settings.Health] {
		s.Ready = map[string]string{"url": "http://{{.HealthAddr}}" + ready}
	}
	if p.serves && !p.deploysWebhooks() && !controls[settings.WebhookPort] {
		s.WebhookPort = cmp.Or(p.program.WebhookPort, webhook.DefaultPort)
	}
	return s
}

// command returns the words of run.
func (p *Project) command() []string {
	var args []string
	if _, readable := p.deployment.container().Arguments(); readable && p.deployment.manager != nil {
		args = []string{"{{.Args}}"}
	}
	if p.takes(flagsFirst) {
		return slices.Concat([]string{"{{.Bin}}"}, p.settings.Flags, args)
	}
	return slices.Concat([]string{"{{.Bin}}"}, args, p.settings.Flags)
}

// readyPath is empty if there is no sign of one: a manager serves a path only if it was given a check for it.
func (p *Project) readyPath() string {
	switch {
	case p.program.Names["AddReadyzCheck"]:
		return "/readyz"
	case p.program.Names["AddHealthzCheck"]:
		return "/healthz"
	}
	return ""
}

// processNotes say what the user may have to supply.
func (p *Project) processNotes() (n notes) {
	if p.program.Style == source.NoController {
		n.Add("Saw no controller-runtime manager and no informer in %s. If it is not the operator, choose with --main.", p.repo.typed(p.program.Dir))
	}
	if !p.deployment.hasRoles() {
		n.Add("Found no role of the operator, so it runs as an administrator. Name its roles under roles to have them checked.")
	}
	container := p.deployment.container()
	if _, readable := container.Arguments(); !readable {
		n.Add("A shell script starts the container %s, so its arguments are left out. Add those that matter to run.", container.Name)
	}
	env := container.Variables()
	maps.DeleteFunc(env, func(_, value string) bool { return value != pod.Placeholder })
	if len(env) > 0 {
		n.Add("These variables have the value %q: %s. Set test values under env where the operator needs real ones.", pod.Placeholder, list(slices.Sorted(maps.Keys(env))))
	}
	return n
}
