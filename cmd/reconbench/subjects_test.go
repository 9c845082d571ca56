package main

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("subject files", long, func() {
	absolute := func(path string) string {
		abs, err := filepath.Abs(filepath.Join(repositoryRoot, path))
		Expect(err).NotTo(HaveOccurred())
		return abs
	}
	greetings := " --workload " + absolute("examples/greeter/.reconbench/workload.yaml") + brief

	It("benchmarks kube-controller-manager, over HTTPS with a token", func() {
		dir := absolute("examples/kube-controller-manager")
		o := quick(dir + "/syncs-1.yaml " + dir + "/syncs-10.yaml --controllers none --set deployments=5 --set operations=10")
		Expect(o.Violations).To(BeEmpty())
		workers := o.medians("goroutines/worker", "populate")
		Expect(workers[1] - workers[0]).To(Equal(9.0))
		Expect(o.medians("reconciles/deployment", "churn")).To(HaveEach(BeNumerically(">=", 5)))
	})

	It("measures from outside a program that serves nothing, and stores no value of its env or its Secrets", func() {
		dir := GinkgoT().TempDir()
		writeFile(filepath.Join(dir, "note.yaml"), `{apiVersion: v1, kind: Secret, metadata: {name: note, namespace: mine}, stringData: {key: "first line\nsecond line"}}`)
		writeFile(filepath.Join(dir, "key"), "first line\nsecond line")
		writeFile(filepath.Join(dir, "blind.yaml"), `
build: [go, build, -C, "`+absolute("examples/greeter")+`", -o, "{{.Bin}}", ./cmd]
run: [sh, -c, 'echo "password $PASSWORD"; cat key "$KUBECONFIG"; exec "$0"', "{{.Bin}}"]
env: {PASSWORD: "correct horse; battery"}
namespaces: [mine]
manifests: [note.yaml]
`)
		o := quick(dir + "/blind.yaml" + greetings)
		Expect(o.Violations).To(BeEmpty())
		Expect(o.medians("api/create/configmaps", "populate")).To(Equal([]float64{4}))
		Expect(o.medians("cpu/seconds", "all")).To(HaveEach(BeNumerically(">", 0)))
		for _, name := range []string{"heap/live", "reconciles/total"} {
			m, _ := o.Metric(name, "populate")
			Expect(m.Values[0].Median).To(BeNil(), name)
		}
		Expect(o.Warnings).To(ContainElements(ContainSubstring("profile"), ContainSubstring("metrics")))
		Expect(readFile(filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir, "subject.log"))).To(
			And(ContainSubstring("password [$PASSWORD]"), ContainSubstring("[credential]"), ContainSubstring("[secret ")))
		for path, content := range (operator{root: o.folder.Dir}).files() {
			Expect(content).NotTo(Or(ContainSubstring("correct horse"), ContainSubstring("second line")), path)
		}
	})

	It("sends the workload's requests through the subject's webhooks", func() {
		project := newOperator()
		project.edit("cmd/main.go", "	flag.Parse()", `	port := flag.Int("port", 0, "")
	flag.Parse()
	options.WebhookServer = webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: *port})`)
		project.edit("cmd/main.go", "	if err := mgr.Start", `	mgr.GetWebhookServer().Register("/admit", &webhook.Admission{Handler: admission.HandlerFunc(
		func(_ context.Context, r admission.Request) admission.Response {
			log.Println("admitted", r.Operation)
			return admission.Allowed("")
		})})
	if err := mgr.Start`)
		project.edit("cmd/main.go", `"flag"`, `"context"; "flag"; "sigs.k8s.io/controller-runtime/pkg/webhook"; "sigs.k8s.io/controller-runtime/pkg/webhook/admission"`)
		project.edit(".reconbench/subject.yaml", `"]`, `", "--port={{.WebhookPort}}"]`+"\nwebhooks: [hook.yaml]")
		writeFile(filepath.Join(project.dir, ".reconbench/hook.yaml"), `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: greetings}
webhooks:
  - name: greetings.reconbench.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: webhook, namespace: system, path: /admit}}
    rules: [{apiGroups: [examples.reconbench.test], apiVersions: [v1], operations: [CREATE], resources: [greetings]}]
`)
		Eventually(start(project.dir, strings.Fields("run --quick --out out "+tolerateLag+brief)...)).Should(gexec.Exit(0))
		o := open(filepath.Join(project.dir, "out"))
		Expect(strings.Count(readFile(filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir, "subject.log")), "admitted CREATE")).To(Equal(4))
	})

	DescribeTable("a subject with no program ends the run with its cause, and writes nothing", func(subject, want string) {
		dir := GinkgoT().TempDir()
		writeFile(filepath.Join(dir, "s.yaml"), subject)
		session := start(dir, strings.Fields("run s.yaml --quick --out out"+greetings)...)
		Eventually(session).Should(gexec.Exit(exitUsage))
		Expect(session.Err).To(gbytes.Say(want))
		Expect(os.ReadDir(dir)).To(HaveLen(1))
	},
		Entry("it does not exist", "run: [./gone]", `the side s .*gone`),
		Entry("its build writes nothing", `{build: ["true"], run: ["{{.Bin}}"]}`, `wrote nothing`),
	)
})
