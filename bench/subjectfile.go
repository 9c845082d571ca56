package bench

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// subjectFile adds the keys that a [Subject] holds in another form, such as the objects at a path.
type subjectFile struct {
	Subject
	Format    int            `yaml:"format"`
	Processes *yamlfile.Node `yaml:"processes"`
	Deploy    []string       `yaml:"deploy"`
	Roles     []string       `yaml:"roles"`
	CRDs      []string       `yaml:"crds"`
	Manifests []string       `yaml:"manifests"`
	Webhooks  []string       `yaml:"webhooks"`
	Ready     struct {
		Endpoint
		Timeout time.Duration `yaml:"timeout"`
	} `yaml:"ready"`
}

// LoadSubject reads a subject file, and the manifests that it names. Any error is a mistake in them.
func LoadSubject(path string) (Subject, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Subject{}, err
	}
	return loadSubject(path, dir)
}

// loadSubject starts relative paths at dir, which for an older revision is not where the file is. Manifests
// that came with the file are then taken from beside it, but never CRDs, roles or deploy, which belong to the revision.
func loadSubject(path, dir string) (Subject, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return Subject{}, err
	}
	var file struct {
		Name      string            `yaml:"name"`
		Processes []*yamlfile.Named `yaml:"processes"`
	}
	if err := cmp.Or(root.CheckFormat(), root.Get("name").Decode(&file.Name), root.Get("processes").Decode(&file.Processes)); err != nil {
		return Subject{}, err
	}
	s := Subject{Name: cmp.Or(file.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), Dir: dir}
	for _, n := range itemsOf(root.Get("processes")) {
		if n.Kind == yamlfile.Null {
			return s, n.Errorf("the process %s has no keys: give it some, or write {} to take those at the top", n.Key)
		}
	}
	if len(file.Processes) == 0 {
		return loadProgram(root, s.Name, dir, true)
	}
	// The first stands for the subject's module and versions, so the file's order counts.
	slices.SortFunc(file.Processes, func(a, b *yamlfile.Named) int {
		return cmp.Or(a.Node.Line-b.Node.Line, strings.Compare(a.Name, b.Name))
	})
	for _, own := range file.Processes {
		p, err := loadProgram(yamlfile.Merge(root.Without("processes", "secrets"), own.Node), own.Name, dir, len(file.Processes) == 1)
		if err != nil {
			return s, err
		}
		s.Processes, s.CRDs = append(s.Processes, p), s.crdsOver(p.CRDs)
		if err := s.checkProcessNames(); err != nil {
			return s, own.Node.Errorf("%w", err)
		}
	}
	return s, s.shareSecrets(root.Get("secrets"))
}

// shareSecrets adds the secrets at the top of the file to the list of each process that has them.
func (s Subject) shareSecrets(list *yamlfile.Node) error {
	var names []string
	if err := list.Decode(&names); err != nil {
		return err
	}
	var known []string
	for i, p := range s.Processes {
		known = append(known, p.settings()...)
		s.Processes[i].Secrets = slices.Concat(p.Secrets, lists.Filter(names, func(name string) bool { return slices.Contains(p.settings(), name) }))
	}
	if unknown := lists.Without(names, known); len(unknown) > 0 {
		return list.Errorf("%w", yamlfile.Unknown("variable, flag or file", unknown[0], known))
	}
	return nil
}

func loadProgram(root *yamlfile.Node, name, dir string, alone bool) (Subject, error) {
	var file subjectFile
	if err := root.Decode(&file); err != nil {
		return Subject{}, err
	}
	s, path := file.Subject, root.File
	s.Name = name
	s.Dir, s.Ready, s.ReadyTimeout = dir, file.Ready.Endpoint, file.Ready.Timeout
	var errs [8]error
	var deployed []*unstructured.Unstructured
	errs[0], errs[1], errs[2] = checkTemplates(root), checkSubject(root, s), checkNames(root, s)
	s.CRDs, errs[3] = readEach(root.Get("crds"), yamlfile.ReadCRDs, dir)
	s.Manifests, errs[4] = readEach(root.Get("manifests"), yamlfile.ManifestReader{}.Read, dir, filepath.Dir(path))
	s.Webhooks, errs[5] = readEach(root.Get("webhooks"), only(webhook.IsConfiguration, yamlfile.ManifestReader{}.Read), dir, filepath.Dir(path))
	s.Roles, errs[6] = readEach(root.Get("roles"), only(manifests.IsRBAC, yamlfile.Installation(nil).ReadTree), dir)
	deployed, errs[7] = readEach(root.Get("deploy"), only(s.installs, yamlfile.Installation(nil).Render), dir)
	if err := cmp.Or(errs[:]...); err != nil {
		return s, err
	}
	if err := s.addDeployed(deployed); err != nil {
		return s, root.Get("deploy").Errorf("%w", err)
	}
	if err := s.checkManager(); err != nil {
		return s, cmp.Or(root.Get("manager"), root.Get("run")).Errorf("%w", err)
	}
	s.adoptEndpoints(alone)
	for _, n := range itemsOf(root.Get("secrets")) {
		if !slices.Contains(s.settings(), n.Text) {
			return s, n.Errorf("%w", yamlfile.Unknown("variable, flag or file", n.Text, s.settings()))
		}
	}
	if err := s.checkAccount(); err != nil {
		return s, root.Get("serviceAccount").Errorf("%w", err)
	}
	return s, nil
}

func checkSubject(root *yamlfile.Node, s Subject) error {
	switch {
	case len(s.Run) == 0 || s.Run[0] == "":
		return root.Get("run").Errorf(`run needs a program, as in ["{{.Bin}}"]`)
	case s.Package != "" && len(s.Build) > 0:
		return root.Get("build").Errorf("give package or build, not both")
	case strings.HasPrefix(s.Package, "-"):
		return root.Get("package").Errorf("package must be a Go package, such as ./cmd; for flags, use build")
	case !s.IsBuilt() && s.uses("Bin"):
		return root.Get("run").Errorf("{{.Bin}} needs package or build; for a ready program, give its path")
	case s.WebhookPort < 0 || s.WebhookPort > 65535:
		return root.Get("webhookPort").Errorf("webhookPort must be from 1 to 65535")
	case slices.ContainsFunc(s.LoopbackPorts, func(port int) bool { return port < 1 || port > 65535 }):
		return root.Get("loopbackPorts").Errorf("a port must be from 1 to 65535")
	case root.Get("processes") != nil:
		return root.Get("processes").Errorf("processes must name one or more programs, which have no processes of their own")
	case root.Get("replicas") != nil && (s.Replicas < 1 || s.Replicas > maxProcesses):
		return root.Get("replicas").Errorf("replicas must be from 1 to %d", maxProcesses)
	case s.ReadyTimeout < 0:
		return root.Get("ready").Get("timeout").Errorf("timeout must be above zero")
	}
	return nil
}

func checkNames(root *yamlfile.Node, s Subject) error {
	for _, n := range slices.Concat(itemsOf(root.Get("namespaces")), []*yamlfile.Node{root.Get("namespace")}) {
		if n != nil && len(validation.IsDNS1123Label(n.Text)) > 0 {
			return n.Errorf("%q is not a namespace's name: use lower-case letters, digits and dashes", n.Text)
		}
	}
	for _, n := range []*yamlfile.Node{root.Get("serviceAccount"), root.Get("certSecret")} {
		if n != nil && len(validation.IsDNS1123Subdomain(n.Text)) > 0 {
			return n.Errorf("%q is not an object's name: use lower-case letters, digits, dashes and dots", n.Text)
		}
	}
	for _, n := range itemsOf(root.Get("files")) {
		if err := s.checkFileName(n.Key); err != nil {
			return n.Errorf("%w", err)
		}
	}
	for _, n := range itemsOf(root.Get("env")) {
		if n.Key == "KUBECONFIG" && n.Text != "{{.Kubeconfig}}" {
			return n.Errorf("KUBECONFIG always names the trial's cluster: remove it")
		}
		if len(validation.IsRelaxedEnvVarName(n.Key)) > 0 {
			return n.Errorf("%q is not a variable's name", n.Key)
		}
	}
	return nil
}

func checkTemplates(root *yamlfile.Node) error {
	for _, key := range []string{"build", "run", "env", "files", "metrics", "pprof", "ready"} {
		for _, n := range itemsOf(root.Get(key)) {
			t := templatesFor("", examplePlace)
			switch {
			case key == "build":
				t = buildTemplates("")
			case n.Key == "url" && key != "env" && key != "files" && (key != "metrics" || n.Text != findMetrics):
				t.endpoint(Endpoint{URL: n.Text})
			}
			if t.expand(n.Text); t.err != nil {
				return n.Errorf("%w", t.err)
			}
		}
	}
	return nil
}

func itemsOf(n *yamlfile.Node) []*yamlfile.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// readEach reads every path of a list from the first of dirs that has it, and blames a failure on its line.
func readEach[T any](list *yamlfile.Node, read func(string) ([]T, error), dirs ...string) ([]T, error) {
	var all []T
	for _, n := range itemsOf(list) {
		var found []T
		var err error
		for _, dir := range dirs {
			if found, err = read(disk.From(dir, n.Text)); !errors.Is(err, fs.ErrNotExist) {
				break
			}
		}
		if err != nil {
			return nil, n.Errorf("%w", err)
		}
		if len(found) == 0 {
			return nil, n.Errorf("%s holds nothing that belongs under %s", n.Text, list.Key)
		}
		all = append(all, found...)
	}
	return all, nil
}

// reader returns the objects at a path.
type reader func(path string) ([]*unstructured.Unstructured, error)

// only passes over other kinds, such as the Service that stands beside the webhooks of a kubebuilder project.
func only(wanted func(*unstructured.Unstructured) bool, read reader) reader {
	return func(path string) ([]*unstructured.Unstructured, error) {
		objects, err := read(path)
		return manifests.List(objects).Where(wanted), err
	}
}
