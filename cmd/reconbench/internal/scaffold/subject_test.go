package scaffold_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold"
)

const (
	crdFile  = "config/crd/bases/all.yaml"
	hookFile = "config/webhook/manifests.yaml"
	hooks    = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: hooks}\n"
)

func subjectOf(project files) (bench.Subject, string) {
	GinkgoHelper()
	project[crdFile] = crd("Widget", "Namespaced", version("v1", ""))
	path, notes := project.generate((*scaffold.Project).Subject)
	subject, err := bench.LoadSubject(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(subject.CRDs).To(HaveLen(1))
	return subject, notes
}

var _ = Describe("The subject", func() {
	It("passes the flags that the main package defines", func() {
		subject, notes := subjectOf(files{hookFile: hooks, "config/webhook/patch.yaml": hooks, "cmd/main.go": mainWith(`
			flag.StringVar(&a, "metrics-bind-address", "0", "")
			flag.BoolVar(&b, "metrics-secure", true, "")
			set.StringVarP(&c, "health-probe-bind-address", "p", ":8081", "")
			d := flag.String("pprof-bind-address", "", "")
			flag.BoolVar(&e, "leader-elect", true, "")
			flag.StringVar(&f, "webhook-cert-path", "", "")
			flag.IntVar(&g, "webhook-port", 9443, "")
			flag.StringVar(&h, "webhook-host", "", "")
			mgr.AddReadyzCheck("readyz", healthz.Ping)`)})
		Expect(subject.Package).To(Equal("../cmd"))
		Expect(subject.Run).To(HaveExactElements("{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", "--metrics-secure=false",
			"--health-probe-bind-address={{.HealthAddr}}", "--pprof-bind-address={{.PprofAddr}}", "--leader-elect=false",
			"--webhook-cert-path={{.CertDir}}", "--webhook-port={{.WebhookPort}}", "--webhook-host=127.0.0.1"))
		Expect(subject.Ready.URL).To(Equal("http://{{.HealthAddr}}/readyz"))
		Expect(subject.Webhooks).To(HaveLen(1))
		Expect(subject.WebhookPort).To(BeZero())
		Expect(notes).To(BeEmpty())
	})

	It("reads the older layout, with its fixed webhook port", func() {
		subject, notes := subjectOf(files{hookFile: hooks, "cmd/tool/main.go": mainWith(""), "main.go": mainWith(`
			flag.StringVar(&a, "metrics-addr", ":8080", "")
			ctrl.NewManager(config, ctrl.Options{Port: 9876})
			redis.New(redis.Options{Port: 6379})`)})
		Expect(subject.Package).To(Equal(".."))
		Expect(subject.Run).To(HaveExactElements("{{.Bin}}", "--metrics-addr={{.MetricsAddr}}"))
		Expect(subject.WebhookPort).To(Equal(9876))
		Expect(subject.Ready.URL).To(BeEmpty())
		Expect(notes).To(ContainSubstring("every interface"))
	})

	It("takes no flag from a comment, a test or another program", func() {
		const defines = `flag.String("metrics-bind-address", "", "")`
		subject, notes := subjectOf(files{
			"cmd/a/main.go": mainWith(defines), "cmd/b/main_test.go": mainWith(defines), "cmd/b/main.go": mainWith("ctrl.NewManager()\n// " + defines),
		})
		Expect(subject.Package).To(Equal("../cmd/b"))
		Expect(subject.Run).To(HaveExactElements("{{.Bin}}"))
		Expect(notes).To(ContainSubstring("no flag for the metrics address"))
	})

	It("uses HTTPS where the source fixes it, and turns off a webhook server that would have no certificate", func() {
		subject, _ := subjectOf(files{"cmd/main.go": mainWith(`
			flag.String("metrics-bind-address", "", "")
			use(server.Options{SecureServing: true}, os.Getenv("ENABLE_WEBHOOKS"))`)})
		Expect(subject.Metrics).To(Equal(bench.Endpoint{URL: "https://{{.MetricsAddr}}/metrics", Token: "{{.Token}}"}))
		Expect(subject.Env).To(Equal(map[string]string{"ENABLE_WEBHOOKS": "false"}))
	})

	It("installs the plain objects among the samples", func() {
		subject, _ := subjectOf(files{
			"cmd/main.go":              mainWith(""),
			"config/samples/a: b.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}}",
			"config/samples/c.yaml":    sample("Widget", "a", "{}"),
		})
		Expect(subject.Manifests).To(HaveExactElements(HaveField("GetName()", "login")))
		Expect(subject.Namespaces).To(HaveExactElements("shop"))
	})

	DescribeTable("says what a project lacks",
		func(project files, want string) {
			Expect(scaffold.Open(project.write())).Error().To(MatchError(ContainSubstring(want)))
		},
		Entry("CRDs", files{crdFile: "", "main.go": mainWith("")}, "make manifests"),
		Entry("a program", files{crdFile: crd("A", "Cluster"), "doc.go": "package a"}, "no Go main package"),
		Entry("valid Go", files{crdFile: crd("A", "Cluster"), "cmd/main.go": mainWith(")")}, filepath.Join("cmd", "main.go")+":4"),
	)
})
