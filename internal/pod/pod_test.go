package pod_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/pod"
)

func TestPod(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pod")
}

// container is the first of a Pod with this spec, beside a ConfigMap named settings.
func container(spec string, settings map[string]string) pod.Container {
	GinkgoHelper()
	c := pod.Container{Data: map[pod.Ref]map[string]string{{Kind: pod.ConfigMap, Name: "settings"}: settings}, Token: "the token"}
	Expect(yaml.UnmarshalStrict([]byte(spec), &c.Pod.Spec)).To(Succeed())
	c.Pod.Name, c.Pod.Namespace, c.Pod.Labels, c.Pod.Status.PodIP = "shop-0", "own", map[string]string{"app": "widgets"}, "10.244.0.2"
	c.Container = c.Pod.Spec.Containers[0]
	return c
}

func arguments(c pod.Container) []string {
	GinkgoHelper()
	words, ok := c.Arguments()
	Expect(ok).To(BeTrue())
	return words
}

const withVolumes = `
containers:
- volumeMounts:
  - {name: v, mountPath: /etc/shop/main.yaml, subPath: main}
  - {name: items, mountPath: /rules}
  - {name: empty, mountPath: /var/cache/shop}
  - {name: tls, mountPath: /tls}
  - {name: login, mountPath: /login}
volumes:
- {name: v, configMap: {name: settings}}
- {name: items, projected: {sources: [{configMap: {name: settings, items: [{key: rules, path: all.txt}]}}, {serviceAccountToken: {path: token}}]}}
- {name: empty, emptyDir: {}}
- {name: tls, secret: {secretName: serving}}
- {name: login, secret: {secretName: login}}`

var _ = Describe("A container", func() {
	It("has the environment that the kubelet would give it", func() {
		c := container(`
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
  - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: LEVEL}}}
  - {name: KEY, valueFrom: {secretKeyRef: {name: absent, key: key}}}
  - {name: OPTIONAL, valueFrom: {secretKeyRef: {name: absent, key: key, optional: true}}}`, map[string]string{"LEVEL": "debug"})
		Expect(c.Variables()).To(Equal(map[string]string{
			"APP_LEVEL": "debug", "EARLY": "$(NS)", "NS": "own", "POD": "shop-0", "IP": "10.244.0.2", "LABEL": "widgets",
			"CPUS": "2", "MIB": "1024", "LEVEL": "debug", "KEY": pod.Placeholder,
		}))
		Expect(arguments(c)).To(HaveExactElements("--lock=own/shop-0", "--price=$(NS)$(UNKNOWN)"))
	})

	It("is never told that it has no memory", func() {
		c := container("containers: [{env: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {resource: limits.memory}}}]}]", nil)
		Expect(c.Variables()).To(HaveKeyWithValue("GOMEMLIMIT", "68719476736"))
	})

	DescribeTable("has a command line",
		func(given string, want ...string) {
			Expect(arguments(container("containers: [{"+given+"}]", nil))).To(HaveExactElements(want))
		},
		Entry("after the image's entry point", "args: [serve, -v=2]", "serve", "-v=2"),
		Entry("after a program among the arguments", "args: [/manager, -v=2]", "-v=2"),
		Entry("that starts with a mounted file", "args: [/etc/shop/config], volumeMounts: [{name: v, mountPath: /etc/shop}]", "/etc/shop/config"),
		Entry("after an init program", "command: [/sbin/tini, --, /manager], args: [-v=2]", "-v=2"),
		Entry("in a shell", `command: [sh, -c, "exec /manager -v=2"]`, "-v=2"),
	)

	It("has no arguments that can be told if a script starts it", func() {
		_, ok := container(`containers: [{command: [sh, -c, "migrate && /manager"]}]`, nil).Arguments()
		Expect(ok).To(BeFalse())
	})

	It("has its volumes' files", func() {
		c := container(withVolumes, map[string]string{"main": "level: 2", "rules": "Dear {{.Name}}"})
		files := map[string]map[string]string{}
		for _, m := range c.Mounts() {
			files[m.Path] = m.Files
		}
		Expect(files).To(Equal(map[string]map[string]string{
			"/etc/shop/main.yaml": {"/etc/shop/main.yaml": "level: 2"}, "/rules": {"/rules/all.txt": "Dear {{.Name}}", "/rules/token": "the token"},
			"/var/cache/shop": {}, "/tls": {}, "/login": {},
		}))
		Expect(c.Certificates()).To(HaveExactElements(pod.Ref{Kind: pod.Secret, Name: "serving"}))
	})

	DescribeTable("can have its volumes under another root", func(text, want string) {
		Expect(container(withVolumes, nil).Relocate(text, "/sandbox")).To(Equal(want))
	},
		Entry(nil, "--key=/tls/tls.key", "--key=/sandbox/tls/tls.key"),
		Entry(nil, "/var/cache/shop/", "/sandbox/var/cache/shop/"),
		Entry(nil, "--configs=/etc/shop", "--configs=/sandbox/etc/shop"),
		Entry(nil, `{"rules": "/rules/all.txt", "other": "/rulesets"}`, `{"rules": "/sandbox/rules/all.txt", "other": "/rulesets"}`),
		Entry(nil, "https://login/tls", "https://login/tls"),
	)
})
