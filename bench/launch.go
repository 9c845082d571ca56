package bench

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// The runtime settings that every subject gets, so that results do not follow the machine or the shell.
const (
	pinnedGOMAXPROCS = 2
	pinnedGOGC       = 100
)

// TrialVariable is set for every subject. It says that the cluster, or the namespaces in it, are the trial's own.
const TrialVariable = "RECONBENCH_TRIAL"

// argsVariable is the word of Run that stands for the manager's arguments.
const argsVariable = "{{.Args}}"

// findMetrics is the metrics URL of a subject whose ports are to be searched for them.
const findMetrics = "auto"

// templates fills in a subject's templates, and keeps the first error.
type templates struct {
	variables map[string]string
	err       error
}

func buildTemplates(bin string) *templates {
	return &templates{variables: map[string]string{"Bin": bin}}
}

func templatesFor(bin string, place trial.Place) *templates {
	v := map[string]string{
		"Bin": bin, "Kubeconfig": place.Kubeconfig, "Token": place.Token, "CertDir": place.CertDir,
		"ControllerManager": place.ControllerManager, "NamespacePrefix": place.NamespacePrefix,
		"Namespace": place.Namespace, "Args": "", "Files": place.Files,
	}
	for name, port := range map[string]int{
		"Metrics": place.MetricsPort, "Pprof": place.PprofPort, "Health": place.HealthPort, "Webhook": place.WebhookPort,
	} {
		v[name+"Port"], v[name+"Addr"] = strconv.Itoa(port), "127.0.0.1:"+strconv.Itoa(port)
	}
	return &templates{variables: v}
}

// examplePlace lets templates be checked before there is a cluster.
var examplePlace = trial.Place{MetricsPort: 1, PprofPort: 2, HealthPort: 3, WebhookPort: 4}

var missingKey = regexp.MustCompile(`map has no entry for key "(.*)"`)

func (t *templates) expand(text string) string {
	var out strings.Builder
	parsed, err := template.New("").Option("missingkey=error").Parse(text)
	if err == nil {
		err = parsed.Execute(&out, t.variables)
	}
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("not a valid template, in which a variable is written {{.Bin}}: %w", err)
		if match := missingKey.FindStringSubmatch(err.Error()); match != nil {
			t.err = yamlfile.Unknown("template variable", match[1], slices.Collect(maps.Keys(t.variables)))
		}
	}
	return out.String()
}

// endpoint holds a URL to loopback, because its token is sent there with no check of the certificate.
func (t *templates) endpoint(e Endpoint) probe.Endpoint {
	filled := probe.Endpoint{URL: strings.TrimSuffix(t.expand(e.URL), "/"), Token: t.expand(e.Token)}
	u, err := url.Parse(filled.URL)
	isLocal := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Port() != "" &&
		(u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
	if e.URL != "" && !isLocal && t.err == nil {
		t.err = fmt.Errorf("%q must be an http or https URL with a port on loopback, such as http://{{.MetricsAddr}}/metrics", e.URL)
	}
	return filled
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
	t := templatesFor(s.Bin, place)
	launch := trial.Launch{Command: s.command(t, place), Files: map[string]string{}, FindMetrics: s.Metrics.URL == findMetrics}
	if launch.FindMetrics {
		s.Metrics.URL = ""
	}
	launch.Ready, launch.Metrics, launch.Pprof = t.endpoint(s.Ready), t.endpoint(s.Metrics), t.endpoint(s.Pprof)
	for name, text := range s.Files {
		launch.Files[name] = t.expand(text)
	}

	env := map[string]string{"GOMAXPROCS": strconv.Itoa(pinnedGOMAXPROCS), "GOGC": strconv.Itoa(pinnedGOGC)}
	for name, value := range place.Container.Variables() {
		env[name] = place.Relocate(value)
	}
	delete(env, "KUBERNETES_MASTER") // It would lead away from the trial.
	maps.Copy(env, place.Env)
	// HOME is replaced so that a subject cannot fall back on the user's own kubeconfig.
	env["PATH"], env["HOME"], env["TMPDIR"] = os.Getenv("PATH"), place.Scratch, place.TempDir
	for name, text := range s.Env {
		env[name] = t.expand(text)
	}
	launch.Secrets = s.secretsOf(launch, env, place)
	for name, value := range extra {
		if name == "GODEBUG" && env[name] != "" {
			value = env[name] + "," + value
		}
		env[name] = value
	}
	if s.uncounted {
		env["GOCOVERDIR"] = place.TempDir
	} else if s.covered {
		env["GOCOVERDIR"] = filepath.Join(place.Scratch, trial.CountersDir)
	}
	env["KUBECONFIG"], env[TrialVariable] = place.Kubeconfig, "1"
	launch.Env = lists.Map(slices.Sorted(maps.Keys(env)), func(name string) string { return name + "=" + env[name] })
	return launch, t.err
}

// command fills in Run. Its flags and the manager's arguments follow the volumes.
func (s Subject) command(t *templates, place trial.Place) (command []string) {
	for _, word := range s.Run {
		if strings.HasPrefix(word, "-") {
			word = place.Relocate(word)
		}
		command = append(command, t.expand(word))
	}
	at := slices.Index(s.Run, argsVariable)
	if at < 0 {
		return command
	}
	args, _ := place.Container.Arguments() // The subject has been validated.
	return withArguments(command, at, lists.Map(args, place.Relocate))
}

// withArguments puts the manager's arguments at a place in a command, without the flags that the command sets itself.
func withArguments(command []string, at int, args []string) []string {
	own := map[string]string{}
	for _, word := range command {
		if name, value, _ := strings.Cut(word, "="); strings.HasPrefix(name, "-") {
			own[strings.TrimLeft(name, "-")] = value
		}
	}
	var kept, operands []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, operands = args[:i], args[i:]
	}
	for i := 0; i < len(args); i++ {
		name, _, joined := strings.Cut(args[i], "=")
		switch value, replaced := own[strings.TrimLeft(name, "-")]; {
		case !replaced || !strings.HasPrefix(name, "-"):
			kept = append(kept, args[i])
		case !joined && value != "true" && value != "false" && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++ // its value
		}
	}
	return slices.Concat(command[:at], kept, command[at+1:], operands)
}
