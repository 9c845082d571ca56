package bench

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/bench/internal/trial"
)

const managed = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: op}}
    spec:
      serviceAccountName: op
      containers:
      - {name: proxy, command: [sh, -c, "a; b"]}
      - name: manager
        env: [{name: GOGC, value: "50"}]
        ports: [{name: hooks, containerPort: 9876}, {name: health, containerPort: 8081}]
        readinessProbe: {httpGet: {port: health, path: readyz, scheme: HTTPS}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: other}}
---
{apiVersion: v1, kind: Service, metadata: {name: hooks}, spec: {clusterIP: 10.0.0.5, selector: {app: op}, ports: [{port: 80}, {port: 443, targetPort: hooks}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: checks},
 webhooks: [{name: a.b.c, clientConfig: {service: {name: hooks, namespace: default}}}]}
`

var _ = Describe("a subject's manager", func() {
	load := func(keys string) (Subject, error) {
		dir := GinkgoT().TempDir()
		write(dir, "deploy.yaml", managed)
		return LoadSubject(write(dir, "op.yaml", keys))
	}

	It("gives it its probe, its webhooks' port, its runtime's settings and its own objects", func() {
		s, err := load(`{run: [op, "{{.Args}}"], deploy: [deploy.yaml], manager: operator/manager}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(s).To(And(HaveField("Ready.URL", "https://127.0.0.1:8081/readyz"), HaveField("WebhookPort", 9876)))
		Expect(s.describe().GOGC).To(Equal(50))
		own := s.own()
		Expect(namesOf(own)).To(HaveExactElements("ServiceAccount op", "Deployment operator", "Service hooks"))
		Expect(own[1].Object["spec"]).To(HaveKeyWithValue("replicas", int64(1)))
		Expect(own[2].Object["spec"]).NotTo(HaveKey("clusterIP"))
		Expect(s.deployed(true)).To(BeEmpty(), "on an existing cluster its image would run")
	})

	DescribeTable("is refused", func(keys, want string) {
		_, err := load(keys)
		Expect(err).To(MatchError(ContainSubstring(want)))
	},
		Entry(nil, "run: [op]\nmanager: operator", "op.yaml:2"),
		Entry(nil, "{run: [op], deploy: [deploy.yaml], manager: operator/manger}", "operator/manager"),
		Entry(nil, `{run: [op, "{{.Args}}"]}`, "needs manager"),
		Entry(nil, `{run: [op, "-x={{.Args}}"], deploy: [deploy.yaml], manager: operator/manager}`, "a whole word"),
		Entry(nil, `{run: [op, "{{.Args}}"], deploy: [deploy.yaml], manager: operator/proxy}`, "a shell script starts the container proxy"),
		Entry(nil, "{run: [op], loopbackPorts: [0]}", "from 1 to 65535"),
	)

	DescribeTable("gives it the arguments that it does not set itself", func(args, want string) {
		command := []string{"op", "", "--metrics=own", "--elect=false"}
		Expect(withArguments(command, 1, strings.Fields(args))).To(Equal(strings.Fields(want)))
	},
		Entry(nil, "serve -metrics :80 -v 2", "op serve -v 2 --metrics=own --elect=false"),
		Entry(nil, "--metrics=:80 --elect file", "op file --metrics=own --elect=false"),
		Entry(nil, "metrics --elect -- --metrics=kept", "op metrics --metrics=own --elect=false -- --metrics=kept"),
	)
})

var _ = It("leads the manager's arguments and variables, and the subject's own flags, to where the volumes are", func() {
	place := trial.Place{VolumeRoot: "/tmp/s/root", Kubeconfig: "/tmp/s/kubeconfig"}
	place.Container.Args, place.Container.VolumeMounts = []string{"--cache=/tmp/a"}, []corev1.VolumeMount{{MountPath: "/tmp"}}
	place.Container.Env = []corev1.EnvVar{{Name: "CACHE", Value: "/tmp/b"}, {Name: "KUBERNETES_MASTER", Value: "elsewhere"}}
	launch, err := Subject{Run: []string{"/tmp/op", "{{.Args}}", "--own=/tmp/c", "--kubeconfig={{.Kubeconfig}}"}}.launch(place, nil)
	Expect(launch.Command, err).To(HaveExactElements("/tmp/op", "--cache=/tmp/s/root/tmp/a", "--own=/tmp/s/root/tmp/c", "--kubeconfig=/tmp/s/kubeconfig"))
	Expect(launch.Env).To(And(ContainElement("CACHE=/tmp/s/root/tmp/b"), Not(ContainElement(HavePrefix("KUBERNETES_MASTER=")))))
})
