package scaffold

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
	"github.com/reconbench/reconbench/internal/pod"
)

const defaultWebhookPort = 9443

const subjectTemplate = `# How reconbench builds and runs this operator. Paths start at this file.
format: 1
name: {{printf "%q" .Name}}
package: {{printf "%q" .Package}}
{{- with .Manager}}
# It gets this container's arguments, variables and volumes, as each revision's manifests have them.
manager: {{printf "%q" .}}
# A flag or a variable here replaces the container's of the same name.
{{- end}}
run:{{list .Run}}
{{- with .Env}}
env:{{map .}}
{{- end}}
{{- with .Deploy}}
# Its CRDs, webhooks, roles, ConfigMaps and Secrets are installed before the operator starts.
deploy:{{list .}}
{{- end}}
{{- with .CRDs}}
crds:{{list .}}
{{- end}}
{{- with .Namespace}}
namespace: {{printf "%q" .}}
{{- end}}
{{- with .Namespaces}}
namespaces:{{list .}}
{{- end}}
{{- with .ServiceAccount}}
# It may do only what this account's roles allow. Without this line, it is an administrator.
serviceAccount: {{printf "%q" .}}
{{- end}}
{{- with .Roles}}
# It may do only what these roles allow. Without them, it is an administrator.
roles:{{list .}}
{{- end}}
{{- with .Webhooks}}
# These are pointed at the operator, with a certificate made for the trial.
webhooks:{{list .}}
{{- end}}
{{- with .WebhookPort}}
webhookPort: {{.}}
{{- end}}
{{- with .CertSecret}}
# It manages its own certificate, and finds the trial's in this Secret.
certSecret: {{printf "%q" .}}
{{- end}}
{{- with .Metrics}}
metrics:{{map .}}
{{- end}}
{{- with .Ready}}
ready:{{map .}}
{{- end}}
`

type subject struct {
	Name                                                    string
	Package, Manager, Namespace, ServiceAccount, CertSecret string
	Run, Deploy, CRDs, Namespaces, Roles, Webhooks          []string
	Env, Metrics, Ready                                     map[string]string
	WebhookPort                                             int
}

// Subject returns the subject file.
func (p *Project) Subject() (File, error) {
	d, controls := p.deployment, p.settings.Sets
	unversioned, _, _ := module.SplitPathVersion(p.program.Module)
	s := subject{
		Name: path.Base(cmp.Or(unversioned, "operator")), Package: p.fromFiles(p.program.Dir), Run: p.command(), Env: p.settings.Env,
		CRDs:  p.crdPaths(slices.DeleteFunc(slices.Concat(p.own, p.borrowed), func(c definition) bool { return c.deployed })),
		Roles: p.pathsOf(p.roles), Webhooks: p.pathsOf(p.webhooks), CertSecret: p.certSecret(),
	}
	for _, name := range d.paths {
		s.Deploy = append(s.Deploy, p.fromFiles(name))
	}
	if d.copied {
		s.Deploy = []string{CopyName}
	}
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
	if p.servesWebhooks() && !p.deploysWebhooks() && !controls[settings.WebhookPort] {
		s.WebhookPort = cmp.Or(p.program.WebhookPort, defaultWebhookPort)
	}
	return render("subject", subjectTemplate, s, slices.Concat(p.notes, p.secretNotes(), p.processNotes()))
}

// command returns the words of run.
func (p *Project) command() []string {
	var args []string
	if _, readable := p.deployment.container().Arguments(); readable && p.deployment.manager != nil {
		args = []string{"{{.Args}}"}
	}
	if p.takes(flagsFirst) {
		return slices.Concat([]string{"{{.Bin}}"}, p.settings.Subcommand, p.settings.Flags, args)
	}
	return slices.Concat([]string{"{{.Bin}}"}, p.settings.Subcommand, args, p.settings.Flags)
}

func (p *Project) pathsOf(files []*manifest) (paths []string) {
	for _, m := range files {
		paths = append(paths, p.fromFiles(m.path))
	}
	return paths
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
		n.add("Saw no controller-runtime manager and no informer in %s. If it is not the operator, choose with --main.", p.repo.typed(p.program.Dir))
	}
	container := p.deployment.container()
	if _, readable := container.Arguments(); !readable {
		n.add("A shell script starts the container %s, so its arguments are left out. Add those that matter to run.", container.Name)
	}
	env := container.Variables()
	maps.DeleteFunc(env, func(_, value string) bool { return value != pod.Placeholder })
	if len(env) > 0 {
		n.add("These variables have the value %q: %s. Set test values under env where the operator needs real ones.", pod.Placeholder, list(slices.Sorted(maps.Keys(env))))
	}
	return n
}
