package bench

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// The runtime settings that every subject gets, so that results do not follow the machine or the shell.
const (
	pinnedGOMAXPROCS = 2
	pinnedGOGC       = 100
)

// TrialVariable is set for every subject. It says that the cluster, or the namespaces in it, are the trial's own.
const TrialVariable = "RECONBENCH_TRIAL"

// findMetrics is the metrics URL of a subject whose ports are to be searched for them.
const findMetrics = "auto"

// variables is what a subject's templates can name.
type variables map[string]string

func variablesOf(bin string, place trial.Place) variables {
	v := variables{
		"Bin": bin, "Kubeconfig": place.Kubeconfig, "Token": place.Token, "CertDir": place.CertDir,
		"ControllerManager": place.ControllerManager, "NamespacePrefix": place.NamespacePrefix,
		"Namespace": place.Namespace, "Args": "", "Files": place.Files,
	}
	for name, port := range map[string]int{
		"Metrics": place.MetricsPort, "Pprof": place.PprofPort, "Health": place.HealthPort, "Webhook": place.WebhookPort,
	} {
		v[name+"Port"], v[name+"Addr"] = strconv.Itoa(port), "127.0.0.1:"+strconv.Itoa(port)
	}
	return v
}

// examplePlace lets templates be checked before there is a cluster.
func examplePlace() trial.Place {
	return trial.Place{MetricsPort: 1, PprofPort: 2, HealthPort: 3, WebhookPort: 4}
}

var missingKey = regexp.MustCompile(`map has no entry for key "(.*)"`)

func (v variables) expand(text string) (string, error) {
	var out strings.Builder
	t, err := template.New("").Option("missingkey=error").Parse(text)
	if err == nil {
		err = t.Execute(&out, v)
	}
	if err == nil {
		return out.String(), nil
	}
	if match := missingKey.FindStringSubmatch(err.Error()); match != nil {
		return "", yamlfile.Unknown("template variable", match[1], slices.Collect(maps.Keys(v)))
	}
	return "", fmt.Errorf("not a valid template, in which a variable is written {{.Bin}}: %w", err)
}

func (v variables) expandAll(texts []string) ([]string, error) {
	expanded := make([]string, len(texts))
	for i, text := range texts {
		var err error
		if expanded[i], err = v.expand(text); err != nil {
			return nil, err
		}
	}
	return expanded, nil
}

// endpoint holds a URL to loopback, because its token is sent there with no check of the certificate.
func (v variables) endpoint(e Endpoint) (probe.Endpoint, error) {
	both, err := v.expandAll([]string{e.URL, e.Token})
	if err != nil {
		return probe.Endpoint{}, err
	}
	if e.URL == "" {
		return probe.Endpoint{Token: both[1]}, nil
	}
	u, err := url.Parse(both[0])
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Port() == "" ||
		(u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()) {
		return probe.Endpoint{}, fmt.Errorf("%q must be an http or https URL with a port on loopback, such as http://{{.MetricsAddr}}/metrics", e.URL)
	}
	return probe.Endpoint{URL: strings.TrimSuffix(both[0], "/"), Token: both[1]}, nil
}

// uses reports whether any of the subject's templates names a variable that starts with prefix.
func (s Subject) uses(prefix string) bool {
	texts := slices.Concat(s.Run, slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Files)),
		[]string{s.Metrics.URL, s.Metrics.Token, s.Pprof.URL, s.Pprof.Token, s.Ready.URL, s.Ready.Token})
	return slices.ContainsFunc(texts, regexp.MustCompile(`\{\{[^}]*\.`+prefix).MatchString)
}

// launch fills in the subject for one start. The variables in extra are set on top of its own.
func (s Subject) launch(place trial.Place, extra map[string]string) (trial.Launch, error) {
	if s.Metrics.URL == "" && s.uses("Metrics") {
		s.Metrics.URL = "http://{{.MetricsAddr}}/metrics"
	}
	if s.Pprof.URL == "" && s.uses("Pprof") {
		s.Pprof.URL = "http://{{.PprofAddr}}/debug/pprof"
	}
	v := variablesOf(s.Bin, place)
	launch := trial.Launch{Dir: cmp.Or(s.Dir, place.Scratch), Files: map[string]string{}}
	if launch.FindMetrics = s.Metrics.URL == findMetrics; launch.FindMetrics {
		s.Metrics.URL = ""
	}
	var errs [6]error
	launch.Command, errs[0] = v.expandAll(s.Run)
	if at := slices.Index(s.Run, argsVariable); at >= 0 && errs[0] == nil {
		launch.Command = withArguments(launch.Command, at, place.Args)
	}
	launch.Ready, errs[1] = v.endpoint(s.Ready)
	launch.Metrics, errs[2] = v.endpoint(s.Metrics)
	launch.Pprof, errs[3] = v.endpoint(s.Pprof)
	if root, ok := strings.CutSuffix(launch.Metrics.URL, "/metrics"); ok {
		launch.Wiring = probe.Endpoint{URL: root + "/debug/wiring", Token: launch.Metrics.Token}
	}

	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		content, err := v.expand(s.Files[name])
		launch.Files[name], errs[5] = content, cmp.Or(errs[5], err)
	}

	env := map[string]string{"GOMAXPROCS": strconv.Itoa(pinnedGOMAXPROCS), "GOGC": strconv.Itoa(pinnedGOGC)}
	maps.Copy(env, place.Env)
	// HOME is replaced so that a subject cannot fall back on the user's own kubeconfig.
	env["PATH"], env["HOME"], env["TMPDIR"] = os.Getenv("PATH"), place.Scratch, place.TempDir
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		value, err := v.expand(s.Env[name])
		env[name], errs[4] = value, cmp.Or(errs[4], err)
	}
	launch.Secrets = s.secretsOf(launch, env, place)
	for name, value := range extra {
		if name == "GODEBUG" && env[name] != "" {
			value = env[name] + "," + value
		}
		env[name] = value
	}
	env["KUBECONFIG"], env[TrialVariable] = place.Kubeconfig, "1"
	for _, name := range slices.Sorted(maps.Keys(env)) {
		launch.Env = append(launch.Env, name+"="+env[name])
	}
	return launch, cmp.Or(errs[:]...)
}
