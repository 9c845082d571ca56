package bench

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
)

// Subject is a program under test.
//
// Run, the values of Env, and the URLs are Go templates over .Bin, .Kubeconfig, .MetricsAddr and .PprofAddr.
type Subject struct {
	Name string
	// Bin is the program's file. The versions of Go and of its libraries are read from it.
	Bin string
	// Run is the command, one argument an element. No shell reads it.
	Run []string
	// Dir is where it runs. The default is an empty folder.
	Dir string
	// Env is added to a minimal environment, in which KUBECONFIG names the trial's cluster.
	Env map[string]string
	// CRDs win over the workload's CRDs of the same name.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Namespaces are created before it starts.
	Namespaces []string
	// ReadyURL answers 200 once the subject is ready. Without one, it is ready when it watches something.
	ReadyURL string
	// ReadyTimeout defaults to a minute.
	ReadyTimeout time.Duration
}

// The runtime settings that every subject gets, so that results do not follow the machine or the shell.
const (
	pinnedGOMAXPROCS = 2
	pinnedGOGC       = 100
)

// templateData is what a subject's templates can name.
type templateData struct {
	Bin, Kubeconfig, MetricsAddr, PprofAddr string
}

// expander fills templates and remembers the first failure.
type expander struct {
	data templateData
	err  error
}

func (e *expander) expand(field, text string) string {
	var out strings.Builder
	t, err := template.New(field).Parse(text)
	if err == nil {
		err = t.Execute(&out, e.data)
	}
	e.err = cmp.Or(e.err, err)
	return out.String()
}

// launch fills in the subject for one start. The variables in extra are set on top of its own.
func (s Subject) launch(place trial.Place, extra map[string]string) (trial.Launch, error) {
	e := expander{data: templateData{Bin: s.Bin, Kubeconfig: place.Kubeconfig, MetricsAddr: place.MetricsAddr, PprofAddr: place.PprofAddr}}
	launch := trial.Launch{
		Dir:     cmp.Or(s.Dir, place.Scratch),
		Ready:   probe.Endpoint{URL: e.expand("ready", s.ReadyURL)},
		Metrics: probe.Endpoint{URL: "http://" + place.MetricsAddr + "/metrics"},
		Wiring:  probe.Endpoint{URL: "http://" + place.MetricsAddr + "/debug/wiring"},
		Pprof:   probe.Endpoint{URL: "http://" + place.PprofAddr + "/debug/pprof"},
	}
	for _, arg := range s.Run {
		launch.Command = append(launch.Command, e.expand("run", arg))
	}

	// HOME is replaced so that a subject cannot fall back on the user's own kubeconfig.
	env := map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": place.Scratch, "TMPDIR": place.Scratch,
		"GOMAXPROCS": strconv.Itoa(pinnedGOMAXPROCS), "GOGC": strconv.Itoa(pinnedGOGC),
	}
	for name, value := range s.Env {
		env[name] = e.expand("env."+name, value)
	}
	for name, value := range extra {
		if name == "GODEBUG" && env[name] != "" {
			value = env[name] + "," + value
		}
		env[name] = value
	}
	env["KUBECONFIG"] = place.Kubeconfig
	for _, name := range slices.Sorted(maps.Keys(env)) {
		launch.Env = append(launch.Env, name+"="+env[name])
	}
	return launch, e.err
}

func (s Subject) validate() error {
	if s.Name == "" || len(s.Run) == 0 {
		return fmt.Errorf("the subject %q needs a name and a command to run", s.Name)
	}
	if _, err := s.launch(trial.Place{}, nil); err != nil {
		return fmt.Errorf("the subject %s: %w", s.Name, err)
	}
	return nil
}

// describe reads what the subject was built with. A program that is not Go has no versions.
func (s Subject) describe() result.Side {
	side := result.Side{Name: s.Name, GOMAXPROCS: s.setting("GOMAXPROCS", pinnedGOMAXPROCS), GOGC: s.setting("GOGC", pinnedGOGC)}
	info, err := buildinfo.ReadFile(s.Bin)
	if err != nil {
		return side
	}
	side.Module, side.Versions.Go = info.Main.Path, info.GoVersion
	for _, dep := range info.Deps {
		version := cmp.Or(dep.Replace, dep).Version
		switch dep.Path {
		case "sigs.k8s.io/controller-runtime":
			side.Versions.ControllerRuntime = version
		case "k8s.io/client-go":
			side.Versions.ClientGo = version
		}
	}
	return side
}

// setting is the number that the subject runs with: its own if it sets one, and -1 for a word such as "off".
func (s Subject) setting(name string, pinned int) int {
	value, ok := s.Env[name]
	if !ok {
		return pinned
	}
	if n, err := strconv.Atoi(value); err == nil {
		return n
	}
	return -1
}

// crdsOver returns the subject's CRDs, and those of the workload that they do not replace.
func (s Subject) crdsOver(workload []*apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	crds := slices.Clone(s.CRDs)
	for _, crd := range workload {
		if !slices.ContainsFunc(s.CRDs, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == crd.Name }) {
			crds = append(crds, crd)
		}
	}
	return crds
}
