package bench

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/secret"
)

// Subject is a program under test. docs/schemas/subject.schema.json describes each field, under its name in a subject file.
//
// Run, Build, the values of Env and Files, and the URLs and tokens are Go templates, as in {{.MetricsAddr}}.
type Subject struct {
	Name string `yaml:"name"`

	// Package is built with `go build`. Build is a command that writes {{.Bin}}. Bin is a ready program, on
	// PATH or relative to Dir. At most one of them is set, and with none the program is the first word of Run.
	Package string   `yaml:"package"`
	Build   []string `yaml:"build"`
	Bin     string
	// Revision, if set, is the checkout that Dir is in. It is recorded, and the build is cached under it.
	Revision *Revision

	// Run is the command, one argument an element. No shell reads it.
	Run []string `yaml:"run,required"`
	// Dir is where it is built and run. The default is the current folder to build, and an empty one to run.
	Dir string
	// Env is added to a minimal environment, in which KUBECONFIG names the trial's cluster.
	Env map[string]string `yaml:"env"`

	// Files are written below {{.Files}} before each start, by their relative paths.
	Files map[string]string `json:",omitempty" yaml:"files"`

	// Secrets names the variables, flags and files whose values must not be stored, besides those named like a secret.
	Secrets []string `json:",omitempty" yaml:"secrets"`

	// Namespace is where it runs, and the default for its kubeconfig and its objects.
	Namespace string `json:",omitempty" yaml:"namespace"`
	// ServiceAccount, of Namespace, is who it runs as. With neither this nor Roles it is an administrator.
	ServiceAccount string `json:",omitempty" yaml:"serviceAccount"`
	// Roles are Roles, ClusterRoles and bindings. A role that nothing binds is bound to the subject.
	Roles []*unstructured.Unstructured `json:",omitempty"`
	// Deploy holds the Namespaces, ServiceAccounts, roles, bindings, ConfigMaps and Secrets of its installation.
	// Manifests and Roles win over them by name. [LoadSubject] adds the installation's CRDs and webhooks to those fields.
	Deploy []*unstructured.Unstructured `json:",omitempty"`
	// Manager names the Deployment of Deploy that runs it, as NAME or NAME/CONTAINER. It gets that container's variables
	// and volumes, and its arguments where Run has {{.Args}}. Deploy then holds the Deployment and the Services too.
	Manager string `json:",omitempty" yaml:"manager"`
	// LoopbackPorts are those of the user's own servers that it may reach.
	LoopbackPorts []int `json:",omitempty" yaml:"loopbackPorts"`
	// CertSecret names a Secret of Namespace that gets the webhooks' certificate. {{.CertDir}} follows its changes.
	CertSecret string `json:",omitempty" yaml:"certSecret"`

	// CRDs win over the workload's CRDs of the same name.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Namespaces and then Manifests are created before it starts.
	Namespaces []string `yaml:"namespaces"`
	Manifests  []*unstructured.Unstructured
	// Webhooks are admission webhook configurations. They, and the conversion webhooks of CRDs, are pointed at the
	// subject, on WebhookPort if that is set.
	Webhooks    []*unstructured.Unstructured
	WebhookPort int `yaml:"webhookPort"`

	// Metrics and Pprof default to plain HTTP at their addresses, if Run or Env mentions those.
	Metrics Endpoint `yaml:"metrics"`
	Pprof   Endpoint `yaml:"pprof"`
	// Ready answers 200 once the subject is ready. Without a URL, it is ready when it watches something.
	Ready Endpoint
	// ReadyTimeout defaults to a minute.
	ReadyTimeout time.Duration

	// Replicas is how many copies run, each in a Pod of its own. They should elect a leader.
	Replicas int `json:",omitempty" yaml:"replicas"`
	// Processes are the programs of a subject that has several, each whole and with a Name. Of the other fields, only
	// Name, Dir, Revision and CRDs then count.
	Processes []Subject `json:",omitempty"`
	// Model says that it is no real program, but stands for one.
	Model bool `json:"-"`

	// public is what the sources of a run's sides publish.
	public *secret.Public
	// covered is set by [Subject.WithCoverage], and uncounted if its counters are not wanted.
	covered, uncounted bool
	// accountSuffix tells apart the accounts that are made for its processes.
	accountSuffix string
}

// Endpoint is a URL on loopback that a subject serves, and the bearer token that it needs, if any.
type Endpoint struct {
	URL   string `yaml:"url"`
	Token string `yaml:"token"`
}

func (s Subject) validate() error {
	if len(s.Processes) > 0 {
		return s.validateProcesses()
	}
	var err error
	switch sources := slices.DeleteFunc([]bool{s.Package != "", len(s.Build) > 0, s.Bin != ""}, func(set bool) bool { return !set }); {
	case s.Name == "" || len(s.Run) == 0:
		err = errors.New("it needs a name and a command to run")
	case s.Replicas < 0 || s.Replicas > maxProcesses:
		err = fmt.Errorf("replicas must be from 1 to %d", maxProcesses)
	case len(sources) > 1:
		err = errors.New("it takes only one of a package, a build command and a ready program")
	default:
		_, err = s.launch(examplePlace, nil)
		err = cmp.Or(err, s.checkManager())
		for _, name := range slices.Sorted(maps.Keys(s.Files)) {
			err = cmp.Or(err, s.checkFileName(name))
		}
	}
	if err != nil {
		return fmt.Errorf("the subject %q: %w", s.Name, err)
	}
	return nil
}

func (s Subject) checkFileName(name string) error {
	if !filepath.IsLocal(name) || name != filepath.Clean(name) || name == "." {
		return fmt.Errorf("the file %q must have a plain relative path, such as config/manager.yaml", name)
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if _, isFile := s.Files[dir]; isFile {
			return fmt.Errorf("%q cannot be both a file and the folder of %q", dir, name)
		}
	}
	return nil
}

// describe reads what the subject was built with. A program that is not Go has no versions.
func (s Subject) describe() result.Side {
	side := result.Side{Name: s.Name, Recipe: s.recipe(), Model: s.Model, Processes: s.processNames()}
	s = s.programs()[0]
	side.GOMAXPROCS, side.GOGC = s.setting("GOMAXPROCS", pinnedGOMAXPROCS), s.setting("GOGC", pinnedGOGC)
	if s.Revision != nil {
		side.Revision = s.Revision.String()
	}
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

// recipe is a digest of the settings that bear on a measurement. Paths, which differ between the machines of
// two shards, are not among them, nor is what may need correcting before a run can be resumed. A field that is newer
// than the first release is left out while it is empty, so that an unchanged subject keeps its digest.
func (s Subject) recipe() string { return fmt.Sprintf("%.6x", sha256.Sum256(s.recipeText())) }

func (s Subject) recipeText() []byte {
	var data []byte
	for _, p := range s.Processes {
		data = slices.Concat(data, []byte(p.Name), p.recipeText())
	}
	s.Name, s.Bin, s.Dir, s.Revision, s.Processes = "", "", "", nil, nil
	s.Ready, s.ReadyTimeout, s.WebhookPort, s.Secrets, s.LoopbackPorts = Endpoint{}, 0, 0, nil, nil
	own, _ := json.Marshal(s) // An object that cannot be encoded fails the first trial.
	return append(data, own...)
}

// setting is the number that the subject runs with: its own if it sets one, and -1 for a word such as "off".
func (s Subject) setting(name string, pinned int) int {
	value := cmp.Or(s.Env[name], s.container().Variables()[name])
	if value == "" {
		return pinned
	}
	if n, err := strconv.Atoi(value); err == nil {
		return n
	}
	return -1
}

// crdsOver returns the subject's CRDs, and those of the workload that they do not replace.
func (s Subject) crdsOver(workload []*apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	added := lists.Filter(workload, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return !slices.ContainsFunc(s.CRDs, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == crd.Name })
	})
	return slices.Concat(s.CRDs, added)
}

// hasWebhookPort is false if the apiserver could not reach the subject, whatever it serves.
func (s Subject) hasWebhookPort() bool { return s.WebhookPort != 0 || s.uses("Webhook") }

// webhooks returns those of all its processes. Several may name the same.
func (s Subject) webhooks() []*unstructured.Unstructured {
	return slices.Concat(lists.Map(s.programs(), func(p Subject) []*unstructured.Unstructured { return p.Webhooks })...)
}

func (s Subject) needsCertificate() bool {
	return s.hasWebhookPort() || s.CertSecret != "" || s.uses("CertDir") || len(s.container().Certificates()) > 0
}
