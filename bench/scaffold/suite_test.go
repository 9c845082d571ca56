package scaffold_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
)

func TestScaffold(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "scaffold")
}

// files is a project's text by path.
type files map[string]string

func (f files) write() (root string) {
	GinkgoHelper()
	root = GinkgoT().TempDir()
	for name, text := range f {
		path := filepath.Join(root, name)
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	}
	return root
}

// with returns the files of both.
func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// in moves the files into a folder.
func (f files) in(dir string) files {
	moved := files{}
	for name, text := range f {
		moved[dir+"/"+name] = text
	}
	return moved
}

// outcome is what init makes of a project.
type outcome struct {
	subjectFile
	root, text, copy, notes string
	input                   workload.Input
}

// subjectFile has the keys as they are written.
type subjectFile struct {
	Manager                                        string
	Name                                           string
	Package, Namespace, ServiceAccount, CertSecret string
	Run, Deploy, CRDs, Namespaces, Webhooks        []string
	Env, Files, Metrics, Ready                     map[string]string
	WebhookPort                                    int
}

// initIn writes the subject's files, and checks that they load.
func initIn(dir string, options scaffold.Options) outcome {
	GinkgoHelper()
	project, err := scaffold.Open(context.Background(), dir, options)
	Expect(err).NotTo(HaveOccurred())
	subject, err := project.Subject()
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Println(string(subject.Data))
	Expect(project.Subject()).To(Equal(subject), "it must repeat")
	o := outcome{root: project.Root(), text: string(subject.Data), notes: strings.Join(subject.Notes, "\n"), input: project.Input()}
	Expect(yaml.Unmarshal(subject.Data, &o.subjectFile)).To(Succeed())

	own := filepath.Join(dir, o.root, scaffold.Dir)
	Expect(os.MkdirAll(own, 0o755)).To(Succeed())
	if project.NeedsCopy() {
		copied, err := project.Copy()
		Expect(err).NotTo(HaveOccurred())
		o.copy = string(copied.Data)
		Expect(os.WriteFile(filepath.Join(own, scaffold.CopyName), copied.Data, 0o600)).To(Succeed())
	}
	Expect(os.WriteFile(filepath.Join(own, "subject.yaml"), subject.Data, 0o600)).To(Succeed())
	Expect(bench.LoadSubject(filepath.Join(own, "subject.yaml"))).Error().NotTo(HaveOccurred())
	return o
}

func (f files) init() outcome {
	GinkgoHelper()
	return initIn(f.write(), scaffold.Options{})
}

func (o outcome) samples() (paths []string) {
	for _, file := range o.input.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// track makes a git repository of a folder, with all its files in the index.
func track(root string) string {
	GinkgoHelper()
	for _, args := range [][]string{{"init"}, {"add", "."}} {
		out, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), string(out))
	}
	return root
}

// goFile has every import that a spec may need. It is parsed and never compiled.
func goFile(name, declarations string, imports ...string) string {
	var own string
	for _, dir := range imports {
		own += fmt.Sprintf("; %q", "shop.test/widgets/"+dir)
	}
	return fmt.Sprintf(`package %s
import ("flag"; ctrl "sigs.k8s.io/controller-runtime"; "sigs.k8s.io/controller-runtime/pkg/metrics/server"; "github.com/spf13/cobra"%s)
%s
`, name, own, declarations)
}

func mainWith(body string, imports ...string) string {
	return goFile("main", "func main() {\n"+body+"\n}", imports...)
}

const (
	newManager = "ctrl.NewManager(config, options)\n"
	goMod      = "module shop.test/widgets\n"
	crdFile    = "config/crd/bases/all.yaml"
)

// bare is a project with a program and a CRD, and no deployment.
func bare(mainBody string) files {
	return files{"go.mod": goMod, "cmd/main.go": mainWith(mainBody), crdFile: crd("Widget", "Namespaced", withStatus)}
}

// deployment is a manager whose container has these keys besides its name, and whose Pod has those.
func deployment(container, pod string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  template:
    metadata: {labels: {app: widgets}}
    spec: {serviceAccountName: operator, containers: [{name: manager, %s}], %s}
`, container, pod)
}

const (
	role = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: manager}, rules: [{apiGroups: [shop.test], resources: [widgets], verbs: ["*"]}]}
`
	rbac = role + `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: manager}
subjects: [{kind: ServiceAccount, name: operator}]
`
	hooks = `---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hooks}
webhooks: [{name: a.shop.test, clientConfig: {service: {name: hooks, namespace: system, path: /a}}, rules: [{resources: [widgets]}]}]
`
)

// kustomized is a project whose config/default installs its CRD, its roles and these manifests.
func kustomized(mainBody, manifests string) files {
	return bare(newManager + mainBody).with(files{
		"config/default/kustomization.yaml": "{namespace: shop-system, namePrefix: shop-, resources: [../crd, all.yaml]}",
		"config/default/all.yaml":           rbac + manifests,
		"config/crd/kustomization.yaml":     "resources: [bases/all.yaml]",
	})
}

// withStatus is an entry of a CRD's versions.
const withStatus = "{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object}}}"

func crd(kind, scope string, versions ...string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %ss.shop.test}
spec: {group: shop.test, scope: %s, names: {kind: %s, plural: %[1]ss}, versions: [%[4]s]}
`, strings.ToLower(kind), scope, kind, strings.Join(versions, ", "))
}

func sample(kind, name string) string {
	return fmt.Sprintf("---\napiVersion: shop.test/v1\nkind: %s\nmetadata: {name: %s}\nspec: {}\n", kind, name)
}
