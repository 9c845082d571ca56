package pod

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

// Setting is something that must differ between a Pod and a trial. A flag, a variable or a config file may set it.
type Setting int

// The settings.
const (
	Metrics Setting = iota
	PlainMetrics
	Health
	Pprof
	NoLeaderElection
	Kubeconfig
	WebhookCert
	WebhookPort
	WebhookHost
)

// rule gives the value for names that match. Those are in lower case, with nothing between their words.
type rule struct {
	names     *regexp.Regexp
	valueType source.Type
	value     string
	controls  []Setting
}

const (
	loopback = "127.0.0.1"
	address  = `(server)?(bind|listen|listening)?addr(ess)?`
	port     = `(server)?(bind|listen)?port`
	health   = `(health)?(healthz?|probes?|healthprobes?|healthcheck)`
	pprof    = `(pprof|profiler|profiling)`
	webhook  = `webhooks?`
)

func newRule(names string, valueType source.Type, value string, controls ...Setting) rule {
	return rule{regexp.MustCompile("^(" + names + ")$"), valueType, value, controls}
}

// In the order in which flags are added.
var rules = []rule{
	newRule(`kubeconfig(path|file)?`, source.String, variable("Kubeconfig"), Kubeconfig),
	newRule(`(metrics?|diagnostics)`+address, source.String, variable("MetricsAddr"), Metrics),
	newRule(`metrics?`+port, source.Int, variable("MetricsPort"), Metrics),
	newRule(`metricssecure(serving)?|securemetrics`, source.Bool, "false", PlainMetrics),
	newRule(`insecurediagnostics`, source.Bool, "true", PlainMetrics),
	newRule(health+address, source.String, variable("HealthAddr"), Health),
	newRule(health+port, source.Int, variable("HealthPort"), Health),
	newRule(pprof+address, source.String, variable("PprofAddr"), Pprof),
	newRule(`(leaderelection)?(enable)?leaderelect(ion)?(enabled?)?`, source.Bool, "false", NoLeaderElection),
	newRule(`(disable|no)leaderelect(ion)?`, source.Bool, "true", NoLeaderElection),
	newRule(`(`+webhook+`(server)?)?(tls)?certs?dir|`+webhook+`(server)?certs?path`, source.String, variable("CertDir"), WebhookCert),
	newRule(webhook+address, source.String, variable("WebhookAddr"), WebhookPort, WebhookHost),
	newRule(webhook+port, source.Int, variable("WebhookPort"), WebhookPort),
	newRule(webhook+`(server|bind)?host`, source.String, loopback, WebhookHost),
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]`)

func plain(name string) string { return notAlphanumeric.ReplaceAllString(strings.ToLower(name), "") }

// matches takes an empty type for any. A port may be given as a string.
func (r rule) matches(name string, t source.Type) bool {
	return r.names.MatchString(plain(name)) && (t == "" || t == r.valueType || t == source.String && r.valueType == source.Int)
}

// wanted reports whether to add a setting that the deployment does not give.
func (c *converter) wanted(r rule) bool {
	return c.Webhooks || r.controls[0] < WebhookCert
}

func (c *converter) apply(r rule) string {
	for _, setting := range r.controls {
		c.Controls[setting] = true
	}
	return r.value
}

var (
	everyInterface = regexp.MustCompile(`^(0\.0\.0\.0|\[::\])?:[1-9]\d*$`)
	onLoopback     = regexp.MustCompile(`^(127\.0\.0\.1|localhost):[1-9]\d*$`)
	binds          = regexp.MustCompile(`bind|listen`)
	watchList      = regexp.MustCompile(`^namespaces$|(watch(ed|ing)?|scope|target)namespaces?$|namespaces?towatch$`)
)

// adapt returns what a flag, a variable or a key of a config file must be in a trial.
func (c *converter) adapt(name string, t source.Type, value string) string {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.matches(name, t) }); i >= 0 {
		r := rules[i]
		if !c.wanted(r) && slices.Contains([]string{"", "0", "-1"}, value) {
			return value // This turns the webhook server off.
		}
		if r.valueType == source.Int && strings.Contains(value, ":") {
			return loopback + ":" + c.apply(r) // It is an address, in spite of its name.
		}
		if r.controls[0] == WebhookCert {
			c.holdsCertificate(value)
		}
		return c.apply(r)
	}
	if everyInterface.MatchString(value) || onLoopback.MatchString(value) && binds.MatchString(plain(name)) {
		return loopback + ":0" // The system picks a free port.
	}
	if _, err := strconv.ParseBool(value); err != nil && watchList.MatchString(plain(name)) {
		for namespace := range strings.SplitSeq(value, ",") {
			if namespace = strings.TrimSpace(namespace); namespace == OwnNamespace || len(validation.IsDNS1123Label(namespace)) == 0 {
				c.Watched = append(c.Watched, namespace)
			}
		}
	}
	return c.relocate(value)
}
