package kustomize_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/kustomize"
)

func TestKustomize(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kustomize")
}

func project(files map[string]string) string {
	GinkgoHelper()
	dir, tree := GinkgoT().TempDir(), fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	Expect(os.CopyFS(dir, tree)).To(Succeed())
	return dir
}

func asItIs(_ string, data []byte) ([]byte, error) { return data, nil }

var _ = Describe("a kustomization", func() {
	It("is rendered with its bases, and with files outside its folder", func() {
		dir := project(map[string]string{
			"default/kustomization.yaml": "{namePrefix: my-, resources: [../base, ../note.yaml]}",
			"base/kustomization.yml":     "resources: [account.yaml]",
			"base/account.yaml":          "{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}",
			"note.yaml":                  "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}",
		})
		Expect(kustomize.IsKustomization(filepath.Join(dir, "base"))).To(BeTrue())
		Expect(kustomize.IsKustomization(dir)).To(BeFalse())
		Expect(kustomize.IsKustomization(filepath.Join(dir, "note.yaml"))).To(BeFalse())
		Expect(kustomize.Render(filepath.Join(dir, "default"), asItIs)).To(ConsistOf(HaveField("GetName()", "my-manager"), HaveField("GetName()", "my-note")))
	})

	It("reads files with a byte order mark and CRLF, and addresses that are only text", func() {
		dir := project(map[string]string{
			"kustomization.yaml": "\ufeffresources:\r\n- app.yaml\r\ncommonAnnotations: {docs: 'https://example.test'}\r\n",
			"app.yaml":           "\ufeffapiVersion: apps/v1\r\nkind: Deployment\r\nmetadata: {name: app}\r\nspec: {replicas: 2}\r\n",
		})
		Expect(kustomize.Render(dir, asItIs)).To(ConsistOf(HaveField("Object", HaveKeyWithValue("spec", HaveKeyWithValue("replicas", int64(2))))))
	})

	DescribeTable("fetches nothing", func(kustomization string) {
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		at := strings.NewReplacer("URL", server.URL+"/org/repo")
		dir := project(map[string]string{
			"kustomization.yaml":      "resources: [base]",
			"base/kustomization.yaml": at.Replace(kustomization),
			"base/patcher.yaml":       at.Replace("{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'URL'}"),
		})
		_, err := kustomize.Render(dir, asItIs)
		Expect(err).To(MatchError(And(ContainSubstring(server.URL), ContainSubstring("nothing is fetched"))))
		Expect(requests.Load()).To(BeZero())
	},
		Entry("a base", "resources: ['URL']"),
		Entry("a patch", "patches: [{path: 'URL'}]"),
		Entry("a generator's file", "configMapGenerator: [{name: c, files: ['key=URL']}]"),
		Entry("a transformer's file", "transformers: [patcher.yaml]"),
	)

	DescribeTable("runs no program", func(kustomization, want string) {
		dir := project(map[string]string{
			"kustomization.yaml": kustomization,
			"plugin.yaml":        "{apiVersion: example.test/v1, kind: Plugin, metadata: {name: p}}",
		})
		_, err := kustomize.Render(dir, asItIs)
		Expect(err).To(MatchError(And(ContainSubstring(dir), ContainSubstring(want))))
	},
		Entry("helm", "helmCharts: [{name: chart}]", "enable-helm"),
		Entry("a plugin", "generators: [plugin.yaml]", "external plugins disabled"),
	)
})
