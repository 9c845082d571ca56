package scaffold_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

var _ = Describe("The deployment", func() {
	It("gives the container, namespace and account of the manager, and not its sidecar", func() {
		manager := deployment(`command: [/shop, serve], args: [--leader-elect, --metrics-bind-address, "127.0.0.1:8080", --workers=4],
			readinessProbe: {httpGet: {path: /healthz, port: 8081}}`, "")
		manager = strings.Replace(manager, "containers: [", `containers: [{name: kube-rbac-proxy, args: ["--upstream=http://127.0.0.1:8080/"]}, `, 1)
		o := kustomized(metricsFlag+`flag.String("health-addr", "", "")`, manager).init()
		Expect(o.Run).To(HaveExactElements("{{.Bin}}", "{{.Args}}", metricsArg, "--leader-elect=false"))
		Expect(o.Manager).To(Equal("shop-operator/manager"))
		Expect(o.subjectFile).To(And(HaveField("Namespace", "shop-system"), HaveField("ServiceAccount", "shop-operator"),
			HaveField("Deploy", HaveExactElements("../config/default")), HaveField("CRDs", BeEmpty())))
		Expect(o.Ready).To(BeEmpty(), "the container's own probe is used")
		Expect(o.input.Namespace).To(BeEmpty())
		Expect(o.notes).To(BeEmpty())
	})

	It("confines the workload to the namespace that the operator watches, or that its role covers", func() {
		watching := deployment("env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]", "")
		Expect(kustomized("", watching).init().input.Namespace).To(Equal("shop-system"))

		o := kustomized("", deployment(`args: ["--watch-namespaces=a,b"]`, "")).init()
		Expect(o.input.Namespace).To(Equal("a"))
		Expect(o.Namespaces).To(HaveExactElements("a", "b"))

		confined := files{"config/default/all.yaml": strings.ReplaceAll(rbac, "ClusterRole", "Role") + deployment("", "")}
		Expect(kustomized("", "").with(confined).init().input.Namespace).To(Equal("shop-system"))
	})

	It("may be a folder of plain manifests, which wins over an example and over a part", func() {
		o := bare(newManager).with(files{
			"config/manager/kustomization.yaml": "resources: [manager.yaml]", "config/manager/manager.yaml": deployment("args: [--part]", ""),
			"deploy/operator.yaml": deployment("args: [--whole]", ""), "deploy/rbac.yaml": rbac,
			"dist/install.yaml":     rbac + deployment("args: [--released]", ""),
			"examples/install.yaml": rbac + deployment("args: [--example]", ""),
		}).init()
		Expect(o.Deploy).To(HaveExactElements("../deploy"))
		Expect(o.CRDs).To(HaveExactElements("../config/crd/bases"))
		Expect(o.notes).To(ContainSubstring("Took deploy for the deployment. Other candidates: dist/install.yaml. Choose with --manifests."))
	})

	It("is an overlay, if config/default leaves the namespace to that", func() {
		o := bare(newManager).with(files{
			"config/default/kustomization.yaml":       "resources: [all.yaml]",
			"config/default/all.yaml":                 rbac + deployment("", ""),
			"config/overlays/prod/kustomization.yaml": "{namespace: prod, resources: [../../default]}",
		}).init()
		Expect(o.subjectFile).To(And(HaveField("Deploy", []string{"../config/overlays/prod"}), HaveField("Namespace", "prod")))
	})

	It("is a file, if the folder around it cannot be read whole", func() {
		o := bare(newManager).with(files{"deploy/a.yaml": deployment("", ""), "deploy/z/templates/b.yaml": "{{- if .Values.on }}\nkind: [\n"}).init()
		Expect(o.Deploy).To(HaveExactElements("../deploy/a.yaml"))
	})

	It("names a value of the wrong type, in the manager or in an object beside it", func() {
		o := kustomized("", deployment("env: [{name: PORT, value: 8080}]", "")).init()
		Expect(o.notes).To(MatchRegexp(`the Deployment shop-operator is not valid: .*containers.env.value`))

		const services = `---
{apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {ports: [{port: "443"}]}}
---
{apiVersion: serving.test/v1, kind: Service, metadata: {name: foreign}, spec: {ports: any}}
`
		o = kustomized("", deployment("", "")+services).init()
		Expect(o.notes).To(And(MatchRegexp(`the Service shop-hooks is not valid: .*ports.port`), Not(ContainSubstring("foreign"))))
	})

	It("names a key that Kubernetes does not know, and goes on", func() {
		o := kustomized("", deployment("arguments: [-v]", "")).init()
		Expect(o.notes).To(HavePrefix(`Check config/default/all.yaml:18: the key "arguments" is not known in an item of containers, and has no effect.`))
	})

	It("says why a kustomization does not render, and goes on without it", func() {
		o := kustomized(metricsFlag, deployment("", "")).with(files{"config/default/kustomization.yaml": "resources: [gone.yaml]"}).init()
		Expect(o.notes).To(And(ContainSubstring("Left out config/default"), ContainSubstring("gone.yaml"), ContainSubstring("Found no Deployment")))
		Expect(o.Run).To(HaveExactElements("{{.Bin}}", metricsArg))
	})

	DescribeTable("copies the project's text as it is",
		func(text string) {
			quoted, err := json.Marshal(text)
			Expect(err).NotTo(HaveOccurred())
			manifests := deployment(fmt.Sprintf("args: [--file=/etc/a/text], env: [{name: TEXT, value: %s}], volumeMounts: [{name: v, mountPath: /etc/a}]", quoted),
				"volumes: [{name: v, configMap: {name: a}}]") + fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {text: %s}", quoted)
			o := initIn(bare(newManager).write(), scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(manifests)})
			copied, err := yamlfile.ManifestReader{}.Decode("the copy", []byte(o.copy))
			Expect(copied, err).To(HaveLen(2))
			Expect(pod.DataOf(copied[0])).To(HaveKeyWithValue("text", text))
			Expect(copied[1].MarshalJSON()).To(ContainSubstring(`{"name":"TEXT","value":%s}`, quoted))
		},
		Entry("with blank lines at its ends", "\n  a\n\nb\n\n\n"),
		Entry("with an indented first line", "  a\nb"),
		Entry("with tabs and CRLF", "\ta\r\nb\r\n"),
		Entry("with a tab in front", "\ta\nb\n"),
		Entry("with other line breaks", "a\u2028b: c\nd\n"),
		Entry("that looks like YAML", "---\n# a: b\n...\n"),
		Entry("that looks like another type", "no"),
	)

	Describe("with webhooks", func() {
		const certificate = `volumeMounts: [{name: cert, mountPath: /certs}], args: [--cert-dir=/certs]`
		manager := deployment(certificate, "volumes: [{name: cert, secret: {secretName: serving}}]")

		It("names the Secret of a certificate that the operator manages, and not one that cert-manager fills", func() {
			o := kustomized("", hooks+manager+"---\n{apiVersion: v1, kind: Secret, metadata: {name: serving}}").init()
			Expect(o.CertSecret).To(Equal("shop-serving"))
			Expect(o.Run).To(HaveExactElements("{{.Bin}}", "{{.Args}}"), "the volume and the port are the container's own")
			Expect(o.WebhookPort).To(BeZero())
			Expect(kustomized("", hooks+manager).init().CertSecret).To(BeEmpty())
		})

		It("sets the program's switch by whether the deployment has them", func() {
			const program = `os.Getenv("ENABLE_WEBHOOKS"); mgr.GetWebhookServer()`
			Expect(kustomized(program, hooks+manager).init().Env).To(Equal(map[string]string{"ENABLE_WEBHOOKS": "true"}))
			o := kustomized(program, deployment("", "")).with(files{"config/webhook/manifests.yaml": hooks}).init()
			Expect(o.Env).To(Equal(map[string]string{"ENABLE_WEBHOOKS": "false"}))
			Expect(o.Webhooks).To(BeEmpty())
			Expect(o.notes).To(ContainSubstring("does not install the webhooks in config/webhook/manifests.yaml"))
		})

		It("installs those that the deployment lacks if the program has no switch", func() {
			o := kustomized("mgr.GetWebhookServer()", deployment("", "")).with(files{"config/webhook/manifests.yaml": hooks}).init()
			Expect(o.Webhooks).To(HaveExactElements("../config/webhook/manifests.yaml"))
		})

		It("leaves out those that another Deployment serves", func() {
			other := strings.NewReplacer("name: operator}", "name: admission}", "name: manager", "name: admission", "app: widgets", "app: admission").
				Replace(deployment("image: other.test/admission", ""))
			service := "---\n{apiVersion: v1, kind: Service, metadata: {name: hooks, namespace: system}, spec: {selector: {app: admission}}}\n"
			o := kustomized("mgr.GetWebhookServer()", hooks+service+other+deployment("", "")).with(files{"config/webhook/manifests.yaml": hooks}).init()
			Expect(o.Webhooks).To(BeEmpty())
			Expect(o.Deploy).To(HaveExactElements("deploy.yaml"))
			Expect(o.copy).To(And(ContainSubstring("ClusterRoleBinding"), Not(ContainSubstring("WebhookConfiguration"))))
			Expect(o.notes).To(ContainSubstring("webhooks of the Service shop-hooks"))
		})
	})

	Describe("from rendered manifests", func() {
		rendered := crd("Widget", "Namespaced", withStatus) + rbac + deployment(
			`envFrom: [{secretRef: {name: login}}], env: [{name: API_TOKEN, value: t0ps3cret}]`, "") + `---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {USER: shopkeeper}, data: {PASSWORD: aHVudGVyMg==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: pull}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {}}'}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: hook}}
`
		project := bare(newManager).with(files{"chart/values.yaml": "user: shopkeeper"})

		It("keeps a copy, with only the secret values that git has already", func() {
			root := track(project.write())
			o := initIn(root, scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(rendered)})
			Expect(o.Deploy).To(HaveExactElements("deploy.yaml"))
			Expect(o.CRDs).To(HaveExactElements("../config/crd/bases"), "a revision's changes to them must count")
			Expect(o.Name).To(Equal("widgets"))
			Expect(o.ServiceAccount).To(Equal("operator"))
			Expect(o.copy).To(And(ContainSubstring("USER: shopkeeper"), MatchRegexp(`name: API_TOKEN\s+value: placeholder`)))
			Expect(o.notes).To(ContainSubstring("login/PASSWORD, pull/.dockerconfigjson, API_TOKEN"))
			Expect(o.copy).To(ContainSubstring(".dockerconfigjson: '{}'"))
			for _, unwanted := range []string{"hunter2", base64.StdEncoding.EncodeToString([]byte("hunter2")), "t0ps3cret", "Job", "CustomResourceDefinition"} {
				Expect(o.text + o.copy).NotTo(ContainSubstring(unwanted))
			}
			Expect(initIn(root, scaffold.Options{}).subjectFile).To(Equal(o.subjectFile), "a later init reads the copy")
		})

		It("reads a file in place only if git tracks it", func() {
			root := track(project.with(files{"test/tracked.yaml": rendered}).write())
			Expect(initIn(root, scaffold.Options{Manifests: []string{"test/tracked.yaml"}}).Deploy).To(HaveExactElements("../test/tracked.yaml"))
			for _, path := range []string{filepath.Join(root, "out.yaml"), filepath.Join(GinkgoT().TempDir(), "out.yaml")} {
				Expect(os.WriteFile(path, []byte(rendered), 0o600)).To(Succeed())
				Expect(initIn(root, scaffold.Options{Manifests: []string{path}}).Deploy).To(HaveExactElements("deploy.yaml"))
			}
		})

		It("conceals a credential wherever the command line has it", func() {
			manifests := rbac + deployment("command: [/manager, --db-password=hunter2, --api-token], args: [t0ps3cret, --bypass, ev3rything], "+
				"env: [{name: DB_PASS, value: sw0rdfish}]", "")
			o := initIn(track(project.write()), scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(manifests)})
			Expect(o.copy).To(And(ContainSubstring("- --db-password=placeholder"), MatchRegexp(`- placeholder\s+- --bypass\s+- ev3rything`)))
			Expect(o.text + o.copy).NotTo(MatchRegexp("hunter2|t0ps3cret|sw0rdfish"))
		})

		It("conceals the credentials of the other processes too", func() {
			manager := deployment("image: shop.test/widgets", "")
			worker := strings.Replace(deployment("image: shop.test/widgets, env: [{name: DB_PASS, value: sw0rdfish}]", ""), "name: operator}", "name: worker}", 1)
			o := initIn(track(project.write()), scaffold.Options{Manifests: []string{"-"}, Stdin: strings.NewReader(rbac + manager + worker)})
			Expect(o.copy).To(MatchRegexp(`name: DB_PASS\s+value: placeholder`))
			Expect(o.text + o.copy).NotTo(ContainSubstring("sw0rdfish"))
		})

		It("copies an untracked file that it finds by itself, and says why", func() {
			root := track(project.write())
			Expect(os.WriteFile(filepath.Join(root, "install.yaml"), []byte(rendered), 0o600)).To(Succeed())
			o := initIn(root, scaffold.Options{})
			Expect(o.Deploy).To(HaveExactElements("deploy.yaml"))
			Expect(o.notes).To(ContainSubstring("Git does not track install.yaml"))
			Expect(o.text + o.copy).NotTo(ContainSubstring("t0ps3cret"))
		})

		It("reads a tracked folder in place, with those below it, whatever else lies there", func() {
			root := track(project.with(files{"deploy/operator.yaml": deployment("", ""), "deploy/rbac/all.yaml": rbac}).write())
			Expect(os.WriteFile(filepath.Join(root, "deploy/.DS_Store"), nil, 0o600)).To(Succeed())
			for _, options := range []scaffold.Options{{}, {Manifests: []string{"deploy"}}} {
				Expect(initIn(root, options).subjectFile).To(And(HaveField("Deploy", []string{"../deploy"}), HaveField("ServiceAccount", "operator")))
			}
		})

		It("takes a Deployment that comes alone, and runs it as an administrator", func() {
			o := project.with(files{"deploy/operator.yaml": deployment("args: [--alone]", "")}).init()
			Expect(o.subjectFile).To(And(HaveField("Manager", "operator/manager"), HaveField("Deploy", HaveLen(1)), HaveField("ServiceAccount", "")))
		})

		It("lists managers that it cannot tell apart, and takes the one that is named", func() {
			second := strings.Replace(deployment("args: [--second]", ""), "name: operator}", "name: second-operator}", 1)
			root := project.with(files{"all.yaml": rendered + second}).write()
			Expect(initIn(root, scaffold.Options{}).notes).To(ContainSubstring("Other candidates: second-operator/manager. Choose with --manager."))
			Expect(initIn(root, scaffold.Options{Manager: "second-operator"}).Manager).To(Equal("second-operator/manager"))
		})
	})
})
