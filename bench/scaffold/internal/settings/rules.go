package settings

import (
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
)

// Setting is something that a trial wants otherwise than a Pod. A flag or a variable may set it.
type Setting int

// The settings.
const (
	Metrics Setting = iota
	PlainMetrics
	Health
	NoLeaderElection
	Kubeconfig
	WebhookCert
	WebhookPort
)

// rule gives the value for names that match. Those are in lower case, with nothing between their words.
type rule struct {
	names     *regexp.Regexp
	valueType source.Type
	value     string
	setting   Setting
}

const (
	address = `(server)?(bind|listen|listening)?addr(ess)?`
	port    = `(server)?(bind|listen)?port`
	health  = `(health)?(healthz?|probes?|healthprobes?|healthcheck)`
	webhook = `webhooks?`
)

func newRule(names string, valueType source.Type, value string, setting Setting) rule {
	return rule{regexp.MustCompile("^(" + names + ")$"), valueType, value, setting}
}

// In the order in which flags are added.
var rules = []rule{
	newRule(`kubeconfig(path|file)?`, source.String, "{{.Kubeconfig}}", Kubeconfig),
	newRule(`(metrics?|diagnostics)`+address, source.String, "{{.MetricsAddr}}", Metrics),
	newRule(`metrics?`+port, source.Int, "{{.MetricsPort}}", Metrics),
	newRule(`metricssecure(serving)?|securemetrics`, source.Bool, "false", PlainMetrics),
	newRule(`insecurediagnostics`, source.Bool, "true", PlainMetrics),
	newRule(health+address, source.String, "{{.HealthAddr}}", Health),
	newRule(health+port, source.Int, "{{.HealthPort}}", Health),
	newRule(`(leaderelection)?(enable)?leaderelect(ion)?(enabled?)?`, source.Bool, "false", NoLeaderElection),
	newRule(`(disable|no)leaderelect(ion)?`, source.Bool, "true", NoLeaderElection),
	newRule(`(`+webhook+`(server)?)?(tls)?certs?dir|`+webhook+`(server)?certs?path`, source.String, "{{.CertDir}}", WebhookCert),
	newRule(webhook+address, source.String, "{{.WebhookAddr}}", WebhookPort),
	newRule(webhook+port, source.Int, "{{.WebhookPort}}", WebhookPort),
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

func plain(name string) string { return notAlphanumeric.ReplaceAllString(strings.ToLower(name), "") }

// matches takes an empty type for any. A port may be given as a string.
func (r rule) matches(name string, t source.Type) bool {
	return r.names.MatchString(plain(name)) && (t == "" || t == r.valueType || t == source.String && r.valueType == source.Int)
}
