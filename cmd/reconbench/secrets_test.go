package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/history"
)

// expectNoPassword looks in every file below a folder, histories included, for a value that starts with ZZ.
func expectNoPassword(dir string) {
	GinkgoHelper()
	files := operator{root: dir}.files()
	Expect(files).NotTo(BeEmpty())
	for path, content := range files {
		if unzipped, err := gzip.NewReader(strings.NewReader(content)); err == nil {
			text, err := io.ReadAll(unzipped)
			Expect(err).NotTo(HaveOccurred())
			content = string(text)
		}
		Expect(regexp.MustCompile(`ZZin[A-Z]\w*|Wlppb[a-zA-Z0-9]+`).FindAllString(content, 3)).To(BeEmpty(), path) // The second is base64.
	}
}

var _ = Describe("passwords that git does not have", func() {
	var project operator
	var dir string
	run := func(args ...string) {
		GinkgoHelper()
		Eventually(start(project.dir, args...)).Should(gexec.Exit(0))
	}
	BeforeEach(func() {
		project = newOperator()
		dir = filepath.Join(project.dir, scaffold.Dir)
	})

	It("are in no file that init makes of manifests and samples", func() {
		Expect(os.RemoveAll(dir)).To(Succeed())
		writeFile(filepath.Join(project.dir, ".gitignore"), "local.yaml")
		Expect(os.RemoveAll(filepath.Join(project.dir, "config", "samples"))).To(Succeed())
		writeFile(filepath.Join(project.dir, "local.yaml"), `
{apiVersion: examples.reconbench.test/v1, kind: Greeting, metadata: {name: local}, spec: {name: "db://me:ZZinSample@db/x"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {seal: ZZinSecret}}`)
		rendered := filepath.Join(GinkgoT().TempDir(), "rendered.yaml")
		writeFile(rendered, `
{apiVersion: v1, kind: Secret, metadata: {name: licence}, data: {licence: WlppbkRhdGE=}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {copy: ZZinData, app.yaml: "level: 2\npassword: ZZinFile\n"}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"old": "ZZinApplied"}'}
spec:
  template:
    metadata: {annotations: {example.test/token: ZZinTemplate}}
    spec:
      containers:
      - name: manager
        args: [--api-key, ZZinFlag, "--dsn=db://op:ZZinDSN@db/x"]
        env: [{name: DB_PASSWORD, value: ZZinVariable}, {name: DATABASE_URL, value: "db://op:ZZinURL@db/y"}]`)
		run("init", "--offline", "--manifests", rendered)
		expectNoPassword(dir)
		Expect(readFile(filepath.Join(dir, "deploy.yaml"))).To(And(
			ContainSubstring("--dsn=db://op:placeholder@db/x"), ContainSubstring("db://op:placeholder@db/y"), ContainSubstring("level: 2")))
		Expect(readFile(filepath.Join(dir, scaffold.WorkloadName))).To(ContainSubstring("db://me:placeholder@db/x"))
	})

	It("are in no file of a run or a saved plan, while a word of the source stays", func() {
		project.edit("internal/greeting/reconciler.go", "	patch := ", `	fmt.Println("greeting", g.Spec.Name, g.Annotations)`+"\n	patch := ")
		writeFile(filepath.Join(dir, scaffold.WorkloadName), `format: 1
linger: 0s
objects:
  login:
    template: {apiVersion: v1, kind: Secret, stringData: {password: Hello, seal: ZZinSecret}}
  greeting:
    template:
      apiVersion: examples.reconbench.test/v1
      kind: Greeting
      metadata: {annotations: {adminPassword: ZZinX}}
      spec: {name: "Hello at db://me:ZZinURL@db"}
    children: {message: {apiVersion: v1, kind: ConfigMap, rules: {it greets: "child.data.message.endsWith('ZZinURL@db')"}}}
phases: [{name: populate, steps: [{create: login}, {create: greeting}]}]`)
		out := GinkgoT().TempDir()
		run("run", "--quick", tolerateLag, "--out", filepath.Join(out, "run"))
		run("plan", filepath.Join(dir, scaffold.WorkloadName), "--out", filepath.Join(out, "plan.yaml"))
		expectNoPassword(out)
		o := open(filepath.Join(out, "run"))
		Expect(o.Violations).To(BeEmpty())
		Expect(readFile(filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir, "subject.log"))).To(
			ContainSubstring("greeting Hello at db://me:[secret]@db map[adminPassword:[secret]]"))
	})
})

var _ = It("hides what is secret and nothing else, in any shell, and resumes once it is given the secret again", func() {
	GinkgoT().Setenv("DISABLE_HTTP2", "1")
	GinkgoT().Setenv("GODEBUG", "http2client=0,http2server=0")
	dir := GinkgoT().TempDir()
	greeter, err := filepath.Abs(filepath.Join(repositoryRoot, "examples/greeter"))
	Expect(err).NotTo(HaveOccurred())
	writeFile(dir+"/login.yaml", `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "login", "uid": "a", "resourceVersion": "7"},
		"stringData": {"pin": "s3same", "controller": "greeting"}}]}`)
	writeFile(dir+"/workload.yaml", "format: 1\nextends: "+greeter+"/.reconbench/workload.yaml\nparams: {token: ''}\nlinger: 0s\nphases: [{name: idle, steps: [{wait: 1ms}]}]")
	writeFile(dir+"/subject.yaml", `
build: [go, build, -C, "`+greeter+`", -o, "{{.Bin}}", ./cmd]
run: [sh, -c, 'echo "{\"webhooks\":$ENABLE_WEBHOOKS,\"pod\":\"$POD_NAME\"} $LICENCE $2 s3same from-the-shell"; exec "$0" "$1"',
  "{{.Bin}}", "--metrics-bind-address={{.MetricsAddr}}", --api-key=open-the-door]
env: {ENABLE_WEBHOOKS: "false", POD_NAME: executor, LICENCE: plain words}
secrets: [LICENCE]
manifests: [login.yaml]
`)
	o := quick(dir + "/subject.yaml --set token=from-the-shell")
	Expect(o.medians("reconciles/greeting", "idle")).To(Equal([]float64{0}))
	trial := filepath.Join(o.folder.Dir, o.folder.Trials[0].Dir)
	Expect(readFile(trial + "/subject.log")).To(HavePrefix(`{"webhooks":false,"pod":"executor"} [$LICENCE] --api-key=[--api-key] [secret] [token]`))
	for path, content := range (operator{root: o.folder.Dir}).files() {
		Expect(content).NotTo(MatchRegexp("from-the-shell|open-the-door|s3same|plain words"), path)
	}

	key := keyOf(o)
	Expect(os.Truncate(trial+"/timeline.json", 1)).To(Succeed())
	refused := start("", "run", "--resume", o.folder.Dir)
	Eventually(refused).Should(gexec.Exit(exitUsage))
	Expect(refused.Err).To(gbytes.Say("add --set token=VALUE"))
	succeed("run", "--resume", o.folder.Dir, "--set", "token=from-the-shell")
	Expect(open(o.folder.Dir).folder).To(And(HaveField("Trials", HaveLen(1)), HaveField("SetAside", BeEmpty())))
	Expect(keyOf(open(o.folder.Dir))).To(Equal(key), "digests from before and after must be comparable")
})

func keyOf(o outcome) string {
	GinkgoHelper()
	file, err := o.folder.ReadCapture(o.folder.Trials[0], result.HistoryFile)
	Expect(err).NotTo(HaveOccurred())
	for e, err := range history.Read(bytes.NewReader(file)) {
		Expect(err).NotTo(HaveOccurred())
		return e.Header.Key
	}
	return ""
}
