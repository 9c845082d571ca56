package workload_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold/internal/workload"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

func TestWorkload(t *testing.T) {
	RegisterFailHandler(Fail)
	envtest.DiscardLibraryLogs()
	RunSpecs(t, "workload")
}

// inputOf writes CRDs and sample files to a folder, and reads them as init does.
func inputOf(crds string, samples ...string) workload.Input {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		return path
	}
	in := workload.Input{CRDPaths: []string{write("crds.yaml", crds)}}
	var err error
	in.CRDs, err = yamlfile.ReadCRDs(in.CRDPaths[0])
	Expect(err).NotTo(HaveOccurred())
	for i, text := range samples {
		name := fmt.Sprintf("sample%d.yaml", i)
		objects, err := yamlfile.ManifestReader{}.Read(write(name, text))
		Expect(err).NotTo(HaveOccurred())
		in.Files = append(in.Files, workload.File{Path: name, Objects: objects})
	}
	return in
}

// workloadOf returns the path of the workload that is made without a trial, and its notes.
func workloadOf(crds string, samples ...string) (path, notes string) {
	GinkgoHelper()
	return fromSchemas(inputOf(crds, samples...))
}

func fromSchemas(in workload.Input) (path, notes string) {
	GinkgoHelper()
	out, err := draftOf(in).FromSchemas("this is a test")
	Expect(err).NotTo(HaveOccurred())
	Expect(draftOf(in).FromSchemas("this is a test")).To(Equal(out), "it must repeat")
	return save(out.Data), strings.Join(out.Notes, "\n")
}

func draftOf(in workload.Input) *workload.Draft {
	GinkgoHelper()
	draft, err := workload.New(in)
	Expect(err).NotTo(HaveOccurred())
	return draft
}

func save(data []byte) (path string) {
	GinkgoHelper()
	GinkgoWriter.Println(string(data))
	path = filepath.Join(GinkgoT().TempDir(), "workload.yaml")
	Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}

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
