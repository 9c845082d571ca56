package scaffold_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
	"github.com/reconbench/reconbench/envtest"
)

func TestScaffold(t *testing.T) {
	RegisterFailHandler(Fail)
	envtest.DiscardLibraryLogs()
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

// generate returns the path of a file that is made for the project, and its notes.
func (f files) generate(file func(*scaffold.Project) (scaffold.File, error)) (path, notes string) {
	GinkgoHelper()
	root := f.write()
	project, err := scaffold.Open(root)
	Expect(err).NotTo(HaveOccurred())
	made, err := file(project)
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Println(string(made.Data))
	Expect(file(project)).To(Equal(made), "it must repeat")
	path = filepath.Join(root, ".reconbench", "file.yaml")
	Expect(os.Mkdir(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, made.Data, 0o600)).To(Succeed())
	return path, strings.Join(made.Notes, "\n")
}

func mainWith(body string) string { return "package main\n\nfunc main() {\n" + body + "\n}\n" }

// version is an entry of a CRD's versions, whose spec has these entries in its schema. v1 is the one stored.
func version(name, spec string) string {
	return fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
  spec: {type: object, %s}, status: {type: object}}}}}`, name, name == "v1", spec)
}

func crd(kind, scope string, versions ...string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %ss.shop.test}
spec: {group: shop.test, scope: %s, names: {kind: %s, plural: %[1]ss}, versions: [%[4]s]}
`, strings.ToLower(kind), scope, kind, strings.Join(versions, ", "))
}

func sample(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: shop.test/v1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}
