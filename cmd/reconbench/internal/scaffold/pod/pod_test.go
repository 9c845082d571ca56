package pod_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/pod"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

func TestPod(t *testing.T) {
	RegisterFailHandler(Fail)
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		NewWithT(t).Expect(seed.Set("1")).To(Succeed())
	}
	RunSpecs(t, "pod")
}

// input deploys a program with these declarations, in a Pod with this spec and a ConfigMap named settings.
func input(declarations, spec string, settings map[string]string) pod.Input {
	GinkgoHelper()
	root := GinkgoT().TempDir()
	Expect(os.Mkdir(filepath.Join(root, "v1"), 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(root, "v1", "main.go"), []byte("package main\n"+declarations), 0o600)).To(Succeed())
	program, err := source.NewTree(root, nil).Program("v1")
	Expect(err).NotTo(HaveOccurred())
	in := pod.Input{Program: program, Name: "shop", Data: map[pod.Ref]map[string]string{{Kind: "ConfigMap", Name: "settings"}: settings}}
	Expect(yaml.UnmarshalStrict([]byte(spec), &in.Template.Spec)).To(Succeed())
	in.Template.Labels, in.Container = map[string]string{"app": "widgets"}, in.Template.Spec.Containers[0]
	return in
}

// filled is what a trial makes of a template.
func filled(text string) string {
	GinkgoHelper()
	var out strings.Builder
	t, err := template.New("").Option("missingkey=error").Parse(text)
	Expect(err).NotTo(HaveOccurred())
	Expect(t.Execute(&out, map[string]string{
		"Namespace": "own", "MetricsAddr": "127.0.0.1:1", "HealthAddr": "127.0.0.1:2", "WebhookPort": "3", "CertDir": "/cert", "Files": "/files",
	})).To(Succeed())
	return out.String()
}

const mountsConfig = `
containers: [{args: [--config=/etc/shop/config], volumeMounts: [{name: v, mountPath: /etc/shop}]}]
volumes: [{name: v, configMap: {name: settings}}]`

var _ = Describe("A container", func() {
	It("has the environment that the kubelet would give it", func() {
		p := pod.Convert(input("", `
containers:
- args: ["--lock=$(NS)/$(POD)", "--price=$$(NS)$(UNKNOWN)"]
  resources: {limits: {cpu: 1500m, memory: 1Gi}}
  envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: absent, optional: true}}]
  env:
  - {name: EARLY, value: $(NS)}
  - {name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: LABEL, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
  - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
  - {name: MIB, valueFrom: {resourceFieldRef: {resource: requests.memory, divisor: 1Mi}}}
  - {name: GOMAXPROCS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
  - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: LEVEL}}}
  - {name: KEY, valueFrom: {secretKeyRef: {name: absent, key: key}}}
  - {name: OPTIONAL, valueFrom: {secretKeyRef: {name: absent, key: key, optional: true}}}
  - {name: METRICS_BIND_ADDRESS, value: ":8080"}
  - {name: KUBECONFIG, value: /etc/other}`, map[string]string{"LEVEL": "debug"}))
		Expect(p.Env).To(Equal(map[string]string{
			"APP_LEVEL": "debug", "EARLY": "$(NS)", "NS": "{{.Namespace}}", "POD": "shop-0", "IP": "127.0.0.1", "LABEL": "widgets",
			"CPUS": "2", "MIB": "1024", "LEVEL": "debug", "KEY": pod.Placeholder, "METRICS_BIND_ADDRESS": "{{.MetricsAddr}}",
		}))
		Expect(p.Args).To(HaveExactElements("--lock={{.Namespace}}/shop-0", "--price=$(NS)$(UNKNOWN)"))
		Expect(p.Notes).To(HaveExactElements(ContainSubstring("KEY is a placeholder")))
	})

	It("gets the variables that the program reads for a setting, unless a flag makes it", func() {
		p := pod.Convert(input(`const health = "HEALTH_PORT"
			func main() { os.Getenv(health); os.Getenv("METRICS_ADDR"); os.Getenv("WEBHOOK_PORT"); flag.String("metrics-addr", "", "") }`, "containers: [{}]", nil))
		Expect(p.Env).To(Equal(map[string]string{"HEALTH_PORT": "{{.HealthPort}}"}))
	})

	DescribeTable("has a command line",
		func(container string, want ...string) {
			Expect(pod.Convert(input("", "containers: [{"+container+"}]", nil)).Args).To(HaveExactElements(want))
		},
		Entry("after the image's entry point", "args: [serve, -v=2]", "serve", "-v=2"),
		Entry("after a program among the arguments", "args: [/manager, -v=2]", "-v=2"),
		Entry("after an init program", "command: [/sbin/tini, --, /manager], args: [-v=2]", "-v=2"),
		Entry("in a shell", `command: [sh, -c, "exec /manager -v=2"]`, "-v=2"),
		Entry("with servers on loopback", `args: ["--api=0.0.0.0:80", "--peer=db:80", "--webhook-port=0"]`, "--api=127.0.0.1:0", "--peer=db:80", "--webhook-port=0"),
	)

	It("has the files that a setting leads to, at their new paths", func() {
		p := pod.Convert(input(`func main() { flag.String("rules", "/rules/all.txt", "") }`, `
containers:
- args: [--config=shop.yaml, --cache, /var/cache/shop, --key=/tls/tls.key]
  volumeMounts:
  - {name: v, mountPath: /shop.yaml, subPath: main}
  - {name: items, mountPath: /rules}
  - {name: v, mountPath: /unused}
  - {name: empty, mountPath: /var/cache/shop}
  - {name: tls, mountPath: /tls}
volumes:
- {name: v, configMap: {name: settings}}
- {name: items, projected: {sources: [{configMap: {name: settings, items: [{key: rules, path: all.txt}]}}]}}
- {name: empty, emptyDir: {}}
- {name: tls, secret: {secretName: serving}}`, map[string]string{"main": "# kept\nlevel:   2\n", "rules": "Dear {{.Name}}"}))
		Expect(p.Args).To(HaveExactElements("--config={{.Files}}/shop.yaml", "--cache", "{{.Files}}/var/cache/shop", "--key={{.CertDir}}/tls.key", "--rules={{.Files}}/rules/all.txt"))
		Expect(p.Files).To(Equal(map[string]string{"shop.yaml": "# kept\nlevel:   2\n", "rules/all.txt": `Dear {{"{{"}}.Name}}`, "var/cache/shop/.keep": ""}))
		Expect(p.CertSecrets).To(HaveExactElements("serving"))
		Expect(p.Notes).To(HaveExactElements(ContainSubstring("/unused")))
	})

	DescribeTable("has the trial's settings in its config file",
		func(text string, want OmegaMatcher) {
			in := input(strings.ReplaceAll(`
				type Config struct { Shared 'json:",inline"'; Other string 'json:"other"' }
				type Shared struct { Webhook *Webhook 'json:"webhook,omitempty"' }
				type Webhook struct { Port *int 'json:"port"'; Host string 'json:"host"'; CertDir string 'json:"certDir"' }`, "'", "`"),
				mountsConfig, map[string]string{"config": text})
			in.Webhooks = true
			p := pod.Convert(in)
			Expect(filled(p.Files["etc/shop/config"])).To(want)
			Expect(p.Controls).To(And(HaveKey(pod.Metrics), HaveKey(pod.WebhookPort)))
		},
		Entry("in YAML, with the keys that only its Go type has",
			"apiVersion: shop.test/v1\nkind: Config\nmetrics: {bindAddress: ':8080'}\nleaderElection:\n  leaderElect: true\nwebhook:\nmail: '{{.To}}'\nrules: /etc/shop/rules",
			MatchYAML(`{apiVersion: shop.test/v1, kind: Config, metrics: {bindAddress: "127.0.0.1:1"}, leaderElection: {leaderElect: false},
				webhook: {port: 3, host: 127.0.0.1, certDir: /cert}, mail: "{{.To}}", rules: /files/etc/shop/rules}`)),
		Entry("in JSON", `{"metricsAddr": ":8080", "webhook": {"port": 9443}, "workers": 4}`,
			MatchJSON(`{"metricsAddr": "127.0.0.1:1", "webhook": {"port": 3}, "workers": 4}`)),
		Entry("in TOML", "webhook_port = 9443\n[metrics]\naddress = \":8080\" # here\n", Equal("webhook_port = 3\n[metrics]\naddress = \"127.0.0.1:1\" # here\n")),
	)

	It("keeps any text as text, also beside a variable", func() {
		in := input("", "containers: [{env: [{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}]", nil)
		text := rapid.StringOf(rapid.RuneFrom([]rune("{{{}}\"`\\.- a\n")))
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			before, after := text.Draw(t, "before"), text.Draw(t, "after")
			in.Container.Args = []string{"--text=" + before + "$(NS)" + after}
			if got, want := filled(pod.Convert(in).Args[0]), "--text="+before+"own"+after; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		})
	})
})
