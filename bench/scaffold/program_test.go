package scaffold_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/scaffold"
)

const (
	metricsFlag = `flag.String("metrics-bind-address", ":8080", "")` + "\n"
	metricsArg  = "--metrics-bind-address={{.MetricsAddr}}"
)

var _ = Describe("The program", func() {
	It("gets the flags that it defines", func() {
		o := bare(newManager + metricsFlag + `
			flag.BoolVar(&b, "metrics-secure", true, "")
			set.StringVarP(&c, "health-probe-bind-address", "p", ":8081", "")
			d := flag.String("pprof-bind-address", "", "")
			flag.BoolVar(&e, "leader-elect", true, "")
			flag.StringVar(&f, "webhook-cert-path", "", "")
			flag.IntVar(&g, "webhook-port", 9443, "")
			flag.StringVar(&h, "webhook-host", "", "")
			flag.StringVar(&i, "receiverAddr", ":9292", "")
			flag.StringVar(&j, "database-addr", "localhost:5432", "")
			mgr.AddReadyzCheck("readyz", healthz.Ping)`).with(files{
			"config/webhook/manifests.yaml": hooks, "config/webhook/patch.yaml": "{apiVersion: v1, kind: MutatingWebhookConfiguration}",
		}).init()
		Expect(o.Package).To(Equal("../cmd"))
		Expect(o.Run).To(HaveExactElements("{{.Bin}}", metricsArg, "--metrics-secure=false",
			"--health-probe-bind-address={{.HealthAddr}}", "--leader-elect=false",
			"--webhook-cert-path={{.CertDir}}", "--webhook-port={{.WebhookPort}}"))
		Expect(o.Ready).To(HaveKeyWithValue("url", "http://{{.HealthAddr}}/readyz"))
		Expect(o.Webhooks).To(HaveExactElements("../config/webhook/manifests.yaml"))
		Expect(o.WebhookPort).To(BeZero())
		Expect(o.CRDs).To(HaveExactElements("../config/crd/bases"))
	})

	It("keeps the webhook port and the HTTPS that its source fixes", func() {
		o := bare(metricsFlag + `
			ctrl.NewManager(config, ctrl.Options{Port: 9876, Metrics: server.Options{SecureServing: true}})
			redis.New(redis.Options{Port: 6379})`).with(files{"config/webhook/manifests.yaml": hooks}).init()
		Expect(o.WebhookPort).To(Equal(9876))
		Expect(o.Metrics).To(Equal(map[string]string{"url": "https://{{.MetricsAddr}}/metrics", "token": "{{.Token}}"}))
		Expect(o.Ready).To(BeEmpty())
	})

	It("is found through its imports, and gets no flag of a comment, a test or another program", func() {
		o := bare("").with(files{
			"cmd/main.go":                mainWith(metricsFlag+"app.Version()", "internal/app"),
			"cmd/kubectl-widget/main.go": mainWith(metricsFlag + "plugins.NewManager()"),
			"cmd/shop/main.go":           mainWith("app.Run()\n// "+metricsFlag, "internal/app"),
			"cmd/shop/main_test.go":      goFile("main", "func init() {"+metricsFlag+"}"),
			"cmd/shop/generate.go":       "//go:build ignore\n\n" + goFile("main", "func init() {"+metricsFlag+"}"),
			"internal/app/app.go": goFile("app", `
				const probeFlag = "probe-addr"
				type options struct{}
				func (options) addFlags() { flag.String(probeFlag, "", "") }
				type otherOptions struct{}
				func (otherOptions) addFlags() {`+metricsFlag+`}
				func Version() {}
				func Run() { options{}.addFlags(); `+newManager+`}`),
		}).init()
		Expect(o.Package).To(Equal("../cmd/shop"))
		Expect(o.Run).To(HaveExactElements("{{.Bin}}", "--probe-addr={{.HealthAddr}}"))
		Expect(o.Metrics).To(HaveKeyWithValue("url", "auto"))
		Expect(o.notes).NotTo(ContainSubstring("--main"))
	})

	It("takes a controller whose name starts like a helper's", func() {
		root := bare("").with(files{"cmd/agent-controller/main.go": mainWith(newManager), "cmd/router/main.go": mainWith(newManager)}).write()
		Expect(initIn(root, scaffold.Options{}).notes).To(ContainSubstring("Took cmd/agent-controller for the main package"))
	})

	It("lists the candidates where it guesses, and takes the one that is named", func() {
		root := bare("").with(files{"cmd/webhook/main.go": mainWith(newManager), "cmd/widgets/main.go": mainWith(newManager)}).write()
		Expect(initIn(root, scaffold.Options{}).notes).To(ContainSubstring(
			"Took cmd/widgets for the main package. Other candidates: cmd/webhook. Choose with --main."))
		Expect(initIn(root, scaffold.Options{Main: "cmd/webhook"}).Package).To(Equal("../cmd/webhook"))
	})

	DescribeTable("gets only the flags of the subcommand that its container runs",
		func(program files) {
			o := bare("").with(program).with(files{"deploy/all.yaml": deployment("args: [serve]", "")}).init()
			Expect(o.Run).To(HaveExactElements("{{.Bin}}", "{{.Args}}", metricsArg, "--leader-elect=false"))
		},
		Entry("from functions in other packages", files{
			"cmd/main.go": mainWith(`root := &cobra.Command{Use: "shop"}
				root.PersistentFlags().Bool("leader-elect", true, "")
				root.Flags().String("pprof-addr", "", "")
				root.AddCommand(agent.New(), serve.New())`, "agent", "serve"),
			"agent/cmd.go": goFile("agent", `func New() { c := &cobra.Command{Use: "agent", Run: run}; addFlags(c) }
				func addFlags(c *cobra.Command) { c.Flags().String("probe-addr", ":1", "") }`),
			"serve/cmd.go": goFile("serve", `func New() { c := &cobra.Command{Use: "serve [flags]", RunE: run}; addFlags(c) }
				func addFlags(c *cobra.Command) { c.Flags().String("metrics-bind-address", "", "") }
				func run() {`+newManager+`}`),
		}),
		Entry("from variables", files{"cmd/main.go": goFile("main", `
			var root = &cobra.Command{Use: "shop"}
			var agent = &cobra.Command{Use: "agent", Run: func() {}}
			var serve = &cobra.Command{Use: "serve", Run: func() {`+newManager+`}}
			func init() {
				root.AddCommand(agent, serve)
				root.PersistentFlags().Bool("leader-elect", true, "")
				agent.Flags().String("probe-addr", ":1", "")
				serve.Flags().String("metrics-bind-address", "", "")
			}
			func main() { root.Execute() }`)}),
	)

	It("may be a plain client-go controller, with its CRD and samples anywhere", func() {
		o := files{
			"go.mod":           goMod,
			"cmd/tool/main.go": mainWith(""),
			"main.go": `package main
				import ("flag"; "k8s.io/client-go/informers")
				func init() { flag.StringVar(&path, "kubeconfig", "", "") }
				func main() { informers.NewSharedInformerFactory(client, 0).Shop().V1().Widgets() }`,
			"artifacts/a.yaml":      crd("Widget", "Namespaced", "{name: v1, served: true, storage: true}"),
			"artifacts/b.yaml":      crd("Widget", "Namespaced", withStatus),
			"artifacts/widget.yaml": sample("Widget", "a"),
		}.init()
		Expect(o.Package).To(Equal(".."))
		Expect(o.Run).To(HaveExactElements("{{.Bin}}", "--kubeconfig={{.Kubeconfig}}"))
		Expect(o.CRDs).To(HaveExactElements("../artifacts/b.yaml"), "it has the status subresource")
		Expect(o.notes).To(ContainSubstring("Other candidates: artifacts/a.yaml. Choose with --crds."))
		Expect(o.samples()).To(HaveExactElements("artifacts/widget.yaml"))
	})

	DescribeTable("may be a module in a subfolder",
		func(from, wantRoot string) {
			root := files{".git": "", "go.mod": "module shop.test/tools\n", "cmd/kubectl-widget/main.go": mainWith(""),
				"examples/widget.yaml": sample("Widget", "a")}.with(kustomized("", deployment("", "")).in("operator")).write()
			o := initIn(filepath.Join(root, from), scaffold.Options{})
			Expect(o.root).To(Equal(wantRoot))
			Expect(o.Package).To(Equal("../cmd"))
			Expect(o.Deploy).To(HaveExactElements("../config/default"))
			Expect(o.samples()).To(HaveExactElements("../examples/widget.yaml"))
		},
		Entry("from the repository's root", ".", "operator"),
		Entry("from that folder", "operator", "."),
		Entry("from below it", "operator/config/crd", "../.."),
		Entry("from beside it", "examples", "../operator"),
	)

	It("has CRDs that are named for a group such as example.com", func() {
		widgets := crd("Widget", "Namespaced", withStatus)
		o := bare(newManager).with(files{crdFile: "", "config/crd/shop.example.com_widgets.yaml": widgets, "dist/all.yaml": widgets}).init()
		Expect(o.CRDs).To(HaveExactElements("../config/crd"))
	})

	It("is told its namespace, where it reads a variable for that", func() {
		o := bare(newManager + `os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); os.Getenv("POD_NAMESPACE")`).init()
		Expect(o.Env).To(Equal(map[string]string{"POD_NAMESPACE": "{{.Namespace}}"}))
	})
})
