package yamlfile_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/yamlfile"
)

var _ = DescribeTable("An object reads the same",
	func(text string) {
		Expect(yamlfile.ManifestReader{}.Decode("m.yaml", []byte(text))).To(HaveExactElements(HaveField("Object", Equal(map[string]any{
			"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "login"},
		}))))
	},
	Entry("alone", "{apiVersion: v1, kind: Secret, metadata: {name: login}}"),
	Entry("in kubectl's list", "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: login, uid: a, resourceVersion: '7', managedFields: []}}"),
	Entry("in the API's list, which gives the kind once", `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "login"}}]}`),
	Entry("with CR alone at the ends of lines", "---\rapiVersion: v1\rkind: Secret\rmetadata:\r  name: login\r---\r"),
	Entry("with a key that is repeated to no effect", "apiVersion: v1\nkind: Secret\nmetadata: {name: login, name: login}"),
	Entry("in a stream of JSON", `{"note": "\ud83d\ude00"} {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}}`),
	Entry("beside a document that is no object", "apiVersion: v2\nname: a\nname: b\n---\n{apiVersion: v1, kind: Secret, metadata: {name: login}}"),
	Entry("after an empty list", "apiVersion: v1\nkind: SecretList\nitems: null\n---\n{apiVersion: v1, kind: Secret, metadata: {name: login}}"),
)

var _ = DescribeTable("A manifest is refused with its cause",
	func(text, want string) {
		Expect(yamlfile.ManifestReader{}.Decode("m.yaml", []byte(text))).Error().To(MatchError(ContainSubstring(want)))
	},
	Entry(nil, "{{- if .Values.install }}\napiVersion: v1\nkind: Secret\n{{- end }}", "m.yaml is a Helm template: render it first"),
	Entry(nil, "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ include \"op.name\" . }}", "is a Helm template"),
	Entry(nil, "apiVersion: v1\nkind: Secret\nmetadata:\n  name: '{{ .Release.Name }}-login'", "is a Helm template"),
	Entry(nil, "apiVersion: v1\nkind:\u00a0Secret\nmetadata: {}", "line 2 has the invisible character U+00A0 NO-BREAK SPACE"),
	Entry(nil, "apiVersion: v1\n\u200bkind: Secret", "U+200B ZERO WIDTH SPACE"),
	Entry(nil, "apiVersion: v1\nkind: Secret\nmetadata:\n\u00a0\u00a0name: login", "U+00A0 NO-BREAK SPACE"),
	Entry(nil, "apiVersion: v1\nkind: Secret\u2060\n", "U+2060 WORD JOINER"),
)

var _ = It("keeps a template that is only an object's data", func() {
	Expect(yamlfile.ManifestReader{}.Decode("m.yaml", []byte("apiVersion: v1\nkind: ConfigMap\ndata: {a: '{{ .Values.a }}\u00a0'}"))).To(HaveLen(1))
})
