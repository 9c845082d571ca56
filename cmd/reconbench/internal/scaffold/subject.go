package scaffold

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"golang.org/x/mod/module"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/pod"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

const defaultWebhookPort = 9443

const subjectTemplate = `# How reconbench builds and runs this operator. Paths start at this file.
format: 1
name: {{printf "%q" .Name}}
package: {{printf "%q" .Package}}
run:{{list .Run}}
{{- if not .Pprof}}
# It has no flag for pprof, so reconbench adds the endpoint as it builds. Your source is not touched.
{{- end}}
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
{{- with .Files}}
# What its Pod mounts, with the trial's addresses and paths.
files:{{map .}}
{{- end}}
`

type subject struct {
	Name                                           string
	Package, Namespace, ServiceAccount, CertSecret string
	Run, Deploy, CRDs, Namespaces, Roles, Webhooks []string
	Env, Files, Metrics, Ready                     map[string]string
	WebhookPort                                    int
	Pprof                                          bool
}

// Subject returns the subject file.
func (p *Project) Subject() (File, error) {
	d, controls := p.deployment, p.process.Controls
	unversioned, _, _ := module.SplitPathVersion(p.program.Module)
	s := subject{
		Name: path.Base(cmp.Or(unversioned, "operator")), Package: p.fromFiles(p.program.Dir), Run: append([]string{"{{.Bin}}"}, p.process.Args...),
		Env: p.process.Env, Files: p.process.Files, Pprof: controls[pod.Pprof],
		CRDs:  p.crdPaths(slices.DeleteFunc(slices.Concat(p.own, p.borrowed), func(c definition) bool { return c.deployed })),
		Roles: p.pathsOf(p.roles), Webhooks: p.pathsOf(p.webhooks), CertSecret: p.certSecret(),
	}
	for _, name := range d.paths {
		s.Deploy = append(s.Deploy, p.fromFiles(name))
	}
	if d.copied {
		s.Deploy = []string{CopyName}
	}
	if len(p.installed()) == 0 {
		s.Deploy = nil // A subject file refuses a path that gives it nothing.
	}
	if d.manager != nil {
		s.Namespace = d.namespace()
	}
	if d.hasRoles() {
		s.ServiceAccount = d.account()
	}
	s.Namespaces = slices.DeleteFunc(p.watched(), func(name string) bool { return name == s.Namespace || name == "default" })
	if controls[pod.Metrics] && !controls[pod.PlainMetrics] && p.program.SecureMetrics {
		s.Metrics = map[string]string{"url": "https://{{.MetricsAddr}}/metrics", "token": "{{.Token}}"}
	}
	if ready := p.readyPath(); ready != "" && controls[pod.Health] {
		s.Ready = map[string]string{"url": "http://{{.HealthAddr}}" + ready}
	}
	if p.servesWebhooks() && !controls[pod.WebhookPort] {
		s.WebhookPort = cmp.Or(p.program.WebhookPort, defaultWebhookPort)
	}
	return render("subject", subjectTemplate, s, slices.Concat(p.notes, p.secretNotes(), p.processNotes()))
}

func (p *Project) pathsOf(files []*manifest) (paths []string) {
	for _, m := range files {
		paths = append(paths, p.fromFiles(m.path))
	}
	return paths
}

var healthPath = regexp.MustCompile(`^/(ready|health|live)\w*$`)

// readyPath is empty if there is no sign of one: a manager serves a path only if it was given a check for it.
func (p *Project) readyPath() string {
	if m := p.deployment.manager; m != nil && m.container.ReadinessProbe != nil {
		if get := m.container.ReadinessProbe.HTTPGet; get != nil && get.Scheme != "HTTPS" && healthPath.MatchString(get.Path) {
			return get.Path
		}
	}
	switch {
	case p.program.Names["AddReadyzCheck"]:
		return "/readyz"
	case p.program.Names["AddHealthzCheck"]:
		return "/healthz"
	}
	return ""
}

var (
	podFile         = regexp.MustCompile(`^(/var)?/run/secrets/kubernetes\.io/serviceaccount`)
	systemNamespace = regexp.MustCompile(`^[a-z0-9-]+-system$`)
)

// processNotes say where the program cannot be told what a trial needs.
func (p *Project) processNotes() (n notes) {
	for _, note := range p.process.Notes {
		n.add("%s", note)
	}
	program, controls := p.program, p.process.Controls
	if program.Style == source.NoController {
		n.add("Saw no controller-runtime manager and no informer in %s. If it is not the operator, choose with --main.", p.repo.typed(program.Dir))
	}
	if !controls[pod.Metrics] {
		n.add("The program has no flag for the metrics address, so reconciles are not counted until you give metrics.url.")
	}
	if p.servesWebhooks() && !controls[pod.WebhookHost] {
		n.add("The program has no flag for the webhook server's host, which by default listens on every interface.")
	}
	if program.LeaderElection && !controls[pod.NoLeaderElection] {
		n.add("The program has no flag that turns leader election off, so after a restart it waits for its own lease to end.")
	}
	if files := program.TextsLike(podFile); len(files) > 0 {
		n.add("The source reads %s, which exists only in a Pod. If the operator does not start without it, let it take the value from a variable.", files[0])
		usual := slices.DeleteFunc(program.TextsLike(systemNamespace), func(name string) bool { return name == "kube-system" })
		if len(usual) > 0 && p.deployment.manager != nil && !slices.Contains(usual, p.deployment.namespace()) {
			n.add("Without that file it may assume the namespace %s. If so, render the manifests for that one, as with helm's --namespace.", list(usual))
		}
	}
	if program.Names["InClusterConfig"] && program.Style == source.Informers && !program.Uses("/clientcmd") && !program.Uses("controller-runtime") {
		n.add("The source has only rest.InClusterConfig, which works only in a Pod. Let it read KUBECONFIG too.")
	}
	return n
}
