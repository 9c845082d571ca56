package workloads_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconbench/reconbench/internal/history"
)

// events ends the session, and reads its history.
func (b *bench) events() (all []history.Event) {
	GinkgoHelper()
	for e, err := range history.Read(bytes.NewReader(b.history())) {
		Expect(err).NotTo(HaveOccurred())
		all = append(all, e)
	}
	return all
}

var _ = Describe("A session's history", func() {
	It("has each change once, however often its kind is asked for", func() {
		b := start("phases: [{name: a, steps: [{create: theme}]}]")
		for range 2 {
			b.Watch(corev1.SchemeGroupVersion.WithResource("secrets"))
			b.Watch(authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews"))
		}
		b.drive()
		b.converge()
		var changed []string
		for _, e := range b.events() {
			Expect(e.Unwatched).To(BeNil(), "a review stores nothing that could be missed")
			if e.Change != nil && e.Change.Namespace == b.home && e.Change.Kind == "Secret" {
				changed = append(changed, e.Change.Name)
			}
		}
		Expect(changed).To(Equal([]string{"theme-0"}))
	})

	It("is judged as the session was, by refs that read a secret value, and holds no copy that came before its Secret", func() {
		b := start(`params: {password: ""}
objects:
  login:
    template: {apiVersion: v1, kind: Secret, stringData: {database: orders-db}}
    mutations: {rotate: {patch: [{op: add, path: /data/password, value: b3BlbnNlc2FtZQ==}]}}
  conf:
    template: {apiVersion: v1, kind: ConfigMap, metadata: {name: orders-db-conf}, data: {rev: "r${revision}"}}
  app:
    template: {apiVersion: v1, kind: ConfigMap, data: {database: orders-db, rev: r0, password: "${params.password}"}}
    refs: {conf: self.data.database + "-conf"}
    rules:
      it has the password: self.data.password == params.password
      it follows its conf: refs.conf.data.rev == self.data.rev
phases:
- {name: a, steps: [{create: conf}, {create: app}]}
- {name: b, steps: [{create: login}, {update: login, mutation: rotate}, {update: conf}]}`, "password", "opensesame")
		b.drive()
		Expect(b.converge().Violations).To(BeEmpty())
		b.drive()
		Expect(b.checkpoint().Violations).To(ConsistOf(b.violation("stale", "ConfigMap %s/app-0", "it follows its conf")))

		unzipped, err := gzip.NewReader(bytes.NewReader(b.history()))
		Expect(err).NotTo(HaveOccurred())
		Expect(io.ReadAll(unzipped)).To(And(ContainSubstring(`"links"`), Not(ContainSubstring("opensesame")), Not(ContainSubstring(`"orders-db"`))))
	})

	It("is judged as the session was, by rules that read a Secret, and holds none of its values", func() {
		b := start(`params: {password: ""}
objects:
  theme:
    template: {stringData: {password: "${params.password}-${revision}"}}
    rules: {it is the first: "self.data.password == '`+base64.StdEncoding.EncodeToString([]byte("opensesame-0"))+`'"}
  widget:
    children: {page: {rules: {it has the password: "child.data.copy.endsWith('-0')"}}}
phases:
- {name: a, steps: [{create: theme}, {create: widget}]}
- {name: b, steps: [{update: theme}]}`, "password", "opensesame")
		b.drive()
		b.reconcile()
		page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.pages, Name: string(b.list("Widget")[0].GetUID())}}
		Expect(b.Patch(b.ctx, page, client.RawPatch(types.MergePatchType, []byte(`{"data": {"copy": "opensesame-0"}}`)))).To(Succeed())
		Expect(b.converge().Violations).To(BeEmpty())
		b.drive()
		Expect(b.checkpoint().Violations).To(ContainElement(b.violation("stale", "Secret %s/theme-0", "it is the first")))

		unzipped, err := gzip.NewReader(bytes.NewReader(b.history()))
		Expect(err).NotTo(HaveOccurred())
		Expect(io.ReadAll(unzipped)).To(And(ContainSubstring("[secret "),
			Not(ContainSubstring("opensesame")), Not(ContainSubstring(base64.StdEncoding.EncodeToString([]byte("opensesam"))))))
	})
})
