package bench

import (
	"crypto/sha256"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

const installation = `
{apiVersion: v1, kind: Namespace, metadata: {name: op-system}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {from: deploy}}}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: editor}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: manager}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: manager}, roleRef: {kind: ClusterRole, name: manager},
 subjects: [{kind: ServiceAccount, name: manager, namespace: op-system}]}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things, labels: {from: deploy}}}
`

func namesOf(objects []*unstructured.Unstructured) []string {
	var names []string
	for _, o := range objects {
		names = append(names, o.GetKind()+" "+o.GetName())
	}
	return names
}

var _ = Describe("a subject's installation", func() {
	var dir string
	load := func(keys string) (Subject, error) {
		return LoadSubject(write(dir, "op.yaml", "run: [operator]\nnamespace: op-system\n"+keys))
	}
	install := func(keys string) trial.Install {
		GinkgoHelper()
		s, err := load(keys)
		Expect(err).NotTo(HaveOccurred())
		return (&runner{}).installOf(s, nil)
	}
	// granted lists the roles that the bindings give to the subject.
	granted := func(i trial.Install) (roles []string) {
		for _, grant := range manifests.List(i.Manifests).Grants(i.Namespace, i.Account) {
			roles = append(roles, grant.Kind+" of "+grant.RoleRef.Name)
		}
		return roles
	}
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		write(dir, "rendered/chart/all.yaml", "\ufeff"+strings.ReplaceAll("# Source: chart"+installation, "\n", "\r\n"))
	})

	It("is taken from deploy, without what would run, and grants only what it binds", func() {
		i := install("deploy: [rendered]\nserviceAccount: manager")
		Expect(namesOf(i.Manifests)).To(Equal([]string{
			"Namespace op-system", "ServiceAccount manager", "ConfigMap settings", "ClusterRole editor", "ClusterRole manager", "RoleBinding manager",
		}))
		Expect(granted(i)).To(Equal([]string{"RoleBinding of manager"}))
		Expect(install("deploy: [rendered]").Account).To(BeEmpty())
	})

	It("yields by name to the other keys", func() {
		write(dir, "own.yaml", `
kind: CustomResourceDefinition
metadata: {name: things}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: manager}}`)
		write(dir, "settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: op-system}}")
		const keys = "deploy: [rendered]\nserviceAccount: manager\ncrds: [own.yaml]\nroles: [own.yaml]\nmanifests: [settings.yaml]"
		Expect(load(keys)).To(HaveField("CRDs", ConsistOf(HaveField("Labels", BeEmpty()))))
		i := install(keys)
		Expect(i.Manifests).To(And(HaveLen(6), HaveEach(HaveField("GetLabels()", BeEmpty()))))
		Expect(granted(i)).To(Equal([]string{"RoleBinding of manager"}), "a replaced role is not bound more widely")
	})

	It("makes an account for roles, and gives it those that are unbound or bound to an account", func() {
		i := install("roles: [rendered]")
		Expect(namesOf(i.Manifests)).To(ContainElement("ServiceAccount " + i.Account))
		Expect(granted(i)).To(ConsistOf("ClusterRoleBinding of editor", "RoleBinding of manager"))
		Expect(granted(install("roles: [rendered]\nserviceAccount: other"))).To(ConsistOf("ClusterRoleBinding of editor"))
	})

	It("names the accounts that have roles, if its own has none", func() {
		_, err := load("deploy: [rendered]\nserviceAccount: manger")
		Expect(err).To(MatchError(MatchRegexp(`op.yaml:4: .*op-system/manger.*one of op-system/manager`)))
	})

	It("fills its files for each start, and does not take its namespace for a secret", func() {
		s, err := load("files: {url: 'at {{.MetricsAddr}}'}\nenv: {HERE: '{{.Namespace}}', CONFIG: '{{.Files}}/url'}")
		Expect(err).NotTo(HaveOccurred())
		launch, err := s.launch(trial.Place{MetricsPort: 7, Namespace: "op-system", Files: "/f"}, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(launch.Files).To(Equal(map[string]string{"url": "at 127.0.0.1:7"}))
		Expect(launch.Metrics.URL).To(Equal("http://127.0.0.1:7/metrics"))
		Expect(launch.Env).To(ContainElements("HERE=op-system", "CONFIG=/f/url"))
		Expect(launch.Secrets).NotTo(HaveKey("op-system"))
	})

	It("grants nothing on an existing cluster", func() {
		s, err := load("deploy: [rendered]")
		Expect(err).NotTo(HaveOccurred())
		r := &runner{Options: Options{Existing: &envtest.Existing{}}}
		Expect(namesOf(r.installOf(s, nil).Manifests)).To(ConsistOf("ServiceAccount manager", "ConfigMap settings"))
	})

	DescribeTable("is refused on an existing cluster", func(keys, want string) {
		write(dir, "crd.yaml", `
kind: CustomResourceDefinition
spec: {versions: [{name: v1}, {name: v2}], conversion: {strategy: Webhook, webhook: {clientConfig: {}}}}`)
		s, err := load(keys)
		Expect(err).NotTo(HaveOccurred())
		workload, err := workloads.Load(write(dir, "w.yaml", "{format: 1, phases: [{name: idle, steps: [{wait: 1s}]}]}"), nil)
		Expect(err).NotTo(HaveOccurred())
		plan, err := workload.Plan(1)
		Expect(err).NotTo(HaveOccurred())
		o := Options{Existing: &envtest.Existing{}, Plan: plan, Sides: []Subject{s}}
		Expect(o.validateExisting()).To(And(MatchError(ErrUnconfined), MatchError(ContainSubstring(want))))
		if want == "conversion webhook" {
			plan.CRDs, o.Sides[0].CRDs = s.CRDs, nil
			Expect(o.validateExisting()).To(And(MatchError(ErrUnconfined), MatchError(MatchRegexp("^the workload .*"+want))))
		}
	},
		Entry(nil, "roles: [rendered]", "would grant rights"),
		Entry(nil, "deploy: [rendered]\nserviceAccount: manager", "would grant rights"),
		Entry(nil, "certSecret: mine", "certSecret"),
		Entry(nil, "deploy: [crd.yaml]", "conversion webhook"),
	)

	It("is refused if it has webhooks and no port", func() {
		write(dir, "hook.yaml", "kind: MutatingWebhookConfiguration\nmetadata: {name: hook}")
		s, err := load("deploy: [hook.yaml]")
		Expect(err).NotTo(HaveOccurred())
		Expect(Options{Sides: []Subject{s}}.validateWebhooks()).To(MatchError(ContainSubstring("{{.WebhookPort}}")))
	})

	It("keeps the digest that the first release gave a subject without the newer keys", func() {
		const released = `{"Name":"","Package":"./cmd","Build":null,"Bin":"","Revision":null,"Run":["a"],"Dir":"","Env":null,"CRDs":null,` +
			`"Namespaces":null,"Manifests":null,"Webhooks":null,"WebhookPort":0,"Metrics":{"URL":"","Token":""},"Pprof":{"URL":"","Token":""},` +
			`"Ready":{"URL":"","Token":""},"ReadyTimeout":0}`
		s, err := LoadSubject(write(dir, "op.yaml", "{package: ./cmd, run: [a]}"))
		Expect(err).NotTo(HaveOccurred())
		Expect(s.recipe()).To(Equal(fmt.Sprintf("%.6x", sha256.Sum256([]byte(released)))))
	})
})
