package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	defaultWebhookPort = 9443
	webhookSwitch      = "ENABLE_WEBHOOKS"
)

const subjectTemplate = `# How reconbench builds and runs this operator. Paths start at this file.
format: 1
name: operator
package: {{printf "%q" .Package}}
run:{{yaml 2 .Run}}
{{- if not .Pprof}}
# It has no flag for pprof, so reconbench adds the endpoint as it builds. Your source is not touched.
{{- end}}
{{- if .DisableWebhooks}}
env:
  ` + webhookSwitch + `: "false" # there is no admission webhook to install, and so no certificate
{{- end}}
crds: [../` + CRDDir + `]
{{- with .Namespaces}}
namespaces:{{yaml 2 .}}
{{- end}}
{{- with .Manifests}}
# What the samples may refer to. It is created before the operator starts.
manifests:{{yaml 2 .}}
{{- end}}
{{- with .Webhooks}}
# These are pointed at the operator, with a certificate made for the trial.
webhooks:{{yaml 2 .}}
{{- end}}
{{- with .WebhookPort}}
webhookPort: {{.}}
{{- end}}
{{- with .Metrics}}
metrics:{{yaml 2 .}}
{{- end}}
{{- with .Ready}}
ready:
  url: {{.}}
{{- end}}
`

type subject struct {
	program *program
	notes   notes

	Package, Ready                       string
	Run, Namespaces, Manifests, Webhooks []string
	Metrics                              map[string]string
	WebhookPort                          int
	Pprof, DisableWebhooks               bool
}

// Subject returns the subject file.
func (p *Project) Subject() (File, error) {
	s := &subject{program: p.program, Package: path.Join("..", p.program.dir), Run: []string{"{{.Bin}}"}}
	s.addMetrics()
	if s.listen(`(health|healthz|probe|health-probe)`, "Health") {
		// The manager serves a path only if it was given a check for it.
		if p.program.calls["AddReadyzCheck"] {
			s.Ready = "http://{{.HealthAddr}}/readyz"
		} else if p.program.calls["AddHealthzCheck"] {
			s.Ready = "http://{{.HealthAddr}}/healthz"
		}
	}
	s.Pprof = s.listen(`(pprof|profiler|profiling)`, "Pprof")
	s.pass("Bool", `(enable-)?leader-elect(ion)?`, "false")
	s.addWebhooks(p.manifests(webhookDir, &s.notes))
	// The workload has the notes on samples.
	for _, m := range p.manifests(samplesDir, new(notes)) {
		if m.isSupport() {
			s.Manifests = append(s.Manifests, path.Join("..", m.path))
			s.Namespaces = withNamespaces(s.Namespaces, m.objects...)
		}
	}
	return render("subject", subjectTemplate, s, s.notes)
}

// pass gives a value to the first flag of a type whose whole name matches, and reports whether there is one.
func (s *subject) pass(flagType, pattern, value string) bool {
	matches := regexp.MustCompile("^(" + pattern + ")$").MatchString
	for _, name := range slices.Sorted(maps.Keys(s.program.flags)) {
		if s.program.flags[name] == flagType && matches(name) {
			s.Run = append(s.Run, "--"+name+"="+value)
			return true
		}
	}
	return false
}

func (s *subject) listen(prefix, variable string) bool {
	return s.pass("String", prefix+`(-bind|-listen)?-addr(ess)?`, "{{."+variable+"Addr}}")
}

func (s *subject) addMetrics() {
	switch {
	case !s.listen("metrics", "Metrics"):
		s.notes.add("The main package has no flag for the metrics address, so reconciles are not counted until you give metrics.url.")
	case s.pass("Bool", `metrics-secure|secure-metrics`, "false"):
	case s.program.secureMetrics:
		s.Metrics = map[string]string{"url": "https://{{.MetricsAddr}}/metrics", "token": "{{.Token}}"}
	}
}

func (s *subject) addWebhooks(files []manifest) {
	// Beside the generated file, others of the same kinds are kustomize's patches.
	if i := slices.IndexFunc(files, func(m manifest) bool { return m.path == webhookDir+"/manifests.yaml" }); i >= 0 {
		files = files[i : i+1]
	}
	for _, m := range files {
		if slices.ContainsFunc(m.objects, func(o *unstructured.Unstructured) bool { return strings.HasSuffix(o.GetKind(), "WebhookConfiguration") }) {
			s.Webhooks = append(s.Webhooks, path.Join("..", m.path))
		}
	}
	if len(s.Webhooks) == 0 {
		s.DisableWebhooks = s.program.texts[webhookSwitch]
		return
	}
	// Without this flag, controller-runtime's default folder holds the certificate.
	s.pass("String", `webhook-certs?-(path|dir)`, "{{.CertDir}}")
	if s.listen("webhook", "Webhook") {
		return
	}
	const port = `webhook(-server|-bind)?-port`
	if !s.pass("Int", port, "{{.WebhookPort}}") && !s.pass("String", port, "{{.WebhookPort}}") {
		s.WebhookPort = cmp.Or(s.program.webhookPort, defaultWebhookPort)
	}
	if !s.pass("String", `webhook(-server|-bind)?-host`, "127.0.0.1") {
		s.notes.add("The main package has no flag for the webhook server's host, which by default listens on every interface.")
	}
}

// isSupport reports whether a file holds only plain objects that a sample may need, and that do nothing by themselves.
func (m manifest) isSupport() bool {
	return !slices.ContainsFunc(m.objects, func(o *unstructured.Unstructured) bool {
		return o.GetAPIVersion() != "v1" || !slices.Contains([]string{"ConfigMap", "Namespace", "Secret", "ServiceAccount"}, o.GetKind())
	})
}

func withNamespaces(names []string, objects ...*unstructured.Unstructured) []string {
	for _, o := range objects {
		if name := o.GetNamespace(); name != "" && name != "default" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
