package bench

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads"
)

func write(dir, name, content string) string {
	GinkgoHelper()
	path := filepath.Join(dir, name)
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
	return path
}

var _ = Describe("a subject file", func() {
	It("reads the same with a BOM, CRLF, comments, anchors, quoted numbers and a leading ---", func() {
		dir := GinkgoT().TempDir()
		clean, err := LoadSubject(write(dir, "op.yaml", "package: ./cmd\nrun: ['{{.Bin}}']\nenv: {A: 1, B: 1}\nwebhookPort: 9443\nready: {timeout: 5s}\n"))
		Expect(err).NotTo(HaveOccurred())
		Expect(clean).To(Equal(Subject{
			Name: "op", Package: "./cmd", Run: []string{"{{.Bin}}"}, Dir: dir, Env: map[string]string{"A": "1", "B": "1"},
			WebhookPort: 9443, ReadyTimeout: 5 * time.Second,
		}))
		saved := "\ufeff---\n# mine\nformat: '1'\npackage: ./cmd # here\nrun: ['{{.Bin}}']\nenv: {A: &one '1', B: *one}\nwebhookPort: \"9443\"\nready: {timeout: 5s}\n"
		Expect(LoadSubject(write(dir, "op.yaml", strings.ReplaceAll(saved, "\n", "\r\n")))).To(Equal(clean))
	})

	DescribeTable("names the line of a mistake, and the remedy", func(line, want string) {
		_, err := LoadSubject(write(GinkgoT().TempDir(), "op.yaml", "run: [operator]\n"+line))
		Expect(err).To(MatchError(MatchRegexp(`op.yaml:2: .*` + want)))
	},
		Entry(nil, "pakage: ./cmd", `did you mean "package"`),
		Entry(nil, "format: 2\nnew: key", "newer reconbench"),
		Entry(nil, "env: {A: '{{.MetricAddr}}'}", `did you mean "MetricsAddr"`),
		Entry(nil, "env: {A: '{{.Bin'}", "not a valid template"),
		Entry(nil, "env: {KUBECONFIG: /home/me/config}", "always names the trial's cluster"),
		Entry(nil, "build: make bin", "must be a list"),
		Entry(nil, "build: [make, '{{.Token}}']", "use one of Bin"),
		Entry(nil, "build: [make]\npackage: .", "not both"),
		Entry(nil, "package: -toolexec=x", "must be a Go package"),
		Entry(nil, "metrics: {url: 'http://metrics.example.invalid:80/'}", "on loopback"),
		Entry(nil, "namespaces: [My_System]", "not a namespace's name"),
		Entry(nil, "namespace: My_System", "not a namespace's name"),
		Entry(nil, "serviceAccount: a/b", "not an object's name"),
		Entry(nil, "serviceAccount: manager", "give its roles under deploy or roles"),
		Entry(nil, "certSecret: ''", "not an object's name"),
		Entry(nil, "files: {../up: x}", "plain relative path"),
		Entry(nil, "files: {a: x, a/b: y}", "both a file and the folder"),
		Entry(nil, "files: {a: '{{.Namespac}}'}", `did you mean "Namespace"`),
		Entry(nil, "deploy: [nowhere]", "nowhere"),
		Entry(nil, "roles: [.]", "holds nothing that belongs under roles"),
		Entry(nil, "crds: [nowhere]", "nowhere"),
		Entry(nil, "webhooks: [.]", "holds nothing that belongs under webhooks"),
	)
})

var _ = Describe("a gate file", func() {
	load := func(content string) (*result.Gate, error) {
		return LoadGate(write(GinkgoT().TempDir(), "gate.yaml", content), &workloads.Plan{Phases: []workloads.Phase{{Name: "churn"}}})
	}

	It("reads budgets by pattern", func() {
		Expect(load(`budgets: [{metric: "heap/*", max: 2.5%}, {metric: reconciles/mine, phase: "ch*", max: 0}, {metric: "*/pods", max: "50 %"}]`)).To(Equal(&result.Gate{
			Budgets: []result.Budget{{Metric: "heap/*", Max: 0.025}, {Metric: "reconciles/mine", Phase: "ch*"}, {Metric: "*/pods", Max: 0.5}},
		}))
	})

	It("keeps the default budgets when it gives none", func() {
		Expect(load("informational: true")).To(Equal(&result.Gate{Informational: true, Budgets: DefaultGate().Budgets}))
	})

	It("reads what to do about behaviour changes", func() {
		Expect(load("behaviour: fail\naccept: ['Deployment  spec.*']\nbudgets: []")).To(And(
			HaveField("FailOnBehaviour", true), HaveField("Accept", []string{"Deployment spec.*"})))
		_, err := load("behaviour: fial")
		Expect(err).To(MatchError(MatchRegexp(`gate.yaml:1: .*"fial"`)))
	})

	It("reads the lines that a report prints", func() {
		meant := result.ToAccept{
			Names: []string{"Deployment metadata.annotations[example.com/a: b]", "watch services"},
			Costs: []result.Cost{{Metric: "goroutines/total", Phase: "rest", Max: new(0.2)}, {Metric: "api/get/pods", Phase: "all"}},
		}
		Expect(load(strings.Join(wording.AcceptLines(meant), "\n"))).To(And(HaveField("Accept", meant.Names), HaveField("AcceptCosts", meant.Costs)))
	})

	It("accepts, in a pull request, only what that adds", func() {
		base, err := load("accept: [Service, Secret, {metric: heap/live, max: 20%}]")
		Expect(err).NotTo(HaveOccurred())
		head, err := load("accept: [Service, Secret, {metric: heap/live, max: 20%}, Secret, {metric: api/writes}]")
		Expect(err).NotTo(HaveOccurred())
		Expect(PullRequestGate(base, head)).To(Equal(&result.Gate{
			Budgets: DefaultGate().Budgets, Accept: []string{"Secret"}, AcceptCosts: []result.Cost{{Metric: "api/writes"}}, Expired: 3,
		}))
	})

	DescribeTable("refuses a budget that could never fail, or could be read two ways", func(budget, want string) {
		_, err := load("budgets:\n- " + budget)
		Expect(err).To(MatchError(MatchRegexp(`gate.yaml:2: .*` + want)))
	},
		Entry(nil, "{metric: heap/lvie, max: 5%}", `did you mean "heap/live"`),
		Entry(nil, "{metric: api/reqests, max: 5%}", `did you mean "api/requests"`),
		Entry(nil, "{metric: converge/p95, max: 5%}", `did you mean "converge/p99"`),
		Entry(nil, "{metric: 'goroutines/*', phase: all, max: 5%}", "no phase all"),
		Entry(nil, "{metric: 'haep/*', max: 5%}", "unknown metric"),
		Entry(nil, "{metric: heap/live, phase: chrun, max: 5%}", `did you mean "churn"`),
		Entry(nil, "{metric: heap/live, phase: all, max: 5%}", "no phase all"),
		Entry(nil, "{metric: heap/live, max: 0.05}", "such as 5%"),
		Entry(nil, "{metric: heap/live, max: NaN%}", "such as 5%"),
		Entry(nil, "{metric: heap/live, max: -1%}", "such as 5%"),
		Entry(nil, "{metric: heap/live}", `"max" is missing`),
	)
})
