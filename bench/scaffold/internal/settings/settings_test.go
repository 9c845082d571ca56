package settings_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/bench/scaffold/internal/source"
)

func TestSettings(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "settings")
}

// input deploys a program with this main function in a container.
func input(main, container string) settings.Input {
	GinkgoHelper()
	root := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(root, "main.go"), []byte("package main\nfunc main() {"+main+"}"), 0o600)).To(Succeed())
	program, err := source.NewTree(root, nil).Program(".")
	Expect(err).NotTo(HaveOccurred())
	in := settings.Input{Program: program}
	Expect(yaml.UnmarshalStrict([]byte(container), &in.Container.Container)).To(Succeed())
	return in
}

const usualFlags = `flag.String("metrics-bind-address", "0", ""); flag.String("health-probe-bind-address", ":8081", "")
	flag.Bool("leader-elect", false, ""); flag.Int("webhook-port", 9443, "")`

var _ = Describe("A subject file", func() {
	DescribeTable("sets flags", func(container string, webhooks, deployed bool, want ...string) {
		in := input(usualFlags, container)
		in.Webhooks, in.Deployed = webhooks, deployed
		Expect(settings.Choose(in).Flags).To(HaveExactElements(want))
	},
		Entry("for all that it needs", "{}", true, false,
			"--metrics-bind-address={{.MetricsAddr}}", "--health-probe-bind-address={{.HealthAddr}}", "--leader-elect=false", "--webhook-port={{.WebhookPort}}"),
		Entry("but not for the probe and the webhooks that are deployed", "{readinessProbe: {httpGet: {port: 8081}}}", true, true,
			"--metrics-bind-address={{.MetricsAddr}}", "--leader-elect=false"),
		Entry("nor for metrics on the probe's port", `{args: [--metrics-bind-address, ":80"], ports: [{name: web, containerPort: 80}], readinessProbe: {httpGet: {port: web}}}`, false, false,
			"--leader-elect=false"),
		Entry("also one that only the container shows", "{args: [--enable-leader-election], readinessProbe: {httpGet: {port: 1}}}", false, false,
			"--metrics-bind-address={{.MetricsAddr}}", "--enable-leader-election=false"),
	)

	It("writes out a flag whose default leads into a volume", func() {
		in := input(`flag.String("keys", "/keys/all", ""); flag.String("given", "/keys", ""); flag.String("other", "/etc/other", "")`,
			"{args: [--given=/keys/one], volumeMounts: [{name: v, mountPath: /keys}]}")
		Expect(settings.Choose(in).Flags).To(HaveExactElements("--keys=/keys/all"))
	})

	It("sets the variables that the program reads for a setting, unless a flag makes it", func() {
		in := input(`os.Getenv("HEALTH_PORT"); os.Getenv("METRICS_ADDR"); os.Getenv("WEBHOOK_PORT"); flag.String("metrics-addr", "", "")`, `{env: [{name: LEADER_ELECT, value: "true"}, {name: LEVEL, value: "2"}]}`)
		Expect(settings.Choose(in).Env).To(Equal(map[string]string{"HEALTH_PORT": "{{.HealthPort}}", "LEADER_ELECT": "false"}))
	})

	It("knows the namespaces that are watched", func() {
		in := input("", `{args: [--namespaces, "b,a"], env: [{name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]}`)
		in.Container.Pod.Namespace = "own"
		Expect(settings.Choose(in).Watched).To(HaveExactElements("a", "b", "own"))
	})
})
